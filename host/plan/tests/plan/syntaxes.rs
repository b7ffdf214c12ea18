//! Steps that will fail if they run: for a literal's syntax, or for a missing grant.

use planhost_plan::{Catalog, CheckOptions};
use serde_json::{Value as Json, json};

use crate::support::{CATALOG, CLEAN, codes_of, diagnostics, verdicts};

fn faults(syntax: &str, text: &str) -> Vec<String> {
    let schema = json!({"properties": {"it": {"type": "string", "x-planhost-syntax": syntax}}});
    let catalog = Catalog::from_tools(&[json!({"name": "tool", "inputSchema": schema})]);
    verdicts(catalog.check(&json!([{"action": "tool", "args": {"it": text}}])))
}

#[test]
fn each_syntax_takes_what_is_valid_and_refuses_the_rest() {
    let cases: [(&str, &[&str], &[&str]); 5] = [
        (
            "regex",
            &["", r"(?i)(?<y>\d{4})\b", r"[\p{Greek}--a]\pL"],
            &["(a", "(?=a)", r"(a)\1", r"\p{Elvish}", "*"],
        ),
        ("glob", &["**/*.{md,txt}", "[a-c]?"], &["*.{md", "[a"]),
        (
            "jq",
            &[
                ".",
                "def f: 1; f",
                "map(.a) | @csv",
                "$ENV.HOME, $__loc__",
                "IN(1)",
                r#""\(.a)" # why"#,
                "null, true",
                ". as [$a] ?// $a | $a",
            ],
            &[".[", ".a |", "lenght", "map(sum)", "if . then 1"],
        ),
        (
            "url",
            &["https://a.example/é b?c#d", " HTTP://127.0.0.1:8080 ", "http://[::1]/"],
            &[
                "a.example/b",
                "ftp://a.example",
                "https://",
                "http://a:b@c.example",
                "http://a.example:port",
            ],
        ),
        ("replacement", &["${", "(a"], &[]),
    ];
    for (syntax, valid, invalid) in cases {
        for text in valid {
            assert_eq!(faults(syntax, text), CLEAN, "{syntax} {text}");
        }
        for text in invalid {
            assert_eq!(faults(syntax, text), ["error invalid-value"], "{syntax} {text}");
        }
    }
}

#[test]
fn no_nesting_overflows_the_stack() {
    let nestings =
        [("[", "]"), ("-", ""), (".|", ""), ("1+", ""), ("try ", ""), ("\"\\(", ")\""), ("", "?")];
    for (open, close) in nestings {
        for depth in [24, 39, 49, 66, 99, 199, 100_000] {
            let filter = format!("{}.{}", open.repeat(depth), close.repeat(depth));
            assert_eq!(faults("jq", &filter), CLEAN, "{open} {depth}");
        }
    }
    for opener in ["[", "(", "{"] {
        assert_eq!(faults("jq", &opener.repeat(200)), ["error invalid-value"]);
    }
    assert_eq!(faults("regex", &"(".repeat(100_000)), ["error invalid-value"]);
}

#[test]
fn only_the_keyword_declares_a_syntax_also_for_elements_and_beside_null() {
    let regex = json!({"type": "string", "x-planhost-syntax": "regex"});
    let codes = |schema: Json, value: Json| {
        let tool = json!({"name": "tool", "inputSchema": {"properties": {"pattern": schema}}});
        codes_of(
            Catalog::from_tools(&[tool])
                .check(&json!([{"action": "tool", "args": {"pattern": value}}])),
        )
    };
    assert_eq!(codes(json!({"type": "string", "format": "regex"}), json!("(?=a)")), CLEAN);
    assert_eq!(codes(json!({"anyOf": [regex, {"type": "null"}]}), json!("(")), ["invalid-value"]);
    assert_eq!(codes(json!({"items": regex}), json!(["a", "("])), ["invalid-value"]);
}

fn step(action: &str, args: Json, mut keys: Json) -> Json {
    keys["action"] = action.into();
    keys["args"] = args;
    keys
}

fn find(keys: Json) -> Json {
    step("text.find", json!({"text": "", "pattern": "(a"}), keys)
}

#[test]
fn a_bad_literal_is_a_warning_unless_it_surely_ends_the_run() {
    let found = diagnostics(&json!([find(json!({}))])).remove(0);
    assert_eq!(found.message, "input `pattern` is not a regular expression: unclosed group");
    assert_eq!(found.step.as_deref(), Some("1"));

    let echo = |keys| step("core.echo", json!({"value": ""}), keys);
    let needs_first = step("text.find", json!({"text": "ref:1.value", "pattern": "(a"}), json!({}));
    for plan in [
        json!([find(json!({"when": false}))]),
        json!([find(json!({"for_each": []}))]),
        json!([find(json!({"async": true}))]),
        json!([find(json!({"continue_on_error": true}))]),
        json!([find(json!({})), echo(json!({"when": {"failed": 1}}))]),
        json!([echo(json!({"when": false})), needs_first]),
        json!({"steps": [], "finally": [find(json!({}))]}),
    ] {
        let list = CATALOG.check(&plan).unwrap_or_else(|rejected| panic!("{plan}: {rejected}"));
        assert!(codes_of(Ok(list)).contains(&"invalid-value".into()), "{plan}");
    }
}

#[test]
fn another_input_can_turn_the_syntax_off() {
    let verdict = |literal: Json| {
        let args = json!({"text": "", "pattern": "(a", "literal": literal});
        let plan = json!({"inputs": {"plain": {}}, "steps": [step("text.find", args, json!({}))]});
        verdicts(CATALOG.check(&plan))
    };
    assert_eq!(verdict(json!(true)), CLEAN);
    assert_eq!(verdict(json!("ref:$inputs.plain")), CLEAN);
    assert_eq!(verdict(json!(false)), ["error invalid-value"]);
}

#[test]
fn a_missing_grant_can_refuse_a_plan_that_would_write_first() {
    let write = |keys| step("fs.write_text", json!({"path": "a", "text": ""}), keys);
    let get = |keys| step("http.get", json!({"url": "https://a.example"}), keys);
    let (plain, guarded) = (|| json!({}), || json!({"when": false}));
    let mut options = CheckOptions::default();
    options.require_grants_after_writes = true;
    for (plan, severity) in [
        (json!([write(plain()), get(plain())]), "error"),
        (json!([get(guarded()), write(json!({"for_each": [1]})), get(plain())]), "error"),
        (json!({"steps": [write(plain())], "finally": [get(plain())]}), "error"),
        (json!([get(plain()), write(plain()), get(plain())]), "warning"),
        (json!([write(guarded()), get(plain())]), "warning"),
        (json!([write(plain()), get(guarded())]), "warning"),
        (json!([write(plain()), get(json!({"continue_on_error": true}))]), "warning"),
    ] {
        let expected = [format!("{severity} missing-grant")];
        assert_eq!(verdicts(CATALOG.check_with(&plan, options)), expected, "{plan}");
        assert_eq!(verdicts(CATALOG.check(&plan)), ["warning missing-grant"]);
    }
}
