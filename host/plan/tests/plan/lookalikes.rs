//! References in other tools' notations.

use serde_json::{Value as Json, json};

use crate::support::{
    CATALOG, CLEAN, after_three_steps, codes, diagnostics, echo, last_argument, literal, verdicts,
};

/// A plan with the input `file`, whose fourth step echoes `value` in a loop.
fn looping(value: Json) -> Json {
    let step =
        json!({"id": "say", "action": "core.echo", "for_each": [1], "args": {"value": value}});
    json!({"inputs": {"file": {}}, "steps": after_three_steps(step)})
}

#[test]
fn naming_what_exists_is_an_error_and_literal_is_the_way_out() {
    let cases = [
        ("${read.text}", "ref:read.text"),
        ("$read.text", "ref:read.text"),
        ("{{read.text}}", "ref:read.text"),
        ("${steps.read.text}", "ref:read.text"),
        ("${steps.read.outputs.text}", "ref:read.text"),
        ("${{ count.words }}", "ref:count.words"),
        ("see ref:read.text", "{{ref:read.text}}"),
        ("{{ count }}", "ref:count.OUTPUT"),
        ("{read}", "ref:read.OUTPUT"),
        ("${1}", "ref:1.OUTPUT"),
        ("{{item}}", "ref:$item"),
        ("out/{item.name}.md", "{{ref:$item.name}}"),
        ("Dear $item,", "{{ref:$item}}"),
        ("{index}", "ref:$index"),
        ("${file}", "ref:$inputs.file"),
        ("a {{inputs.file}}", "{{ref:$inputs.file}}"),
        ("$inputs.file", "ref:$inputs.file"),
    ];
    for (text, meant) in cases {
        let plan = looping(json!(text));
        assert_eq!(verdicts(CATALOG.check(&plan)), ["error looks-like-reference"], "{text}");
        let message = diagnostics(&plan).remove(0).message;
        assert!(message.contains(&format!("write `{meant}`")), "{message}");
        assert_eq!(last_argument(&looping(json!({"$literal": text}))), literal(json!(text)));
    }
    assert_eq!(codes(&looping(json!("{{ref:count.words}} of {read}"))), ["looks-like-reference"]);
    assert_eq!(codes(&json!([echo(json!(1)), echo(json!("is ${1}."))])), ["looks-like-reference"]);
}

#[test]
fn it_is_one_error_wherever_a_reference_may_stand() {
    for key in ["for_each", "when"] {
        let step = json!({"action": "core.echo", key: "${list.paths}", "args": {"value": 1}});
        assert_eq!(codes(&after_three_steps(step)), ["looks-like-reference"]);
    }
    let plan = json!({"steps": after_three_steps(echo(json!(1))), "outputs": {"a": "{read.text}"}});
    assert_eq!(codes(&plan), ["looks-like-reference"]);
}

#[test]
fn prices_code_and_other_names_stay_text() {
    for text in ["${other}", "{say}", "echo ${1} $file", "import { read } from 'fs'", "{items}"] {
        assert_eq!(codes(&looping(json!(text))), CLEAN, "{text}");
    }
    for text in ["$1", "$1.50", "$1.txt", "a{1}", "${2}", "{{item}}", "{1.5}"] {
        assert_eq!(codes(&json!([echo(json!(1)), echo(json!(text))])), CLEAN, "{text}");
    }
}

#[test]
fn an_input_with_a_syntax_of_its_own_is_exempt() {
    let call = |action, args| codes(&after_three_steps(json!({"action": action, "args": args})));
    assert_eq!(call("json.query", json!({"filter": ". as $read | {count}, $read.text"})), CLEAN);
    assert_eq!(
        call("text.find", json!({"text": "", "pattern": "{{read}}", "literal": true})),
        CLEAN
    );
    assert_eq!(call("fs.list", json!({"dir": ".", "glob": "{read}.md"})), CLEAN);
    assert_eq!(
        call("fs.list", json!({"dir": ".", "glob": "${read.text}"})),
        ["looks-like-reference"]
    );
    assert!(
        call("http.get", json!({"url": "https://a.example/{read}"}))
            .contains(&"looks-like-reference".into())
    );
}
