//! What parsing and checking cost.

use planhost::Source;

use crate::measure::Target::{self, AtMost};
use crate::measure::{interleave, time_each};
use crate::plans;
use crate::rig::{Cores, Rig};

pub fn all(rig: &Rig) {
    let time = |plan: &Source, is_valid: bool| {
        time_each(1, || {
            let checked = rig.host.check(plan.clone());
            assert_eq!(checked.is_ok(), is_valid);
            checked
        })
    };
    let kinds: [plans::Shape; 2] = [("valid", plans::chain), ("faulty", plans::faulty_chain)];
    for (kind, plan) in kinds {
        let (small, large, is_valid) = (plan(10_000).into(), plan(100_000).into(), kind == "valid");
        let [mut small, large] =
            interleave(21, [&mut || time(&small, is_valid), &mut || time(&large, is_valid)]);
        let growth = large.over(&small);
        small.0.iter_mut().for_each(|micros| *micros /= 10_000.0);
        small.show(
            &format!("Parsing and checking a {kind} step"),
            " µs",
            if is_valid { AtMost(5.0) } else { Target::None },
        );
        growth.show("… 100,000 against 10,000", "×", AtMost(12.0));
    }
    // Through the binary, so that reading the file counts.
    rig.write("huge.json", plans::chain(600_000));
    rig.write("deep.json", "[".repeat(30 << 20));
    let refuse = |file| {
        let check = || rig.command(Cores::All, &["check", file]).output().unwrap().status.code();
        time_each(1, || assert_eq!(check(), Some(3)))
    };
    let [huge, deep] = interleave(3, [&mut || refuse("huge.json"), &mut || refuse("deep.json")]);
    huge.millis().show("Refusing a plan of over 32 MiB", " ms", AtMost(1000.0));
    deep.millis().show("Refusing 30 MiB of `[`", " ms", AtMost(1000.0));
}
