//! Conditions, loops, `previous`, `finally`, and what a plan gives as a task.

use planhost_plan::ir::{Arg, Condition, Expr, Retry, Root};
use serde_json::{Value as Json, json};

use crate::support::{CATALOG, CLEAN, after_three_steps, codes, echo, meaning, output, program};

/// A step that gives `text`, with more keys.
fn read(id: &str, keys: Json) -> Json {
    with(json!({"id": id, "action": "fs.read_text", "args": {"path": "a.md"}}), keys)
}

fn write(text: Json, keys: Json) -> Json {
    with(json!({"action": "fs.write_text", "args": {"path": "b.md", "text": text}}), keys)
}

fn with(mut step: Json, keys: Json) -> Json {
    step.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    step
}

#[test]
fn conditions_are_flattened_and_retries_completed() {
    let find = json!({"id": "find", "action": "text.find", "args": {"text": "a", "pattern": "a"}});
    let when = json!([["ref:find.found"], {"not": [{"failed": "find"}, {"succeeded": 1}]}]);
    let program =
        program(&json!([find, read("r", json!({"when": when, "retry": {"max_ms": 50}}))]));
    let both = Condition::All(vec![Condition::Failed(0), Condition::Succeeded(0)]);
    assert_eq!(
        program.steps[1].when,
        [Condition::Holds(output(0, 1)), Condition::Not(Box::new(both))]
    );
    assert_eq!(program.steps[1].retry, Some(Retry { attempts: 3, initial_ms: 100, max_ms: 50 }));
}

#[test]
fn a_faulty_control_key_is_one_error() {
    let cases = [
        (json!({"when": "ref:count.words"}), "type-mismatch"),
        (json!({"when": "count.words > 3"}), "invalid-plan"),
        (json!({"when": {}}), "invalid-plan"),
        (json!({"when": {"failed": "r"}}), "forward-reference"),
        (json!({"when": "ref:$item", "for_each": [true]}), "invalid-plan"),
        (json!({"after": ["gone"]}), "unknown-step"),
        (json!({"for_each": "ref:read.text"}), "type-mismatch"),
        (json!({"for_each": "a.md"}), "invalid-value"),
        (json!({"for_each": [1], "args": {"path": "ref:$item"}}), "type-mismatch"),
        (
            json!({"for_each": [{"file": "a"}, {"file": "b"}], "args": {"path": "ref:$item.path"}}),
            "unknown-field",
        ),
        (json!({"for_each": "ref:gone.paths", "args": {"path": "ref:$item.path"}}), "unknown-step"),
        (json!({"outputs": ["text", {"name": "text"}]}), "duplicate-output"),
    ];
    for (keys, code) in cases {
        assert_eq!(codes(&after_three_steps(read("r", keys.clone()))), [code], "{keys}");
    }
}

#[test]
fn a_conditional_entry_is_when_on_its_steps() {
    let entry = |condition, failure| json!({"type": "conditional", "condition_step": condition, "on_success": ["b"], "on_failure": [failure]});
    let plan =
        |entry| json!([entry, read("a", json!({})), read("b", json!({})), read("c", json!({}))]);
    let plain = json!([
        read("a", json!({})),
        read("b", json!({"when": {"succeeded": "a"}})),
        read("c", json!({"when": {"failed": "a"}}))
    ]);
    assert_eq!(meaning(&plan(entry("a", "c"))), meaning(&plain));
    assert_eq!(codes(&plan(entry("gone", "c"))), ["unknown-step"]);
    assert_eq!(codes(&plan(entry("a", "gone"))), ["unknown-step"]);
    assert_eq!(codes(&plan(entry("a", "a"))), ["forward-reference"]);
}

#[test]
fn for_each_turns_outputs_into_arrays() {
    let plan =
        |step| json!([read("all", json!({"for_each": ["a"], "continue_on_error": true})), step]);
    assert_eq!(
        codes(&plan(json!({"action": "text.join", "args": {"parts": "ref:all.text"}}))),
        CLEAN
    );
    assert_eq!(codes(&plan(write(json!("ref:all.$failed[0].error.code"), json!({})))), CLEAN);
    assert_eq!(codes(&plan(write(json!("ref:all.text"), json!({})))), ["type-mismatch"]);
}

#[test]
fn previous_fills_what_args_leave_out() {
    let verify = json!({"action": "agent.verify", "input": "previous"});
    let plan = json!([read("a", json!({})), with(echo(json!(1)), json!({"async": true})), verify]);
    let whole =
        Arg { port: 0, value: Expr::Ref(Root::Result(0), Box::default()), if_present: false };
    assert_eq!(
        program(&plan).steps[2].args,
        [whole, Arg { port: 1, value: output(0, 0), if_present: true }]
    );

    let stats = json!({"action": "text.stats", "input": "previous"});
    assert_eq!(codes(&json!([echo(json!(1)), stats])), ["missing-input"]);
    assert_eq!(codes(&json!([{"action": "gone"}, stats])), ["unknown-action"]);
    assert_eq!(codes(&json!([read("a", json!({"for_each": []})), stats])), ["type-mismatch"]);
}

#[test]
fn finally_sees_all_steps_and_they_do_not_see_it() {
    let finally =
        json!([read("f", json!({})), write(json!("{{ref:a.text}}{{ref:f.text}}"), json!({}))]);
    let plan = |step| json!({"finally": finally, "steps": [read("a", json!({})), step]});
    assert_eq!(program(&plan(echo(json!(1)))).first_finally, 2);
    assert_eq!(codes(&plan(echo(json!("ref:f.text")))), ["forward-reference"]);
}

#[test]
fn only_an_unguarded_use_may_be_skipped() {
    let fallback = read("b", json!({"when": {"failed": "a"}}));
    let plan = |text, keys| json!([read("a", json!({})), fallback, write(text, keys)]);
    assert_eq!(codes(&plan(json!("{{ref:a.text}}{{ref:b.text}}"), json!({}))), ["may-be-skipped"]);
    assert_eq!(codes(&plan(json!("ref:a.text"), json!({"when": {"succeeded": "a"}}))), CLEAN);
    assert_eq!(codes(&plan(json!("ref:b.text"), json!({"when": {"failed": "a"}}))), CLEAN);
    assert_eq!(codes(&plan(json!({"$first": ["ref:a.text", "ref:b.text"]}), json!({}))), CLEAN);
}

#[test]
fn a_write_before_the_fallback_must_depend_on_the_step() {
    let plan =
        |step| json!([read("a", json!({})), step, read("b", json!({"when": {"failed": "a"}}))]);
    assert_eq!(codes(&plan(write(json!("x"), json!({})))), ["runs-after-failure"]);
    assert_eq!(codes(&plan(write(json!("x"), json!({"when": {"succeeded": "a"}})))), CLEAN);
    assert_eq!(codes(&plan(write(json!("ref:a.text"), json!({})))), ["may-be-skipped"]);
    assert_eq!(codes(&plan(echo(json!(1)))), CLEAN);
}

#[test]
fn plan_inputs_are_typed_and_their_defaults_validated() {
    let plan = |schema| json!({"inputs": {"n": schema}, "steps": [write(json!("ref:$inputs.n"), json!({}))]});
    assert!(
        !program(&plan(json!({"type": ["string", "null"], "default": null}))).inputs[0]
            .port
            .required
    );
    assert_eq!(codes(&plan(json!({"type": "integer"}))), ["type-mismatch"]);
    assert_eq!(codes(&plan(json!({"type": "string", "default": 1}))), ["invalid-value"]);
    assert_eq!(codes(&plan(json!({"type": "text"}))), ["invalid-plan"]);
    assert_eq!(codes(&plan(json!("string"))), ["invalid-plan"]);
}

#[test]
fn inputs_are_bound_by_position_with_their_defaults() {
    let inputs = json!({"a": {"type": "string"}, "b": {"type": "integer", "default": 2}});
    let list = CATALOG.check(&json!({"inputs": inputs, "steps": []})).unwrap();
    let bind = |given: Json| {
        list.bind_inputs(&serde_json::from_value(given).unwrap()).map_err(|it| it.to_string())
    };
    assert_eq!(bind(json!({"a": "x"})), Ok(vec![Some("x".into()), Some(2.into())]));
    assert_eq!(bind(json!({"b": 3, "a": "x"})), Ok(vec![Some("x".into()), Some(3.into())]));
    assert_eq!(
        bind(json!({})).unwrap_err(),
        "invalid-input: input `a` is required, and has no value"
    );
    assert!(bind(json!({"c": 1})).unwrap_err().ends_with("no input `c`: the plan takes `a`, `b`"));
}

#[test]
fn a_plan_has_ports_as_a_task() {
    let steps = json!([
        read("a", json!({})),
        read("all", json!({"for_each": [], "continue_on_error": true})),
        {"id": "list", "action": "fs.list", "args": {"dir": "."}},
        read("b", json!({"when": false}))
    ]);
    let ports = |plan: Json| -> Vec<String> {
        program(&plan)
            .output_ports
            .iter()
            .map(|port| format!("{} {} {:#}", port.name, port.required, port.schema))
            .collect()
    };
    let outputs = json!({"a": "ref:a.text", "b": "ref:b.text", "all": "ref:all.text", "first": "ref:list.paths[0]", "both": {"n": 1, "a": "ref:a"}});
    let expected = [
        "a true string",
        "b true string or null",
        "all true array of (string or null)",
        "first true string",
        "both true object {n: integer, a: object {text: string}}",
    ];
    assert_eq!(ports(json!({"steps": steps, "outputs": outputs})), expected);
    assert_eq!(ports(steps), ["text false string"]);
}
