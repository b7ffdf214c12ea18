//! Plans of hostile size. A cost that grew faster than the text would keep these from finishing.

use planhost_plan::Source;
use serde_json::{Map, Value as Json, json};

use crate::support::{CLEAN, codes, diagnostics, echo};

#[test]
fn size_and_nesting_have_limits() {
    let nested = |depth| (0..depth).fold(json!("ref:1.value"), |inner, _| json!({"a": inner}));
    assert_eq!(codes(&json!([echo(json!(1)), echo(nested(125))])), CLEAN);
    assert_eq!(codes(&json!([echo(json!(1)), echo(nested(126))])), ["too-large"]);
    assert_eq!(codes("[".repeat(1 << 20)), ["too-large"]);
    assert_eq!(
        codes(Source::from_bytes("plan.json", vec![b' '; Source::MAX_BYTES + 1])),
        ["too-large"]
    );
    let inputs: Map<_, _> = (0..65).map(|n| (format!("i{n}"), json!({"pattern": "a"}))).collect();
    assert_eq!(codes(&json!({"inputs": inputs, "steps": []})), ["too-large"]);
}

#[test]
fn every_fault_on_one_long_line_is_placed_and_the_first_hundred_get_names() {
    let step = |n| json!({"id": format!("é{n}"), "action": "core.echo", "args": {"value": format!("ref:x{n}.value")}});
    let source = Source::from((0..10_000).map(step).collect::<Json>().to_string());
    let found = diagnostics(source.clone());
    assert_eq!(found.len(), 10_000);
    assert_eq!((found[99].candidates.len(), found[100].candidates.len()), (10, 0));
    let last = &found[9_999];
    assert!(
        source.text().chars().skip(last.column - 1).collect::<String>().starts_with("x9999.value")
    );
    let shown = last.render(&source, false);
    assert!(shown.len() < 600 && shown.contains(&format!("plan:1:{}", last.column)), "{shown}");
}

#[test]
fn repeated_openings_do_not_start_the_search_over() {
    for piece in [
        "[x",
        "{\"a\" x}",
        "[/*",
        "<think></think>",
        "[THINK]a[/THINK]",
        "<|channel|>analysis",
        "\n{a}",
        "[//",
        "{\"steps\":[{\"action\":\"a\" x```",
    ] {
        assert_eq!(codes(piece.repeat(20_000)).len(), 1, "{piece}");
    }
    for piece in ["{{", "{{steps.x['", "$a", "{{ref:1.value}}\n"] {
        assert_eq!(
            codes(&json!([echo(json!(1)), echo(json!(piece.repeat(20_000)))])),
            CLEAN,
            "{piece}"
        );
    }
}
