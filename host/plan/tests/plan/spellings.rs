//! Spellings and step numbers that the generated plans do not reach.

use planhost_plan::CheckOptions;
use serde_json::{Value as Json, json};

use crate::support::{
    CATALOG, CLEAN, after_three_steps, codes, codes_of, diagnostics, echo, last_argument, literal,
    meaning, output,
};

#[test]
fn an_action_may_be_named_in_many_ways() {
    let add = |mut step: Json| {
        step["args"] = json!({"a": 1, "b": 2});
        json!([step])
    };
    let cases: [(Json, &[&str]); 9] = [
        (json!({"plugin": "math"}), &[]),
        (json!({"plugin": "math.add", "name": "Add them"}), &[]),
        (json!({"plugin": "math", "action": "math.add"}), &[]),
        (json!({"name": "Add them", "type": "tool_call", "tool": "math.add", "when": null}), &[]),
        (json!({"name": "math_add", "x-cost": 1, "Thought": "hm"}), &[]),
        (json!({"action": "math.add", "inputs": []}), &[]),
        (json!({"action": "Math.Add"}), &["inexact-action"]),
        (json!({"verb": "ADD"}), &["inexact-action"]),
        (json!({"action": "math.add", "operation": "sum"}), &["unknown-key"]),
    ];
    for (step, warnings) in cases {
        let plan = add(step);
        assert_eq!(codes(&plan), warnings, "{plan}");
        assert_eq!(meaning(&plan), meaning(&add(json!({"action": "math.add"}))));
    }
    assert_eq!(diagnostics(&json!([{"plugin": "text"}]))[0].candidates.len(), 3);
}

#[test]
fn a_key_that_would_be_lost_is_one_error() {
    let cases = [
        (json!({"action": "core.echo", "args": {"value": 1}, "with": {"value": 2}}), "unknown-key"),
        (json!({"action": "core.echo", "args": {"value": 1}, "if": "false"}), "unknown-key"),
        (json!({"action": "core.echo", "params": {"value": 1}}), "unknown-key"),
        (json!({"acton": "core.echo", "args": {"value": 1}}), "unknown-key"),
        (json!({"action": "core.echo", "args": [1]}), "invalid-plan"),
        (json!({"action": "core.echo", "arguments": "{\"value\": }"}), "syntax"),
        (json!({"action": 5}), "invalid-plan"),
        (json!({"id": "a.b", "action": "core.echo", "args": {"value": 1}}), "invalid-plan"),
    ];
    for (step, code) in cases {
        assert_eq!(codes(&json!([step])), [code], "{step}");
    }
}

#[test]
fn step_numbers_are_the_steps_own_or_else_positions() {
    let plan = |numbers: [Json; 2], source: Json| {
        let step =
            |number: &Json| json!({"number": number, "verb": "core.echo", "inputs": {"value": 1}});
        json!([
            step(&numbers[0]),
            step(&numbers[1]),
            echo(json!({"sourceStep": source, "outputName": "value"}))
        ])
    };
    let none = || [Json::Null, Json::Null];
    assert_eq!(last_argument(&plan([json!(0), json!(1)], json!(1))), output(1, 0));
    assert_eq!(last_argument(&plan([json!(0), json!(1)], json!(0))), output(0, 0));
    assert_eq!(last_argument(&plan([json!(20), json!("10")], json!("10"))), output(1, 0));
    assert_eq!(last_argument(&plan(none(), json!(1))), output(0, 0));
    assert_eq!(codes(&plan([json!(10), json!(20)], json!(1))), ["unknown-step"]);
    assert_eq!(codes(&plan([json!(1), json!(1)], json!(1))), ["duplicate-step"]);
    assert!(diagnostics(&plan(none(), json!(0)))[0].message.contains("numbering starts at 1"));
}

#[test]
fn value_wrappers_and_output_keys_are_data_outside_their_dialects() {
    for data in [
        json!({"value": 1}),
        json!({"outputKey": "text"}),
        json!({"sourceStep": 1, "outputKey": "text", "x": 1}),
    ] {
        assert_eq!(last_argument(&after_three_steps(echo(data.clone()))), literal(data));
    }
}

#[test]
fn a_wrong_dependency_is_one_error() {
    let step = |dependencies| json!({"verb": "core.echo", "inputs": {"value": {"outputKey": "text"}}, "dependencies": dependencies});
    assert_eq!(codes(&after_three_steps(step(json!({"text": 1})))), CLEAN);
    assert_eq!(codes(&after_three_steps(step(json!({"text": 9})))), ["unknown-step"]);
    assert_eq!(codes(&after_three_steps(step(json!({"words": 2})))), ["unknown-step"]);
}

#[test]
fn ids_may_be_in_any_script() {
    for id in ["lecture-é", "読む", "पढ़ना", "อ่าน", "7"] {
        let plan = json!([{"id": id, "action": "core.echo", "args": {"value": 1}}, echo(json!(format!("ref:{id}.value")))]);
        assert_eq!(last_argument(&plan), output(0, 0));
    }
}

#[test]
fn options_allow_implicit_outputs_and_deny_warnings() {
    let mut options = CheckOptions::default();
    options.allow_implicit_outputs = true;
    let plan = after_three_steps(echo(json!("steps.read")));
    let list = CATALOG.check_with(&plan, options).unwrap();
    assert_eq!(list.program().steps[3].args[0].value, output(0, 0));
    assert_eq!(codes_of(Ok(list)), ["implicit-output"]);
    assert!(CATALOG.check_with(&after_three_steps(echo(json!("steps.count"))), options).is_err());
    options.deny_warnings = true;
    assert!(CATALOG.check_with(&plan, options).is_err());
}
