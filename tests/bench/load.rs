//! Calls beside other calls.

use std::time::Duration;

use planhost::Limits;
use serde_json::json;

use crate::measure::Target::{self, AtLeast, AtMost};
use crate::measure::{Samples, interleave, show_one, time_each};
use crate::plans;
use crate::rig::{self, Cores, Rig, time_command};

pub fn parallel(rig: &Rig) {
    rig.write("work.json", plans::scripted(16, "pure", "work 50000000"));
    let guest = planhost_test_support::guest("misbehaving");
    let args = ["run", "work.json", "--no-journal", "--plugin", guest.to_str().unwrap()];
    let work = |cores| time_command(&mut rig.command(cores, &args));
    let [one, all] = interleave(9, [&mut || work(Cores::One), &mut || work(Cores::All)]);
    let cores = std::thread::available_parallelism().unwrap();
    one.over(&all).show(
        &format!("16 CPU-bound steps: speed on {cores} cores against one"),
        "×",
        AtLeast(1.8),
    );

    let [one, many] = [1, 64].map(|steps| rig.check(plans::scripted(steps, "pure", "sleep 100")));
    let [one, many] = interleave(7, [&mut || rig.time(&one, 1), &mut || rig.time(&many, 1)]);
    many.over(&one).show("64 independent waits of 100 ms, against one", "×", AtMost(1.2));
}

pub fn fairness(rig: &Rig) {
    let host =
        rig.build(rig::builder().limits(Limits::default().fuel(u64::MAX >> 1).timeout_ms(600_000)));
    let short = rig.check(plans::chain(3));
    let latency = || {
        let once = |_| {
            std::thread::sleep(Duration::from_millis(2));
            time_each(1, || rig.run_on(&host, &short, 1)) / 1000.0
        };
        Samples((0..1000).map(once).collect()).quantile(0.99)
    };
    let alone = latency();
    let spinners = host.run(&rig.check(plans::scripted(8, "pure", "spin"))).start();
    let beside = latency();
    spinners.cancel();
    assert_eq!(rig.runtime.block_on(spinners.report()).status, planhost::Status::Cancelled);
    show_one("A run of three steps alone, 99th percentile", alone, " ms", Target::None);
    show_one("… what 8 spinning guests add to that", beside - alone, " ms", AtMost(10.0));

    for (script, guest) in
        [("spin", "spins"), ("sleep 60000", "sleeps"), ("poll-random", "loops on a host call")]
    {
        let list = rig.check(
            json!([{"action": "misbehaving.pure", "args": {"do": script}, "timeout_ms": 50}])
                .to_string(),
        );
        let [late] = interleave(
            20,
            [&mut || {
                let run = || {
                    assert_eq!(
                        rig.runtime.block_on(host.run(&list).into_future()).error.unwrap().code,
                        "timeout"
                    )
                };
                time_each(1, run) - 50_000.0
            }],
        );
        late.millis().show(
            &format!("From the deadline to the report, for a guest that {guest}"),
            " ms",
            AtMost(50.0),
        );
    }
}
