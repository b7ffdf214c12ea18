//! Finding the plan in what a model or an editor hands over.

use planhost_plan::Source;
use planhost_plan::reply::{called_actions, json_values};
use serde_json::json;

use crate::support::{
    CATALOG, CLEAN, codes, diagnostics, echo, last_argument, literal, meaning, verdicts,
};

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
fn a_draft_in_any_family_of_markers_is_never_run() {
    let markers = [
        ("<think>", "</think>"),
        ("<Thought>", "</Thought>"),
        ("<seed:think>", "</seed:think>"),
        ("<think:a1>", "</think:a1>"),
        ("[THINK]", "[/THINK]"),
        ("◁think▷", "◁/think▷"),
        ("<|open|>think<|sep|>", "<|close|>think<|sep|>"),
        ("<|channel>thought\n", "<channel|>"),
        ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
        ("<|inner_prefix|>", "<|inner_suffix|>"),
        ("<|begin_of_thought|>", "<|end_of_thought|>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
        (" to=self<|message|>", "<|eom|><|start|>assistant to=user<|message|>"),
        ("analysis", "assistantfinal"),
        ("Here are my reasoning steps:\n", "\n[BEGIN FINAL RESPONSE]\n"),
        ("Here is my thought process: ", " Here is my response: "),
    ];
    for (open, close) in markers {
        let thought = format!("Maybe {DRAFT}? No.");
        assert_eq!(codes(format!("{open}{thought}{close}Which numbers?")), ["no-plan"], "{open}");
        assert_eq!(codes(format!("{open}{thought}")), ["truncated"], "{open}");
        assert_eq!(
            meaning(format!("{open}{thought}{close}{PLAN}<|end|>")),
            meaning(PLAN),
            "{open}"
        );
        // The prompt may have held the opening marker. Granite's closing words are ordinary prose.
        if !close.contains("my response") {
            let reply = format!("{thought} Or {{\"steps\": [\n{close}{PLAN}");
            assert_eq!(meaning(reply), meaning(PLAN), "{open}");
        }
    }
    assert_eq!(meaning(format!("analysis of the goal, <no_think>: {PLAN}")), meaning(PLAN));
}

#[test]
fn steps_in_a_string_and_a_plan_in_a_wrapper_are_read() {
    let steps = json!([echo(json!("final é"))]);
    let calls =
        json!([{"name": "core.echo", "arguments": json!({"value": "final é"}).to_string()}]);
    for plan in [
        json!({"steps": steps.to_string(), "name": "x"}),
        json!({"steps": calls.to_string()}),
        json!({"plan": PLAN}),
        json!({"answer": {"steps": steps}}),
        json!({"workflow": steps}),
        json!({"tool_calls": calls}),
        json!({"response": {"result": {"steps": steps.to_string()}}}),
    ] {
        assert_eq!(meaning(&plan), meaning(PLAN), "{plan}");
        assert_eq!(meaning(format!("Here: {plan} Done.")), meaning(PLAN), "{plan}");
    }
    let with_finally = json!({"steps": [], "finally": steps.to_string()});
    assert_eq!(meaning(&with_finally), meaning(PLAN));
    assert_eq!(
        meaning(format!(r#"Given {{"log": [{{"action": "login"}}]}}: {PLAN}"#)),
        meaning(PLAN)
    );
    for key in ["finally", "thought", "analysis"] {
        assert_eq!(codes(&json!({key: steps})), ["no-plan"]);
    }
    assert_eq!(codes(format!(r#"{{"answer": {DRAFT}}} or {PLAN}"#)), ["multiple-plans"]);
    assert_eq!(codes(r#"Here: {"steps": "[{'action': }]"}"#), ["syntax"]);
}

#[test]
fn a_fault_in_a_string_within_a_string_is_placed_in_the_reply() {
    let steps =
        json!([{"action": "core.echo", "args": json!({"value": "ref:gone.x"}).to_string()}]);
    let reply = json!({"steps": steps.to_string()}).to_string();
    assert_eq!(diagnostics(&reply)[0].column, reply.find("gone").unwrap() + 1);
}

#[test]
fn an_unused_key_that_was_meant_to_act_is_an_error() {
    let (steps, others) = (json!([echo(json!(1))]), json!([echo(json!(2))]));
    let with = |key: &str, value: &serde_json::Value| {
        verdicts(CATALOG.check(&json!({"steps": steps, key: value})))
    };
    for (key, value) in [
        ("finaly", json!([])),
        ("output", json!({"a": 1})),
        ("cleanup", others.clone()),
        ("actions", others.clone()),
        ("rollback", others[0].clone()),
        ("hooks", json!({"on_error": others})),
        ("after", json!(others.to_string())),
    ] {
        assert_eq!(with(key, &value), ["error unknown-key"], "{key}");
    }
    for (key, value) in [("goal", json!("Say it")), ("metadata", json!({"tool": "editor"}))] {
        assert_eq!(with(key, &value), ["warning unknown-key"], "{key}");
    }
    assert_eq!(with("x-draft", &others), CLEAN);
    assert_eq!(with("actions", &steps), CLEAN);
    let outside = json!({"plan": {"steps": steps}, "finally": others});
    assert_eq!(verdicts(CATALOG.check(&outside)), ["error unknown-key"]);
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
