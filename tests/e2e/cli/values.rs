//! `NAME=VALUE`, read by the input's schema.

use serde_json::json;

use super::{desk_with, fed, planhost, utf16};
use crate::support::Desk;

#[test]
fn a_value_is_text_where_text_fits_and_else_json() {
    let desk = Desk::new();
    for (call, outputs) in [
        ("core.echo value=42", json!({"value": "42"})),
        ("core.echo value:=42", json!({"value": 42})),
        ("add a=1 b=2", json!({"result": 3})),
        ("core.echo value=a=b", json!({"value": "a=b"})),
        ("core.echo value=", json!({"value": ""})),
        ("core.echo value=@@home", json!({"value": "@home"})),
        ("math.add a=9007199254740992 b=1", json!({"result": 9_007_199_254_740_993_i64})),
        (r#"text.join parts=["a","b"] separator=1"#, json!({"text": "a1b"})),
    ] {
        assert_eq!(
            planhost(&desk, &format!("call --json {call}")).exits(0).json()["outputs"],
            outputs,
            "{call}"
        );
    }
}

#[test]
fn plan_inputs_are_read_by_their_schemas_and_stay_data() {
    let size = json!({"anyOf": [{"const": "auto"}, {"type": "integer"}]});
    let desk = desk_with(json!({
        "inputs": {"size": size, "note": {"type": "string"}, "loud": {"type": "boolean", "default": false}},
        "steps": [{"action": "core.echo", "args": {"value": ["ref:$inputs.size", "ref:$inputs.note", "ref:$inputs.loud"]}}],
    }));
    let run = planhost(&desk, "run plan.json --input size=5 --input note=ref:a.b").exits(0);
    assert_eq!(run.json(), json!([5, "ref:a.b", false]));

    planhost(&desk, "run plan.json --input size=5").exits(3).says("note");
    planhost(&desk, "run plan.json --input size=5 --input note= --input nose=1")
        .exits(3)
        .says("nose");
    let report =
        planhost(&desk, "run plan.json --input size=5 --input note= --input loud=yes --json")
            .exits(3)
            .json();
    assert_eq!([&report["status"], &report["error"]["code"]], ["rejected", "invalid-input"]);
}

#[test]
fn a_file_gives_its_text_however_it_was_saved() {
    let desk = Desk::new();
    for save in [
        |text: &str| text.as_bytes().to_vec(),
        |text: &str| format!("\u{FEFF}{text}").into(),
        utf16,
    ] {
        desk.write("text", save("grüß\r\n")).write("json", save("[\"ä\",\r\n\"b\"]\r\n"));
        assert_eq!(planhost(&desk, "call core.echo value=@text").exits(0).stdout, "grüß\r\n");
        assert_eq!(planhost(&desk, "call text.join parts=@json").exits(0).stdout, "äb");
    }
    assert_eq!(
        fed(&desk, "call core.echo value:=@-", "{\"a\": 1}").exits(0).json(),
        json!({"a": 1})
    );
}

#[test]
fn a_file_gives_its_exact_bytes_where_bytes_are_wanted() {
    let desk = Desk::new();
    let bytes: Vec<u8> = [0xFF, 0xFE].into_iter().chain(0..=255).collect();
    desk.write("in.bin", &bytes);
    planhost(&desk, "call fs.write_bytes path=out.bin bytes=@in.bin --allow-write .").exits(0);
    assert_eq!(
        super::command(&desk, "call fs.read_bytes path=out.bin --allow-read .")
            .output()
            .unwrap()
            .stdout,
        bytes
    );
}

#[test]
fn a_faulty_argument_is_named_with_its_cause() {
    let desk = Desk::new();
    desk.write("latin.txt", b"gr\xfc\xdf Gott");
    for (call, code, cause) in [
        ("core.echo hello", 2, "`hello` is not NAME=VALUE"),
        ("core.echo value=1 value=2", 2, "`value` is given twice"),
        ("core.echo value=@home", 2, "write @@home"),
        ("core.echo value=@latin.txt", 2, "UTF-8"),
        ("text.join parts=[a]", 2, "is not JSON"),
        ("math.add a=one b=2", 3, "number"),
        ("math.add a=1", 3, "`b`"),
        ("text.stats txt=a", 3, "unknown-input"),
        ("text.stat text=a", 3, "text.stats"),
    ] {
        assert_eq!(planhost(&desk, &format!("call {call}")).exits(code).says(cause).stdout, "");
    }
}
