//! Ctrl-C and SIGTERM.

use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::{command, desk_with, entries, make_dir};
use crate::support::{Desk, Finished, eventually};

/// A run that holds a temporary directory and sleeps, once it has got that far.
fn sleeper(finally: Value) -> (Desk, Child) {
    let desk = desk_with(json!({"finally": finally, "steps": [
        {"id": "temp", "action": "fs.temp_dir", "args": {"parent": "scratch"}},
        {"id": "mark", "action": "fs.write_text", "args": {"path": "started", "text": ""}},
        {"action": "core.sleep", "args": {"ms": 600_000}, "after": ["mark"]},
    ]}));
    make_dir(&desk, "scratch");
    let mut run = command(&desk, "run plan.json --allow-write . --timeout-ms 600000 --json");
    let mut child = run.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    eventually(|| desk.path("started").exists() || child.try_wait().unwrap().is_some());
    assert_eq!(entries(&desk, "scratch"), 1);
    (desk, child)
}

fn end_with(signal: Signal, child: Child) -> Finished {
    kill_process(Pid::from_child(&child), signal).unwrap();
    Finished::from(child.wait_with_output().unwrap()).exits(130)
}

#[test]
fn the_first_signal_cancels_and_cleans_up() {
    for signal in [Signal::INT, Signal::TERM] {
        let (desk, child) =
            sleeper(json!([{"action": "fs.write_text", "args": {"path": "bye", "text": "bye"}}]));
        let report = end_with(signal, child).says("cleaning up").json();
        assert_eq!([&report["status"], &report["steps"][3]["status"]], ["cancelled", "succeeded"]);
        assert_eq!((entries(&desk, "scratch"), desk.read("bye").as_str()), (0, "bye"));
    }
}

#[test]
fn a_second_signal_leaves_the_rest_to_recover() {
    let (desk, child) =
        sleeper(json!([{"id": "linger", "action": "core.sleep", "args": {"ms": 600_000}}]));
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    // Until the journal knows that the step has begun, `recover` would run it.
    eventually(|| {
        let calls = super::planhost(&desk, "show last --json").json()["calls"].take();
        calls.as_array().unwrap().iter().any(|call| call["step"] == "linger")
    });
    end_with(Signal::INT, child).says("planhost recover");
    assert_eq!(entries(&desk, "scratch"), 1);
    super::planhost(&desk, "recover");
    assert_eq!(entries(&desk, "scratch"), 0);
}
