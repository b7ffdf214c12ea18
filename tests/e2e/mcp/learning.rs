//! `outputs`, and `planhost learn`.

use std::os::unix::fs::PermissionsExt as _;

use serde_json::{Value, json};

use super::tracker::Tracker;
use crate::support::{Desk, Finished};

fn desk_with(tracker: &Tracker) -> Desk {
    let desk = Desk::new();
    desk.write("conf/c.toml", tracker.config() + "outputs = 'shapes.json'\n");
    desk
}

fn planhost(desk: &Desk, args: &[&str]) -> Finished {
    desk.command(args).args(["--config", "conf/c.toml"]).output().unwrap().into()
}

/// Checks or runs a plan in which `tracker.echo` gives `value`, and `math.add` takes the part at `path`.
fn add_one(desk: &Desk, verb: &str, value: Value, path: &str) -> Finished {
    let plan = json!([
        {"id": "e", "action": "tracker.echo", "args": {"value": value}},
        {"action": "math.add", "args": {"a": format!("ref:e.value{path}"), "b": 1}},
    ]);
    desk.write("plan.json", plan.to_string());
    planhost(desk, &[verb, "plan.json", "--json"])
}

/// The severity, code and first candidate of each diagnostic.
fn findings(finished: Finished) -> Vec<String> {
    let line = |it: &Value| {
        let parts = [&it["severity"], &it["code"], &it["candidates"][0]];
        parts.iter().filter_map(|part| part.as_str()).collect::<Vec<_>>().join(" ")
    };
    finished.json()["diagnostics"].as_array().unwrap().iter().map(line).collect()
}

fn example() -> Value {
    json!({"total": 1, "title": "Quarterly figures", "items": [{"number": 7}], "votes": {"kim@example.com": 2}})
}

fn learnt_desk(tracker: &Tracker) -> Desk {
    let desk = desk_with(tracker);
    add_one(&desk, "run", example(), ".total")
        .exits(0)
        .says("`planhost learn tracker` writes them");
    assert_eq!(planhost(&desk, &["learn", "tracker"]).exits(0).stdout, "echo: from 1 result\n");
    desk
}

#[test]
fn a_learnt_schema_holds_no_data_and_only_warns() {
    let tracker = Tracker::start();
    let desk = learnt_desk(&tracker);
    let file = desk.read("conf/shapes.json");
    assert!(!["Quarterly", "kim", "7"].iter().any(|data| file.contains(data)), "{file}");

    for (path, expected) in [
        (".items[0].number", None),
        (".items.0.number", None),
        (".votes.noor", None),
        (".totl", Some("warning unverified-output total")),
        (".items[0].numbr", Some("warning unverified-output number")),
        (".total.cents", Some("warning unverified-output")),
        (".title", Some("warning unverified-output")),
    ] {
        let found = findings(add_one(&desk, "check", example(), path).exits(0));
        assert_eq!(found, Vec::from_iter(expected), "{path}");
    }
    for (value, path) in [(json!({"title": 4}), ".title"), (json!([4]), "[0]"), (json!(4), "")] {
        assert_eq!(add_one(&desk, "run", value, path).exits(0).json()["outputs"]["result"], 5);
    }
}

#[test]
fn a_learnt_schema_only_warns_in_a_script() {
    let tracker = Tracker::start();
    let desk = learnt_desk(&tracker);
    let script = |verb: &str, value: &str, rest: &str| {
        desk.write("plan.py", format!("found = tracker.echo(value={value}).value\n{rest}\n"));
        planhost(&desk, &[verb, "plan.py", "--json"]).exits(0)
    };
    for (rest, expected) in [
        ("return [item['number'] for item in found['items']]", None),
        ("return [name.upper() for name, count in found['votes'].items() if count]", None),
        ("return found['title'].lower()", None),
        ("return found['totl']", Some("warning unverified-output total")),
        (
            "return [item['numbr'] for item in found['items']]",
            Some("warning unverified-output number"),
        ),
    ] {
        assert_eq!(findings(script("check", "{}", rest)), Vec::from_iter(expected), "{rest}");
    }
    let unlike = script("run", "{'title': [4]}", "return math.add(a=found['title'][0], b=1)");
    assert_eq!(unlike.json()["outputs"]["result"], 5);
}

#[test]
fn a_learnt_schema_stays_lenient_through_a_task() {
    let tracker = Tracker::start();
    let desk = learnt_desk(&tracker);
    let task = json!({
        "steps": [{"id": "e", "action": "tracker.echo", "args": {"value": {"items": {"totl": 4}}}}],
        "outputs": {"all": "ref:e.value"},
    });
    desk.write("conf/task.json", task.to_string());
    desk.write("conf/c.toml", desk.read("conf/c.toml") + "[tasks]\nfetch = 'task.json'");
    let plan = json!([
        {"id": "f", "action": "fetch"},
        {"action": "math.add", "args": {"a": "ref:f.all.items.totl", "b": 1}},
    ]);
    desk.write("plan.json", plan.to_string());
    let run = planhost(&desk, &["run", "plan.json", "--json"]).exits(0);
    assert_eq!(run.json()["outputs"]["result"], 5);
    assert_eq!(findings(run), ["warning unverified-output"]);
}

#[test]
fn a_written_schema_binds_and_learning_leaves_it() {
    let tracker = Tracker::start();
    let desk = desk_with(&tracker);
    let written = json!({"type": "object", "properties": {"total": {"type": "integer"}}});
    let earlier = json!({"x-planhost-learnt": true, "type": "string"});
    desk.write("conf/shapes.json", json!({"echo": written, "comment": earlier}).to_string());
    let private = std::fs::Permissions::from_mode(0o640);
    std::fs::set_permissions(desk.path("conf/shapes.json"), private).unwrap();

    let found = findings(add_one(&desk, "check", example(), ".totl").exits(3));
    assert_eq!(found, ["error unknown-field total"]);
    let report = add_one(&desk, "run", json!({"total": "many"}), ".total").exits(1).json();
    assert_eq!(report["error"]["code"], "invalid-output");
    add_one(&desk, "run", example(), ".total").exits(0);
    planhost(&desk, &["call", "tracker.list_issues"]).exits(0);
    planhost(&desk, &["call", "tracker.count"]).exits(0);

    let done = planhost(&desk, &["learn", "tracker", "--json"]).exits(0).json();
    assert_eq!([&done["learnt"], &done["kept"]], [&json!({"list_issues": 1}), &json!(["echo"])]);
    let file: Value = serde_json::from_str(&desk.read("conf/shapes.json")).unwrap();
    assert_eq!([&file["echo"], &file["comment"]], [&written, &earlier]);
    assert_eq!(
        file["list_issues"]["properties"]["items"]["items"]["required"],
        json!(["number", "title"])
    );
    let mode = desk.path("conf/shapes.json").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o640);
}

#[test]
fn a_faulty_file_is_named_and_never_overwritten() {
    let tracker = Tracker::start();
    let desk = learnt_desk(&tracker);
    for (file, cause) in [
        (
            r#"{"list_isues": {}}"#,
            "`list_isues`, but the server has no such tool; the nearest are: list_issues",
        ),
        (r#"{"echo": {"total": "integer"}}"#, "the schema of `echo`: it states no type"),
        ("[]", "must be an object"),
        (r#"{"echo": {"#, "shapes.json: it is not JSON"),
    ] {
        desk.write("conf/shapes.json", file);
        planhost(&desk, &["list"]).exits(2).says(cause);
    }
    planhost(&desk, &["learn", "tracker"]).exits(2).says("it is not JSON");
    assert_eq!(desk.read("conf/shapes.json"), r#"{"echo": {"#);

    desk.write("conf/shapes.json", r#"{"gone": {"x-planhost-learnt": true}, "count": {}}"#);
    planhost(&desk, &["list"]).exits(0).says("no longer lists `gone`").says("is not used");
}

#[test]
fn learning_says_what_it_lacks() {
    let tracker = Tracker::start();
    let desk = desk_with(&tracker);
    desk.planhost(&["learn", "tracker"]).exits(2).says("--config");
    planhost(&desk, &["learn", "traker"]).exits(2).says("the file has: tracker");
    planhost(&desk, &["learn", "tracker"]).exits(1).says("call the tools first");
    assert!(!desk.path("conf/shapes.json").exists());
    desk.write("conf/c.toml", tracker.config());
    planhost(&desk, &["learn", "tracker"]).exits(2).says(r#"outputs = "tracker.outputs.json""#);
    assert!(tracker.seen().is_empty());
}

#[test]
fn a_local_server_is_narrowed_and_learnt_alike() {
    let desk = Desk::new();
    desk.write("conf/sloppy.sh", include_str!("sloppy.sh"));
    let keys = "only = ['struct*', 'prose']\noutputs = 'out/shop.json'";
    desk.write("conf/c.toml", format!("[mcp.shop]\ncommand = ['sh', 'sloppy.sh']\n{keys}"));
    planhost(&desk, &["call", "shop.json"]).exits(3);
    planhost(&desk, &["call", "shop.structured"]).exits(0);
    planhost(&desk, &["call", "shop.prose"]).exits(0);
    assert_eq!(planhost(&desk, &["learn", "shop"]).exits(0).stdout, "structured: from 1 result\n");
    let listing = planhost(&desk, &["list", "shop.structured"]).exits(0).stdout;
    assert!(listing.contains("value (object, optional)"), "{listing}");

    let before = desk.read("conf/out/shop.json");
    let write = [
        "call",
        "fs.write_text",
        "path=conf/out/shop.json",
        "text={}",
        "--allow-write",
        "conf/out",
    ];
    assert_ne!(planhost(&desk, &write).code, Some(0));
    assert_eq!(desk.read("conf/out/shop.json"), before);
}

#[test]
fn a_run_that_waits_goes_on_after_learning() {
    let tracker = Tracker::start();
    let desk = desk_with(&tracker);
    planhost(&desk, &["call", "tracker.comment", "body=first"]).exits(0);
    desk.write("plan.json", r#"[{"action": "tracker.comment", "args": {"body": "second"}}]"#);
    let waiting = planhost(&desk, &["run", "plan.json", "--confirm", "--suspend", "--json"]);
    let id = waiting.exits(6).json()["pending"][0]["id"].take();
    assert_eq!(planhost(&desk, &["learn", "tracker"]).exits(0).stdout, "comment: from 1 result\n");
    planhost(&desk, &["resume", "last", "--approve", id.as_str().unwrap()]).exits(0);
    assert_eq!(tracker.comments(), ["first", "second"]);
}
