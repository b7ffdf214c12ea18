//! What references, templates and literals become.

use planhost_plan::Value;
use planhost_plan::ir::{Expr, Root, Segment};
use serde_json::{Value as Json, json};

use crate::support::{
    CLEAN, after_three_steps, codes, echo, last_argument, literal, output, program,
};

fn echoed(value: Json) -> Expr {
    last_argument(&after_three_steps(echo(value)))
}

#[test]
fn s1_is_not_found_inside_s10() {
    let step = |id| json!({"id": id, "action": "core.echo", "args": {"value": 1}});
    let plan =
        json!([step("s1"), step("s10"), echo(json!("{{ref:s10.value}}{{ steps.s1.value }}"))]);
    assert_eq!(last_argument(&plan), Expr::Template(vec![output(1, 0), output(0, 0)]));
}

#[test]
fn references_count_at_any_depth() {
    let inner = Expr::Array(vec![literal(json!(1)), output(1, 0), literal(json!([2]))]);
    let expected = Expr::Array(vec![Expr::Object(vec![("ref:key".into(), inner)])]);
    assert_eq!(echoed(json!([{"ref:key": [1, "ref:count.words", [2]]}])), expected);
}

#[test]
fn a_lone_template_keeps_its_type_unless_only_text_fits() {
    assert_eq!(echoed(json!("{{ref:list.paths}}")), output(2, 0));
    let stats = |text| {
        last_argument(&after_three_steps(json!({"action": "text.stats", "args": {"text": text}})))
    };
    assert_eq!(stats("{{ref:count.words}}"), Expr::Template(vec![output(1, 0)]));
    assert_eq!(stats("{{ref:read.text}}"), output(0, 0));
    let braced = Expr::Template(vec![literal(json!("{")), output(0, 0), literal(json!("} {{x}}"))]);
    assert_eq!(stats("{{{ref:read.text}}} {{x}}"), braced);
}

#[test]
fn falsy_and_large_literals_arrive_as_written() {
    let values = [
        json!(0),
        json!(false),
        json!(""),
        json!(null),
        json!(9_007_199_254_740_993_i64),
        json!(u64::MAX),
        json!(0.1),
    ];
    for value in values {
        assert_eq!(echoed(value.clone()), literal(value));
    }
    let number =
        |text: &str| codes(format!(r#"[{{"action": "core.echo", "args": {{"value": {text}}}}}]"#));
    assert_eq!(number("5972000000000000000000000"), CLEAN);
    assert_eq!(number("18446744073709551617"), ["invalid-value"]);
    assert_eq!(number("1e999"), ["invalid-value"]);
}

#[test]
fn data_is_not_searched_for_references() {
    let data = json!({"a": ["ref:gone.x", "{{ref:read.text}}", {"$first": []}]});
    assert_eq!(echoed(json!({"$literal": data})), literal(data));
    let plan = json!({"inputs": {"note": {"default": "ref:gone.x"}}, "steps": []});
    assert_eq!(program(&plan).inputs[0].default, Some("ref:gone.x".into()));
}

#[test]
fn text_that_only_resembles_a_reference_stays_text() {
    let quiet = [
        "steps.txt",
        "ref: refs/heads/main",
        "ref:",
        "{{name}}",
        "{{steps.txt}}",
        "$1.50",
        "$2.csv",
        "read.text",
        "${HOME}",
    ];
    for text in quiet {
        assert_eq!(echoed(json!(text)), literal(json!(text)));
        assert_eq!(codes(&after_three_steps(echo(json!(text)))), CLEAN, "{text}");
    }
    assert_eq!(echoed(json!("ref: read.text")), output(0, 0));
}

#[test]
fn a_faulty_reference_is_one_error() {
    let cases = [
        (json!("ref:gone"), "unknown-step"),
        (json!("steps.gone.text"), "unknown-step"),
        (json!("ref:refs/heads/main"), "unknown-step"),
        (json!("ref:4.value"), "forward-reference"),
        (json!("ref:read.text and more"), "syntax"),
        (json!("ref:list.paths[-1]"), "syntax"),
        (json!("{{ref:read.text | upper}}"), "syntax"),
        (json!("{{ref:read.text"), "syntax"),
        (json!("ref:read[0]"), "unknown-output"),
        (json!("ref:read.$failed"), "unknown-output"),
        (json!("ref:read.$error.reason"), "unknown-field"),
        (json!("ref:list.paths.name"), "unknown-field"),
        (json!("ref:read.text[0]"), "unknown-field"),
        (json!("ref:$inputs.gone"), "unknown-input"),
        (json!("ref:$inputs"), "ambiguous-reference"),
        (json!("ref:$item"), "invalid-plan"),
        (json!("ref:list.paths[$index]"), "invalid-plan"),
        (json!({"$first": []}), "invalid-plan"),
        (json!({"$literal": 1, "more": 2}), "invalid-plan"),
    ];
    for (value, code) in cases {
        assert_eq!(codes(&after_three_steps(echo(value.clone()))), [code], "{value}");
    }
}

#[test]
fn paths_take_fields_indexes_and_odd_names() {
    let each = json!({"action": "core.echo", "for_each": [1], "args": {"value": r#"ref:1["value"].a[0]["b.\"c\""]['d e'][$index]"#}});
    let field = |name: &str| Segment::Field(name.into());
    let path =
        [field("a"), Segment::Index(0), field("b.\"c\""), field("d e"), Segment::CurrentIndex];
    assert_eq!(
        last_argument(&json!([echo(json!(1)), each])),
        Expr::Ref(Root::Output { step: 0, port: 0 }, path.into())
    );
    assert_eq!(echoed(json!("ref:list.paths.0")), echoed(json!("ref:list.paths[0]")));
}

#[test]
fn a_bare_step_is_its_result_or_the_output_that_fits() {
    assert_eq!(echoed(json!("ref:read")), Expr::Ref(Root::Result(0), Box::default()));
    let plan = after_three_steps(json!({"action": "text.join", "args": {"parts": "ref:list"}}));
    assert_eq!(last_argument(&plan), output(2, 0));
    let plan = after_three_steps(json!({"action": "core.sleep", "args": {"ms": "ref:read"}}));
    assert_eq!(codes(&plan), ["type-mismatch"]);
}

#[test]
fn literals_are_converted_only_without_loss() {
    let add = |a: &str| json!([{"action": "math.add", "args": {"a": a, "b": 1}}]);
    assert_eq!(last_argument(&add("9007199254740993")), literal(json!(9_007_199_254_740_993_i64)));
    assert_eq!(last_argument(&add("1.50")), literal(json!(1.5)));
    for lossy in ["007", "1,5", "", "five", "0.12345678901234567890123", "18446744073709551617"] {
        assert_eq!(codes(&add(lossy)), ["invalid-value"], "{lossy}");
    }
    assert_eq!(
        last_argument(r#"[{"action": "text.join", "args": {"parts": [1.10, true]}}]"#),
        literal(json!(["1.10", "true"]))
    );
    assert_eq!(
        last_argument(r#"[{"action": "core.sleep", "args": {"ms": 5.0}}]"#),
        literal(json!(5))
    );
}

#[test]
fn base64_literals_become_bytes() {
    let write =
        |bytes| json!([{"action": "fs.write_bytes", "args": {"path": "a", "bytes": bytes}}]);
    assert_eq!(
        program(&write("AP8=")).steps[0].args[1].value,
        Expr::Literal(Value::bytes([0, 255]))
    );
    assert_eq!(codes(&write("not base64")), ["invalid-value"]);
}
