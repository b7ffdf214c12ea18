//! A step's `undo`.

use planhost_plan::ir::{Expr, Root, Undo};
use planhost_plan::{CheckOptions, reply};
use serde_json::{Value as Json, json};

use crate::support::{
    CATALOG, CLEAN, after_three_steps, codes, diagnostics, literal, output, program, verdicts,
};

fn write(undo: Json) -> Json {
    json!({"id": "save", "action": "fs.write_text", "args": {"path": "a", "text": ""}, "undo": undo})
}

fn blank(path: Json, text: Json) -> Json {
    json!({"action": "fs.write_text", "args": {"path": path, "text": text}})
}

#[track_caller]
fn undo_of(plan: &Json) -> Undo {
    *program(plan).steps.last().unwrap().undo.clone().unwrap()
}

#[test]
fn it_sees_its_own_step_and_earlier_ones() {
    let plan = after_three_steps(write(blank(json!("ref:save.path"), json!("ref:read.text"))));
    assert_eq!(codes(&plan), CLEAN);
    let values: Vec<Expr> = undo_of(&plan).args.into_iter().map(|arg| arg.value).collect();
    assert_eq!(values, [output(3, 0), output(0, 0)]);
}

#[test]
fn its_action_joins_those_of_the_plan() {
    let plan = json!([write(json!({"action": "core.sleep", "args": {"ms": 1}}))]);
    assert_eq!(&*program(&plan).actions[undo_of(&plan).action].name, "core.sleep");
    assert_eq!(reply::called_actions(&(&plan).into()), ["fs.write_text", "core.sleep"]);
}

#[test]
fn in_a_loop_it_sees_one_call_and_later_steps_see_arrays() {
    let mut step = write(blank(json!("ref:save.path"), json!("ref:$item")));
    step["for_each"] = json!(["a", "b"]);
    let args = undo_of(&json!([step])).args;
    assert_eq!(args[1].value, Expr::Ref(Root::Item, Box::default()));
    assert_eq!(codes(&json!([step, blank(json!("ref:save.path"), json!(""))])), ["type-mismatch"]);
    assert_eq!(codes(&json!([step, blank(json!("ref:$item"), json!(""))])), ["invalid-plan"]);
}

#[test]
fn it_takes_the_spellings_of_a_step() {
    for undo in [
        json!({"tool": "core_sleep", "arguments": "{\"ms\": 1}"}),
        json!({"plugin": "core", "operation": "sleep", "with": {"ms": 1}, "comment": "why"}),
    ] {
        let plan = json!([write(undo)]);
        assert_eq!(codes(&plan), CLEAN);
        assert_eq!(undo_of(&plan).args[0].value, literal(json!(1)));
    }
    assert!(program(&json!([write(json!(null))])).steps[0].undo.is_none());
}

#[test]
fn each_fault_in_it_is_reported_once_under_its_step() {
    let sleep =
        |key: &str, value: Json| json!({"action": "core.sleep", "args": {"ms": 1}, key: value});
    for (undo, code) in [
        (json!("fs.remove"), "invalid-plan"),
        (json!({"args": {}}), "invalid-plan"),
        (json!({"action": "fs.remvoe"}), "unknown-action"),
        (json!({"action": "mail.send"}), "disabled-action"),
        (json!({"action": "core.sleep"}), "missing-input"),
        (blank(json!("ref:save.pth"), json!("")), "unknown-output"),
        (blank(json!("ref:save.$error.code"), json!("")), "unknown-output"),
        (blank(json!("ref:later.value"), json!("")), "forward-reference"),
        (blank(json!("ref:$item"), json!("")), "invalid-plan"),
        (json!({"action": "core.sleep", "args": {"ms": "ref:save.path"}}), "type-mismatch"),
        (json!({"action": "text.find", "args": {"text": "", "pattern": "("}}), "invalid-value"),
        (sleep("when", json!(true)), "unknown-key"),
        (sleep("id", json!("x")), "unknown-key"),
        (sleep("input", json!("previous")), "unknown-key"),
        (sleep("undo", json!({"action": "core.echo"})), "unknown-key"),
    ] {
        let plan =
            json!([write(undo), {"id": "later", "action": "core.echo", "args": {"value": 1}}]);
        assert_eq!(verdicts(CATALOG.check(&plan)), [format!("error {code}")], "{plan}");
        assert_eq!(diagnostics(&plan)[0].step.as_deref(), Some("save"));
    }
}

#[test]
fn a_step_whose_undo_needs_a_skipped_one_may_be_skipped() {
    let mut plan = after_three_steps(write(blank(json!("a"), json!("ref:read.text"))));
    plan[0]["when"] = json!(false);
    let found = diagnostics(&plan);
    assert_eq!((&*found[0].code, found[0].step.as_deref()), ("may-be-skipped", Some("save")));
}

#[test]
fn a_write_does_not_begin_if_its_undo_would_be_denied() {
    let plan = json!([write(json!({"action": "http.get", "args": {"url": "https://a.example"}}))]);
    let mut options = CheckOptions::default();
    options.require_grants_after_writes = true;
    assert_eq!(verdicts(CATALOG.check(&plan)), ["warning missing-grant"]);
    assert_eq!(verdicts(CATALOG.check_with(&plan, options)), ["error missing-grant"]);
}
