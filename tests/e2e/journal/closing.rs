//! `recover` closes all that a run had begun, and uses up nothing that it cannot do.

use serde_json::{Value, json};

use super::process::Process;
use super::tracker::Tracker;
use super::{RUN, desk_for, elsewhere, runs};
use crate::support::Desk;

fn append(text: &str) -> Value {
    json!({"action": "fs.append_text", "args": {"path": "data/file", "text": text}})
}

fn with_config(desk: &Desk, config: &str) -> Vec<&'static str> {
    desk.write("planhost.toml", config);
    [&RUN[..], &["--config", "planhost.toml"]].concat()
}

#[test]
fn a_finally_loop_goes_on_after_the_element_that_was_cut_off() {
    let tracker = Tracker::start();
    let origin = tracker.origin();
    let url = format!("{origin}/release/{{{{ref:$item}}}}");
    let desk = desk_for(json!({
        "steps": [append("+")],
        "finally": [{"action": "http.request", "for_each": [1, 2, 3, 4], "args": {"method": "POST", "url": url}}],
    }));
    tracker.peek().hold = Some(1);
    let mut process = Process::start(desk.command(&RUN).args(["--allow-http", &origin]));
    assert!(process.wait_until(|| tracker.peek().held.is_some()) && process.kill());

    elsewhere(&desk, &["recover"]).exits(0);
    assert_eq!(
        tracker.settled().requests,
        ["/release/1", "/release/2", "/release/3", "/release/4"]
    );
}

#[test]
fn every_task_that_had_begun_runs_its_finally() {
    let desk = desk_for(json!([
        {"action": "hold", "for_each": ["a", "b", "c"], "concurrency": 3, "args": {"name": "ref:$item"}},
    ]));
    let file = |suffix: &str| json!({"path": format!("data/{{{{ref:$inputs.name}}}}.{suffix}"), "text": ""});
    let task = json!({
        "inputs": {"name": {"type": "string"}},
        "steps": [
            {"id": "take", "action": "fs.write_text", "args": file("taken")},
            {"action": "core.sleep", "after": ["take"], "args": {"ms": 600_000}},
        ],
        "finally": [{"action": "fs.write_text", "args": file("released")}],
    });
    desk.write("hold.json", task.to_string());
    let args = with_config(&desk, "[limits]\ntimeout_ms = 600000\n[tasks]\nhold = 'hold.json'");
    let all_are = |suffix| {
        ["a", "b", "c"].iter().all(|name| desk.path(&format!("data/{name}.{suffix}")).exists())
    };
    let mut process = Process::start(&mut desk.command(&args));
    assert!(process.wait_until(|| all_are("taken")) && process.kill());

    elsewhere(&desk, &["recover"]).exits(0);
    assert!(all_are("released"));
}

#[test]
fn a_tasks_finally_that_fails_is_exit_4() {
    let desk = desk_for(json!([{"action": "tidy"}]));
    let fail = json!({"action": "core.fail", "args": {"message": "cannot release"}});
    desk.write(
        "tidy.json",
        json!({"steps": [append("+"), append("+")], "finally": [fail]}).to_string(),
    );
    Process::die_after(&desk, &with_config(&desk, "[tasks]\ntidy = 'tidy.json'"), "y");

    assert_eq!(elsewhere(&desk, &["recover", "--json"]).exits(4).json()["cleanup_failed"], true);
}

#[test]
fn a_finally_step_that_needs_the_config_waits_for_it() {
    let mut counted = append("{{ref:count.count}}");
    counted["id"] = json!("counted");
    let desk = desk_for(json!({
        "steps": [append("+"), append("+")],
        "finally": [{"id": "count", "action": "moody.count"}, counted, append(".")],
    }));
    desk.write("moody.sh", include_str!("../mcp/moody.sh"));
    let config = "[mcp.moody]\ncommand = ['sh', 'moody.sh']\neffects = { count = 'read' }";
    Process::die_after(&desk, &with_config(&desk, config), "y");

    for _ in 0..2 {
        elsewhere(&desk, &["recover"]).exits(4).says("moody.count");
        assert_eq!(
            (desk.read("data/file").as_str(), &runs(&desk)[0]["needs_recovery"]),
            ("old+.", &json!(true))
        );
    }
    elsewhere(&desk, &["recover", "--config", desk.path("planhost.toml").to_str().unwrap()])
        .exits(0);
    assert_eq!(
        (desk.read("data/file").as_str(), &runs(&desk)[0]["needs_recovery"]),
        ("old+.3", &json!(false))
    );
}

#[test]
fn a_finally_write_that_nobody_approves_waits_too() {
    let desk = desk_for(json!({"steps": [append("+"), append("+")], "finally": [append(".")]}));
    Process::die_after(&desk, &RUN, "y");

    desk.planhost(&["recover"]).exits(4).says("Allow it?");
    assert_eq!(
        (desk.read("data/file").as_str(), &runs(&desk)[0]["needs_recovery"]),
        ("old+", &json!(true))
    );
    elsewhere(&desk, &["recover"]).exits(0);
    assert_eq!(desk.read("data/file"), "old+.");
}

#[test]
fn a_task_after_an_output_that_was_too_large_to_keep_is_closed_or_named() {
    for (has_changed, exit, file) in [(false, 0, "old+."), (true, 4, "old+")] {
        let read = json!({"action": "fs.read_bytes", "args": {"path": "data/big"}});
        let desk = desk_for(json!([read, {"id": "work", "action": "tidy"}]));
        desk.write("data/big", vec![0; 17 << 20]);
        desk.write(
            "tidy.json",
            json!({"steps": [append("+"), append("+")], "finally": [append(".")]}).to_string(),
        );
        Process::die_after(&desk, &with_config(&desk, "[tasks]\ntidy = 'tidy.json'"), "y");
        if has_changed {
            desk.write("data/big", vec![1; 17 << 20]);
        }
        let recovered = elsewhere(&desk, &["recover", "--json"]).exits(exit);
        assert_eq!(recovered.stdout.contains("its `finally` was not run"), has_changed);
        assert_eq!(desk.read("data/file"), file);
    }
}
