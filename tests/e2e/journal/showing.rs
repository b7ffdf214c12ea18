//! `planhost runs` and `planhost show`.

use serde_json::{Value, json};

use super::{RUN, desk_for, runs, three_writes};

/// Would be markup, a script or a terminal's command if it did not stay text.
pub const HOSTILE: &str = "</pre></title><script>document.title='taken'</script><img src=x onerror=\"alert('x')\">\x1b[2J";

/// Has [`HOSTILE`] in its name, a value, a key, a path in a token and an error.
pub fn hostile_plan() -> Value {
    json!({"name": HOSTILE, "steps": [
        {"id": "echo", "action": "core.echo", "args": {"value": {HOSTILE: HOSTILE}}},
        {"id": "tmp", "action": "fs.temp_dir", "args": {"parent": "data/<b>bold"}},
        {"id": "fail", "action": "core.fail", "args": {"message": HOSTILE, "code": "<i>", "retryable": true},
         "retry": {"attempts": 2, "initial_ms": 1}, "after": ["echo", "tmp"]},
    ]})
}

#[test]
fn runs_are_listed_newest_first() {
    let desk = desk_for(three_writes());
    assert_eq!(desk.planhost(&["runs"]).exits(0).says("No runs").stdout, "");
    let first = desk.planhost(&[&RUN[..], &["--json"]].concat()).exits(0).json();
    let second = desk.planhost(&["call", "core.fail", "message=no", "--json"]).exits(1).json();
    desk.planhost(&["call", "core.echo", "value=1", "--no-journal"]).exits(0);

    let brief = |run: &Value| json!([run["run_id"], run["status"]]);
    assert_eq!(runs(&desk).iter().map(brief).collect::<Vec<_>>(), [brief(&second), brief(&first)]);
    let table = desk.planhost(&["runs"]).exits(0).stdout;
    assert!(table.lines().nth(2).unwrap().ends_with("three writes"), "{table}");
    assert_eq!(
        desk.planhost(&["runs", "--json", "--limit", "1"]).exits(0).json()["run_id"],
        second["run_id"]
    );

    let id = first["run_id"].as_str().unwrap();
    assert_eq!(desk.planhost(&["show", &id[..12], "--json"]).exits(0).json()["run_id"], id);
    desk.planhost(&["show", "nothing"]).exits(2).says("no run `nothing`");
}

#[test]
fn show_has_each_call_and_hook() {
    let desk = desk_for(hostile_plan());
    let report = desk.planhost(&[&RUN[..], &["--json"]].concat()).exits(1).json();
    let run = desk.planhost(&["show", "last", "--json"]).exits(0).json();
    let calls_of = |step: usize| -> Vec<&Value> {
        run["steps"][step]["calls"]
            .as_array()
            .unwrap()
            .iter()
            .map(|call| &run["calls"][call.as_u64().unwrap() as usize])
            .collect()
    };
    assert_eq!((&run["error"], &run["steps"][2]["needs"]), (&report["error"], &json!([0, 1])));
    assert_eq!(calls_of(0)[0]["outputs"], json!({"kept": {"value": {HOSTILE: HOSTILE}}}));
    assert_eq!(calls_of(0)[0]["fuel"], report["steps"][0]["fuel"]);
    assert_eq!(calls_of(2).iter().map(|call| &call["attempt"]).collect::<Vec<_>>(), [1, 2]);
    assert_eq!(
        [&run["cleanups"][0]["token"], &run["cleanups"][0]["status"]],
        [&report["cleanups"][0]["token"], &json!("succeeded")]
    );
}

#[test]
fn a_plans_text_stays_text() {
    let desk = desk_for(hostile_plan());
    desk.planhost(&RUN).exits(1);
    for args in [&["runs"][..], &["show", "last"]] {
        let shown = desk.planhost(args).exits(0).stdout;
        assert!(shown.contains("<script>") && !shown.contains('\x1b'), "{shown}");
    }
    desk.planhost(&["show", "last", "--html", "run.html"]).exits(0);
    let page = desk.read("run.html");
    assert!(page.contains("document.title"));
    for markup in ["<script", "<img", "<b>bold", "<b><i>", "\x1b"] {
        assert!(!page.contains(markup), "{markup} is in the page");
    }
}
