//! Plans as models write them, on the real binary: each does what was meant, or nothing.

use serde_json::{Value, json};

use crate::support::{Desk, Finished};

fn write(text: Value) -> Value {
    json!({"id": "save", "action": "fs.write_text", "args": {"path": "out.txt", "text": text}})
}

fn run(desk: &Desk, reply: impl ToString) -> Finished {
    desk.write("plan.txt", reply.to_string()).planhost(&[
        "run",
        "plan.txt",
        "--allow-write",
        ".",
        "--json",
    ])
}

#[track_caller]
fn assert_refused(reply: impl ToString, code: &str) {
    let desk = Desk::new();
    let report = run(&desk, reply).exits(3).json();
    assert_eq!(report["diagnostics"][0]["code"], code, "{report}");
    assert!(!desk.path("out.txt").exists());
}

#[track_caller]
fn written_by(reply: impl ToString) -> String {
    let desk = Desk::new();
    run(&desk, reply).exits(0);
    desk.read("out.txt")
}

#[test]
fn a_rejected_draft_does_not_run() {
    let (draft, answer) = (json!([write(json!("draft"))]), json!([write(json!("answer"))]));
    for reasoning in [
        format!("[THINK]Maybe {draft}? No.[/THINK]"),
        format!(
            "<|channel|>analysis<|message|>{draft}<|end|><|start|>assistant<|channel|>final<|message|>"
        ),
    ] {
        assert_refused(format!("{reasoning}Which numbers?"), "no-plan");
        assert_eq!(written_by(format!("{reasoning}{answer}")), "answer");
    }
}

#[test]
fn steps_in_a_string_or_a_wrapper_run_and_steps_under_a_wrong_key_refuse_the_plan() {
    let steps = json!([write(json!("done"))]);
    assert_eq!(written_by(json!({"steps": steps.to_string()})), "done");
    assert_eq!(written_by(json!({"result": {"steps": steps}})), "done");
    assert_refused(json!({"steps": steps, "finaly": steps}), "unknown-key");
}

#[test]
fn a_reference_in_another_notation_is_not_written_as_text() {
    let read = json!({"id": "read", "action": "core.echo", "args": {"value": "a"}});
    for text in ["${read.value}", "${1}", "{read}"] {
        assert_refused(json!([read, write(json!(text))]), "looks-like-reference");
        assert_eq!(written_by(json!([read, write(json!({"$literal": text}))])), text);
    }
}

#[test]
fn null_leaves_an_optional_input_out() {
    let nothing = json!({"id": "nothing", "action": "core.echo", "args": {"value": null}});
    for delimiter in [Value::Null, json!("ref:nothing.value")] {
        let parse = json!({"id": "table", "action": "csv.parse", "args": {"text": "a,b\nx,y", "delimiter": delimiter}});
        assert_eq!(written_by(json!([nothing, parse, write(json!("ref:table.rows[0].b"))])), "y");
    }
}

#[test]
fn a_bad_pattern_filter_or_url_is_found_before_the_first_write() {
    for (action, args) in [
        ("text.find", json!({"text": "", "pattern": "(a"})),
        ("json.query", json!({"value": [], "filter": "lenght"})),
        ("http.get", json!({"url": "no-scheme"})),
    ] {
        let step = json!({"action": action, "args": args});
        let desk = Desk::new();
        let report = run(&desk, json!([write(json!("")), step])).exits(3).json();
        let found = report["diagnostics"].as_array().unwrap();
        assert!(found.iter().any(|it| it["code"] == "invalid-value"), "{report}");
        assert!(!desk.path("out.txt").exists());
    }
}

#[test]
fn a_replacement_may_name_a_group_that_is_called_like_a_step() {
    let first = json!({"action": "core.echo", "args": {"value": "ab"}});
    let args = json!({"text": "ref:1.value", "pattern": "(a)", "with": "${1}${1}"});
    let replace = json!({"action": "text.replace", "args": args});
    assert_eq!(written_by(json!([first, replace, write(json!("ref:2.text"))])), "aab");
}

#[test]
fn a_file_that_is_not_utf8_and_has_no_mark_is_refused_with_the_fix() {
    let utf16: Vec<u8> = "[]".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let desk = Desk::new();
    desk.write("plan.json", utf16)
        .planhost(&["check", "plan.json"])
        .exits(3)
        .says("save the file as UTF-8");
}

#[test]
fn a_catalog_with_a_bad_tool_still_checks_plans() {
    let tools = json!([{"name": "bad", "inputSchema": {"$ref": "other.json"}}, {"name": "ping"}]);
    let desk = Desk::new();
    desk.write("tools.json", tools.to_string())
        .write("plan.json", r#"[{"action": "ping", "args": {"count": 1}}]"#)
        .planhost(&["check", "plan.json", "--catalog", "tools.json"])
        .exits(0);
}
