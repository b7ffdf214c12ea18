//! Finding the plan in what a model or an editor hands over.

use planhost_plan::Source;
use planhost_plan::reply::{called_actions, json_values};
use serde_json::json;

use crate::support::{codes, diagnostics, last_argument, literal, meaning};

const PLAN: &str = r#"{"steps": [{"action": "core.echo", "args": {"value": "final é"}}]}"#;
const DRAFT: &str = r#"{"steps": [{"action": "core.echo", "args": {"value": "draft"}}]}"#;

#[test]
fn wrappings_leave_the_plan_as_it_is() {
    let replies = [
        format!("\u{feff}{PLAN}"),
        format!("// a plan {{\n/* [ */ {PLAN} # done"),
        format!(
            "Here's the plan [#12], as {{you}} asked [1]:\r\n```json\r\n{PLAN}\r\n```\r\nIt's done."
        ),
        format!("<think>Perhaps {DRAFT}, or {{\"steps\": [</think>{PLAN}"),
        format!("Perhaps {DRAFT}, or {{\"steps\": [{{\"action\": \"x\"\n</think>\n{PLAN}"),
        format!(
            "The data:\n```json\n[{{\"name\": \"Ada\"}}]\n```\nThe plan:\n```json\n{PLAN}\n```"
        ),
        format!("```sh\necho ${{HOME}} [ -f x ]\n```\n```\n{PLAN}\n```"),
        format!("I use {{\"steps\": [...]}} with {{\"action\": \"NAME\", ...}} each:\n{PLAN}"),
        format!("{PLAN}\nOnce more:\n{}", PLAN.replace(": ", " :\n")),
        format!("- [ ] check\n{{\"plan\": {PLAN}}}"),
    ];
    for reply in replies {
        assert_eq!(meaning(&reply), meaning(PLAN), "{reply}");
    }
}

#[test]
fn a_fence_or_a_tag_inside_a_string_is_text() {
    let text = "```json\n{\"steps\": []}\n```</think> // <think> True";
    let reply =
        format!("```json\n{}\n```", json!([{"action": "core.echo", "args": {"value": text}}]));
    assert_eq!(last_argument(reply), literal(json!(text)));
}

#[test]
fn python_and_javascript_habits_are_read() {
    let reply = r#"[{'action': 'core.echo', /* why */ 'args': {'value': [True, False, None, 'it\'s "\ud83e\udd80"',],},},]"#;
    assert_eq!(last_argument(reply), literal(json!([true, false, null, "it's \"🦀\""])));
}

#[test]
fn a_reply_cut_off_anywhere_is_never_run() {
    let whole = r#"{"steps": [{"action": "core.echo", "args": {"value": [true, -1.5e3, "a\u00e9\n", {}]}},
        {"action": "core.echo", "args": {"value": null}}], "finally": [{"action": "core.sleep", "args": {"ms": 1}}]}"#;
    for end in 1..whole.len() {
        let cut = &whole[..end];
        for reply in [
            cut.to_owned(),
            format!("Plan:\n```json\n{cut}"),
            format!("{PLAN}\nOr better:\n{cut}\n"),
        ] {
            assert_eq!(codes(&reply), ["truncated"], "{reply}");
        }
    }
}

#[test]
fn what_would_take_a_guess_is_refused() {
    let cut = &DRAFT[..DRAFT.len() - 8];
    let cases = [
        (format!("```json\n{cut}\n```\nSorry, again:\n```json\n{PLAN}\n```"), "truncated"),
        (format!("{cut}\nSorry, again: {PLAN}"), "truncated"),
        (format!("<think>Perhaps {DRAFT}"), "truncated"),
        (format!("<think>{DRAFT}</think> I cannot help."), "no-plan"),
        (format!("```json\n{DRAFT}\n```\n```json\n{PLAN}\n```"), "multiple-plans"),
        (format!("{} or {PLAN}", DRAFT.replace(", ", " ")), "syntax"),
        (format!("{PLAN}, \"finally\": []}}"), "syntax"),
        (format!("Plan: {}", PLAN.replace("\"steps\"", "steps")), "syntax"),
        (PLAN.replace("\"steps\"", "\"name\": \"x\" \"steps\""), "syntax"),
        (PLAN.replace("\"args\"", "\"Action\": \"core.sleep\", \"args\""), "syntax"),
        (PLAN.replace("\"value\"", "\"value\": 1, \"value\""), "syntax"),
        (PLAN.replace("final", "C:\\users"), "syntax"),
        (PLAN.replace("final", "two\nlines"), "syntax"),
        (r#"{"answer": 42}"#.into(), "no-plan"),
        (r#"{"steps": "read it"}"#.into(), "invalid-plan"),
        (String::new(), "no-plan"),
    ];
    for (reply, code) in cases {
        assert_eq!(codes(&reply), [code], "{reply}");
    }
}

fn utf16(text: &str) -> [Vec<u8>; 2] {
    [u16::to_le_bytes, u16::to_be_bytes].map(|unit| text.encode_utf16().flat_map(unit).collect())
}

#[test]
fn a_byte_order_mark_decides_the_encoding() {
    let marked = format!("\u{feff}{PLAN}\r\n");
    for bytes in utf16(&marked).into_iter().chain([PLAN.into(), marked.into()]) {
        let source = Source::from_bytes("plan.json", bytes);
        assert_eq!(source.decoding_error(), None);
        assert_eq!(meaning(source), meaning(PLAN));
    }
}

#[test]
fn utf16_without_a_mark_and_utf32_are_refused_with_the_fix() {
    let utf32 =
        format!("\u{feff}{PLAN}").chars().flat_map(|it| u32::from(it).to_le_bytes()).collect();
    for bytes in utf16(PLAN).into_iter().chain(utf16("[]")).chain([utf32]) {
        let found = diagnostics(Source::from_bytes("plan.json", bytes)).remove(0);
        assert_eq!(found.code, "syntax");
        assert!(found.message.ends_with("without a byte-order mark; save the file as UTF-8"));
    }
}

#[test]
fn another_encoding_is_named_as_the_cause() {
    let latin1: Vec<u8> = format!("\n{PLAN}").chars().map(|character| character as u8).collect();
    let source = Source::from_bytes("plan.json", latin1);
    assert!(source.decoding_error().unwrap().starts_with("line 2 is not UTF-8; save the file as"));
    let found = diagnostics(source).remove(0);
    assert_eq!(
        (&*found.code, found.line, found.column),
        ("syntax", 2, PLAN.find('é').unwrap() + 1)
    );
}

#[test]
fn a_reply_gives_its_actions_and_its_other_values() {
    let reply = format!("<think>[1]</think> {{'ask': True}} {{\"a\": 1, \"a\": 2}} {PLAN}").into();
    assert_eq!(called_actions(&reply), ["core.echo"]);
    assert_eq!(json_values(&reply), [json!({"ask": true}), serde_json::from_str(PLAN).unwrap()]);
}
