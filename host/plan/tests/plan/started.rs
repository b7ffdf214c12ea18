//! A plan that has begun to run is accepted again, with the steps that it had.

use planhost_plan::CheckOptions;
use planhost_plan::ir::Expr;
use serde_json::json;

use crate::support::{CATALOG, echo, literal, verdicts};

/// What version 0.1.0 wrote into a journal.
const STORED: &str = r#"{"allow_implicit_outputs":false,"deny_warnings":true}"#;

fn resumed(stored: &str) -> CheckOptions {
    let mut options: CheckOptions = serde_json::from_str(stored).unwrap();
    options.already_started = true;
    options
}

#[test]
fn faults_that_only_advise_against_starting_become_warnings() {
    let plan = json!({
        "steps": [
            {"action": "fs.write_text", "args": {"path": "a", "text": ""}},
            echo(json!("${1}")),
            {"action": "http.get", "args": {"url": "example"}},
        ],
        "finaly": [echo(json!(1))],
    });
    let codes = ["looks-like-reference", "missing-grant", "invalid-value", "unknown-key"];
    let mut options = resumed(STORED);
    options.require_grants_after_writes = true;
    let list = CATALOG.check_with(&plan, options).unwrap();
    assert_eq!(list.program().steps.len(), 3);
    assert_eq!(list.program().steps[1].args[0].value, literal(json!("${1}")));
    assert_eq!(verdicts(Ok(list)), codes.map(|code| format!("warning {code}")));

    assert!(CATALOG.check_with(&json!([{"action": "gone"}]), options).is_err());
    options.already_started = false;
    assert_eq!(
        verdicts(CATALOG.check_with(&plan, options)),
        codes.map(|code| format!("error {code}"))
    );
}

#[test]
fn a_reply_is_read_as_it_was_when_its_run_began() {
    let (draft, answer) = (json!([echo(json!("draft"))]), json!([echo(json!("answer"))]));
    let reply = format!("[THINK]{draft}[/THINK]{}", json!({"result": {"steps": answer}}));
    let check = |options| -> (Expr, String) {
        let list = CATALOG.check_with(&reply, options).unwrap();
        let program = list.program();
        (program.steps[0].args[0].value.clone(), serde_json::to_string(&program.options).unwrap())
    };
    let (value, stored_again) = check(resumed(STORED));
    assert_eq!(value, literal(json!("draft")));
    assert_eq!(check(resumed(&stored_again)).0, value);

    let (value, stored) = check(serde_json::from_str(STORED).unwrap());
    assert_eq!(value, literal(json!("answer")));
    assert_eq!(check(resumed(&stored)).0, value);
}
