//! What one step costs.

use std::cell::RefCell;
use std::fs::File;
use std::os::unix::fs::FileExt;

use planhost::Value;

use crate::floor::{self, Floor};
use crate::measure::Target::{self, AtLeast, AtMost};
use crate::measure::{interleave, show_absent, time_each};
use crate::peers::{self, Peer};
use crate::plans;
use crate::rig::{Cores, Rig, time_command};

const STEPS: usize = 10_000;
const MIB: usize = 1 << 20;

pub fn chain(rig: &Rig) {
    let (floor, extism, langgraph) =
        (Floor::new(), RefCell::new(Peer::extism()), RefCell::new(Peer::langgraph()));
    let (chain, fan_out) = (rig.check(plans::chain(STEPS)), rig.check(plans::fan_out(STEPS)));
    rig.write("chain.json", plans::chain(STEPS));
    let run = ["run", "chain.json", "--json", "--no-journal"];
    let [library, floor, binary, pinned, fanned, fresh, reused, node, fanned_node] = interleave(
        21,
        [
            &mut || rig.time(&chain, STEPS),
            &mut || floor.chain(STEPS, floor::Value::Json("1".into())),
            &mut || rig.time_binary(&run, STEPS),
            &mut || time_command(&mut rig.command(Cores::One, &run)) / STEPS as f64,
            &mut || rig.time(&fan_out, STEPS),
            &mut || extism.borrow_mut().ask("fresh 1000 1"),
            &mut || extism.borrow_mut().ask("reused 10000 1"),
            // Its time for a node grows with the graph, so a small graph shows it at its best.
            &mut || langgraph.borrow_mut().ask("chain 20 50"),
            &mut || langgraph.borrow_mut().ask("fan-out 20 50"),
        ],
    );
    floor.show_micros("The floor: a fresh instance and a call in bare wasmtime");
    library.show_micros("A step of a 10,000-step chain, in the library");
    library.over(&floor).show("… against the floor", "×", AtMost(1.2));
    binary.over(&floor).show(
        "… through the binary, with parsing and the JSON report, against the floor",
        "×",
        AtMost(1.5),
    );
    pinned.over(&floor).show("… the same, held to one core", "×", Target::None);
    fanned.show_micros("A step of a 10,000-step fan-out");
    if extism.borrow().is_present() {
        fresh.over(&library).show(
            "Extism with a fresh instance, against a step of the chain",
            "×",
            AtLeast(10.0),
        );
        reused.over(&library).show(
            "Extism with a reused instance, against a step of the chain",
            "×",
            Target::None,
        );
    } else {
        show_absent("Extism", peers::EXTISM);
    }
    if langgraph.borrow().is_present() {
        node.over(&library).show(
            "A LangGraph node in a chain, against a step of the chain",
            "×",
            AtLeast(6.0),
        );
        fanned_node.over(&fanned).show(
            "A LangGraph node in a fan-out, against a step of the fan-out",
            "×",
            Target::None,
        );
    } else {
        show_absent("LangGraph", peers::LANGGRAPH);
    }
}

pub fn payload(rig: &Rig) {
    const CALLS: usize = 500;
    let (floor, mut extism, list) = (Floor::new(), Peer::extism(), rig.check(plans::chain(CALLS)));
    let text = "0123456789abcdef".repeat(MIB / 16);
    let kinds = [
        ("text", Value::from(text.clone()), floor::Value::Text(text.clone())),
        ("bytes", Value::bytes(text.clone()), floor::Value::Bytes(text.into())),
    ];
    for (kind, ours, theirs) in kinds {
        let [library, floor, reused] = interleave(
            9,
            [
                &mut || {
                    time_each(CALLS, || {
                        assert_eq!(
                            rig.run_on(&rig.host, &list, ours.clone()).outputs["value"],
                            ours
                        )
                    })
                },
                &mut || floor.chain(CALLS, theirs.clone()),
                &mut || extism.ask(&format!("reused 100 {MIB}")),
            ],
        );
        library.show_micros(&format!("1 MiB of {kind} through a step"));
        library.over(&floor).show("… against the floor", "×", AtMost(1.3));
        if extism.is_present() {
            reused.over(&library).show(
                "… Extism with a reused instance, against it",
                "×",
                AtLeast(5.0),
            );
        }
    }
}

pub fn scale(rig: &Rig) {
    for (shape, plan) in plans::SHAPES {
        let (small, large) = (rig.check(plan(STEPS)), rig.check(plan(10 * STEPS)));
        let [small, large] =
            interleave(3, [&mut || rig.time(&small, STEPS), &mut || rig.time(&large, 10 * STEPS)]);
        large.over(&small).show(
            &format!("Time for a step, 100,000 against 10,000: {shape}"),
            "×",
            AtMost(1.2),
        );
    }
}

pub fn journal(rig: &Rig) {
    const WRITES: usize = 300;
    rig.write("chain.json", plans::chain(STEPS));
    rig.write("writes.json", plans::scripted(WRITES, "write", "say done"));
    let guest = planhost_test_support::guest("misbehaving");
    let file = File::create(rig.path("synced")).unwrap();
    let sync = |round: usize| {
        file.write_all_at(&[round as u8; 4096], 4096 * round as u64)
            .and_then(|()| file.sync_all())
            .unwrap()
    };
    let [on, off, write, fsync] = interleave(
        21,
        [
            &mut || rig.time_binary(&["run", "chain.json", "--json"], STEPS),
            &mut || rig.time_binary(&["run", "chain.json", "--json", "--no-journal"], STEPS),
            &mut || {
                rig.time_binary(
                    &["run", "writes.json", "--plugin", guest.to_str().unwrap()],
                    WRITES,
                )
            },
            &mut || time_each(WRITES, || (0..WRITES).for_each(sync)),
        ],
    );
    on.over(&off).show(
        "A chain of `pure` steps with the journal, against `--no-journal`",
        "×",
        AtMost(1.3),
    );
    write.show_micros("A `write` step with the journal");
    fsync.show_micros("Writing 4 KiB and one fsync");
}
