//! Memory and open files. Each figure comes from a fresh process, which reads its own from `/proc`.

use std::process::Command;

use planhost::{Grants, Limits, Value};
use serde_json::json;

use crate::measure::Target::{self, AtMost};
use crate::measure::show_one;
use crate::plans;
use crate::rig::{self, Rig};

pub const PROBE_FLAG: &str = "--probe";
const VALUE_MIB: usize = 32;

pub fn all(_: &Rig) {
    for (index, (shape, _)) in plans::SHAPES.iter().enumerate() {
        let [small, large] =
            [10_000, 100_000].map(|steps| ask(&format!("shape {index} {steps}"))[0]);
        show_one(
            &format!("Peak memory for a step, with parsing: {shape}"),
            (large - small) / 90_000.0,
            " KiB",
            AtMost(2.0),
        );
    }
    show_one(
        "32 MiB through a chain of 50 steps: the process's peak, against the value",
        ask("payload")[0] / 1024.0 / VALUE_MIB as f64,
        "×",
        AtMost(8.0),
    );
    // Once beforehand, or the peak would be that of compiling its plugins.
    ask("crowd");
    show_one(
        "1,000 concurrent runs: the process's peak",
        ask("crowd")[0] / 1024.0,
        " MiB",
        AtMost(1024.0),
    );
    let soak = ask("soak");
    show_one(
        "100,000 good and bad calls: memory after the first 10,000",
        soak[0] / 1024.0,
        " MiB",
        Target::None,
    );
    show_one("… at the end, against that", soak[1] / soak[0], "×", AtMost(1.1));
    show_one("… open files gained", soak[2], "", AtMost(0.0));
}

fn ask(probe: &str) -> Vec<f64> {
    let output =
        Command::new(std::env::current_exe().unwrap()).args([PROBE_FLAG, probe]).output().unwrap();
    assert!(output.status.success(), "{probe}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout)
        .unwrap()
        .split_whitespace()
        .map(|figure| figure.parse().unwrap())
        .collect()
}

pub fn probe(request: &str) {
    let rig = Rig::new();
    match request.split(' ').collect::<Vec<_>>()[..] {
        ["shape", index, steps] => {
            let plan = plans::SHAPES[index.parse::<usize>().unwrap()].1(steps.parse().unwrap());
            rig.run_on(&rig.host, &rig.check(plan), 1);
        }
        ["payload"] => drop(rig.run_on(
            &rig.host,
            &rig.check(plans::chain(50)),
            Value::bytes(vec![7; VALUE_MIB << 20]),
        )),
        ["crowd"] => crowd(&rig),
        ["soak"] => return soak(&rig),
        _ => panic!("no probe `{request}`"),
    }
    println!("{}", kib("VmHWM"));
}

fn crowd(rig: &Rig) {
    let list = rig.check(json!({"inputs": {"value": {}}, "steps": [
        {"id": "wait", "action": "misbehaving.pure", "args": {"do": "sleep 50", "value": "ref:$inputs.value"}},
        {"action": "math.add", "args": {"a": "ref:wait.value", "b": 1}},
    ]}).to_string());
    let handles: Vec<_> =
        (0..1000).map(|n| rig.host.run(&list).input("value", n).start()).collect();
    for (n, handle) in (1..).zip(handles) {
        assert_eq!(rig.runtime.block_on(handle.report()).outputs["result"].as_i64(), Some(n));
    }
}

fn soak(rig: &Rig) {
    const GOOD: [&str; 4] = ["say hello", "read file", "log hello", "work 100"];
    const BAD: [&str; 6] =
        ["spin", "panic oops", "grow", "leak-files file", "read /absent", "ill-typed"];
    rig.write("file", "text");
    let limits = Limits::default().fuel(2_000_000).memory_mb(8).handles(32);
    let host = rig.build(
        rig::builder().dir(rig.path("")).grants(Grants::default().allow_read(".")).limits(limits),
    );
    let scripts = GOOD.iter().chain(&BAD).cycle().take(1000).collect::<Vec<_>>();
    let step = json!({"action": "misbehaving.read", "for_each": scripts, "args": {"do": "ref:$item"}, "continue_on_error": true});
    let list = rig.check(json!({"inputs": {"value": {}}, "steps": [step]}).to_string());
    let after = |runs| {
        (0..runs).for_each(|_| assert_eq!(rig.run_on(&host, &list, 1).steps[0].steps.len(), 600));
        (kib("VmRSS"), std::fs::read_dir("/proc/self/fd").unwrap().count() as i64)
    };
    let (early, late) = (after(10), after(90));
    println!("{} {} {}", early.0, late.0, late.1 - early.1);
}

fn kib(field: &str) -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}
