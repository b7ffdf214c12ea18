//! `planhost resume`.

use serde_json::{Value, json};

use super::process::Process;
use super::tracker::Tracker;
use super::{RUN, assert_tidy, desk_for, elsewhere, runs, three_writes};

fn write_last(text: &str) -> Value {
    json!({"id": "last", "action": "fs.write_text", "args": {"path": "data/last", "text": text}})
}

fn append(id: &str) -> Value {
    json!({"id": id, "action": "fs.append_text", "args": {"path": "data/file", "text": "+"}})
}

#[test]
fn a_write_in_doubt_is_repeated_only_when_asked() {
    let tracker = Tracker::start();
    let origin = tracker.origin();
    let desk = desk_for(json!([
        append("before"),
        {"id": "pay", "action": "http.request", "args": {"method": "POST", "url": format!("{origin}/pay")}},
    ]));
    tracker.peek().hold = Some(0);
    let mut process = Process::start(desk.command(&RUN).args(["--allow-http", &origin]));
    assert!(process.wait_until(|| tracker.peek().held.is_some()) && process.kill());

    elsewhere(&desk, &["resume", "last"]).exits(2).says("`pay`").says("--retry-in-doubt");
    assert_eq!((tracker.settled().count("/pay"), &runs(&desk)[0]["status"]), (1, &json!("dead")));
    elsewhere(&desk, &["resume", "last", "--retry-in-doubt"]).exits(0);
    assert_eq!((tracker.settled().count("/pay"), desk.read("data/file").as_str()), (2, "old+"));
}

#[test]
fn an_idempotent_write_in_doubt_is_undone_and_repeated() {
    let (desk, tracker) =
        (desk_for(json!([{"action": "ticket.create", "args": {"title": "7"}}])), Tracker::start());
    tracker.install(&desk, &format!("http = ['{}']", tracker.origin()));
    tracker.peek().hold = Some(0);
    let mut process = Process::start(desk.command(&RUN).args(["--config", "planhost.toml"]));
    assert!(process.wait_until(|| tracker.peek().held.is_some()) && process.kill());

    assert_eq!(elsewhere(&desk, &["resume", "last", "--json"]).exits(0).json()["outputs"]["id"], 7);
    assert_eq!(tracker.settled().requests, ["create 7", "withdraw", "create 7"]);
}

#[test]
fn a_run_with_an_outcome_cannot_resume() {
    let mut plan = three_writes();
    plan["finally"] = json!([append("bye")]);
    let desk = desk_for(plan);
    assert!(Process::paused(&desk, &RUN, "yyy").kill());
    elsewhere(&desk, &["resume", "last"]).exits(2).says("outcome (succeeded) is already journaled");
    elsewhere(&desk, &["recover"]).exits(0);
    assert_tidy(&desk, "new+");
}

#[test]
fn a_refused_write_stays_refused_and_a_later_failure_undoes_earlier_work() {
    let mut refused = append("refused");
    refused["continue_on_error"] = json!(true);
    let mut plan = three_writes();
    let steps = plan["steps"].as_array_mut().unwrap();
    steps.insert(0, refused);
    steps.push(json!({"action": "core.fail", "args": {"message": "late"}}));
    let desk = desk_for(plan);
    Process::die_after(&desk, &RUN, "nyy");

    let report = elsewhere(&desk, &["resume", "last", "--json"]).exits(1).json();
    assert_eq!(
        [&report["steps"][0]["error"]["code"], &report["error"]["message"]],
        ["denied", "late"]
    );
    assert_tidy(&desk, "old");
}

#[test]
fn bytes_and_integers_come_back_exactly() {
    let desk = desk_for(json!({
        "inputs": {"big": {"type": "integer"}},
        "steps": [
            {"id": "read", "action": "fs.read_bytes", "args": {"path": "data/blob"}},
            {"id": "echo", "action": "core.echo", "args": {"value": [i64::MIN, "ref:$inputs.big", {"$literal": {"$bytes": "AA=="}}]}},
            {"action": "fs.write_text", "args": {"path": "data/blob", "text": "gone"}},
            {"action": "fs.write_bytes", "args": {"path": "data/copy", "bytes": "ref:read.bytes"}},
        ],
        "outputs": {"echo": "ref:echo.value", "big": "ref:$inputs.big"},
    }));
    let blob: Vec<u8> = (0..=255).collect();
    desk.write("data/blob", &blob);
    Process::die_after(&desk, &[&RUN[..], &["--input", "big=18446744073709551615"]].concat(), "y");

    let report = elsewhere(&desk, &["resume", "last", "--json"]).exits(0).json();
    assert_eq!(
        report["outputs"],
        json!({"echo": [i64::MIN, u64::MAX, {"$bytes": "AA=="}], "big": u64::MAX})
    );
    assert_eq!(std::fs::read(desk.path("data/copy")).unwrap(), blob);
}

#[test]
fn a_large_pure_output_is_computed_again() {
    let desk = desk_for(json!([
        {"id": "read", "action": "fs.read_text", "args": {"path": "data/big"}},
        {"id": "echo", "action": "core.echo", "args": {"value": "ref:read.text"}},
        append("between"),
        write_last("ref:echo.value"),
    ]));
    desk.write("data/big", "x".repeat(300_000));
    Process::die_after(&desk, &RUN, "y");
    assert!(
        desk.planhost(&["show", "last"]).stdout.contains("too large to keep: 300000 bytes of text")
    );
    desk.write("data/big", "changed");
    elsewhere(&desk, &["resume", "last"]).exits(0);
    assert_eq!((desk.read("data/last").len(), desk.read("data/file").as_str()), (300_000, "old+"));
}

#[test]
fn a_large_read_that_a_write_followed_prevents_it() {
    let read = json!({"id": "read", "action": "fs.read_bytes", "args": {"path": "data/big"}});
    let desk = desk_for(json!([read, append("between"), write_last("done")]));
    desk.write("data/big", vec![0; 17 << 20]);
    Process::die_after(&desk, &RUN, "y");
    elsewhere(&desk, &["resume", "last"])
        .exits(2)
        .says("output `bytes` of step `read` was too large to keep");
    elsewhere(&desk, &["recover"]).exits(0);
    assert!(!desk.path("data/last").exists());
}
