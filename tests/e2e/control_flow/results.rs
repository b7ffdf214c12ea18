//! A run does not succeed in silence when something that it was asked for is missing.

use serde_json::{Value, json};

use crate::api::rig::{failing, step, with};
use crate::support::{Desk, Finished};

fn run(desk: &Desk, plan: Value) -> Finished {
    desk.write("plan.json", plan.to_string()).write("data/file", "old");
    desk.planhost(&["run", "plan.json", "--json", "--allow-write", "data"])
}

fn giving(output: Value) -> Value {
    let steps = json!([
        step("data", "core.echo", json!({"name": null, "list": [1]})),
        with(failing("failed"), json!({"continue_on_error": true})),
        with(step("skipped", "core.echo", 1), json!({"when": {"succeeded": "failed"}})),
    ]);
    json!({"steps": steps, "outputs": {"out": output, "other": "ref:data.value.list[0]"}})
}

#[test]
fn an_output_whose_path_leads_nowhere_fails_the_run() {
    let desk = Desk::new();
    for output in [
        json!("ref:data.value.nmae"),
        json!("ref:data.value.list[1]"),
        json!("is {{ref:data.value.name.first}}"),
        json!({"$first": ["ref:skipped.value", "ref:data.value.nmae"]}),
    ] {
        let report = run(&desk, giving(output)).exits(1).json();
        assert_eq!(report["error"]["code"], "missing-value");
        assert!(
            report["error"]["message"]
                .as_str()
                .unwrap()
                .starts_with("output `out`: `ref:data.value.")
        );
        assert_eq!(report["outputs"], json!({"out": null, "other": 1}));
    }
}

#[test]
fn an_output_of_a_step_that_gave_none_is_null() {
    let desk = Desk::new();
    for output in [
        json!("ref:data.value.name"),
        json!("ref:skipped.value.name"),
        json!("ref:data.$error.code"),
        json!({"$first": ["ref:data.value.nmae", "ref:skipped.value"]}),
    ] {
        assert_eq!(
            run(&desk, giving(output)).exits(0).json()["outputs"],
            json!({"out": null, "other": 1})
        );
    }
}

#[test]
fn a_wrong_path_into_a_finally_step_is_a_failed_cleanup() {
    let plan = json!({"steps": [step("a", "core.echo", 1)], "finally": [step("last", "core.echo", json!({}))],
                      "outputs": {"out": "ref:last.value.nmae"}});
    assert_eq!(run(&Desk::new(), plan).exits(4).json()["error"]["code"], "missing-value");
}

#[test]
fn an_async_write_that_fails_fails_the_run_unless_that_is_handled() {
    let desk = Desk::new();
    let lost = json!({"id": "lost", "action": "fs.write_text", "async": true, "args": {"path": "data", "text": ""}});
    let save = json!({"action": "fs.write_text", "args": {"path": "data/file", "text": "new", "undo_on_failure": true}});
    let report = run(&desk, json!([lost, save])).exits(1).json();
    assert_eq!(
        (&report["error"]["step"], desk.read("data/file").as_str()),
        (&json!("lost"), "old")
    );

    let fallback = with(step("instead", "core.echo", 1), json!({"when": {"failed": "lost"}}));
    run(&desk, json!([lost, fallback])).exits(0);
    run(&desk, json!([with(lost, json!({"continue_on_error": true})), save])).exits(0);
}

#[test]
fn a_plugins_warnings_are_on_its_step_each_once() {
    let desk = Desk::new();
    let text = "Sales in March\n\nregion,amount\nNorth,1\nSouth,2\n";
    let parse = json!({"action": "csv.parse", "for_each": [1, 2], "args": {"text": text}});
    let report = run(&desk, json!([parse, step("quiet", "core.echo", 1)])).exits(0).json();
    assert_eq!(report["steps"][0]["warnings"].as_array().unwrap().len(), 1, "{report}");
    assert_eq!(report["steps"][1].get("warnings"), None);
}
