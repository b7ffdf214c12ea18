//! What a person sees, through the pseudo-terminal that `script` provides.

use std::io::Write as _;
use std::process::Stdio;

use serde_json::json;

use super::desk_with;
use super::output::HOSTILE;
use crate::support::{Desk, Finished};

/// All that reaches the screen is in `stdout`.
fn on_a_terminal(desk: &Desk, shell_line: &str, typed: &str) -> Finished {
    let mut script = desk.program("script");
    script.args(["-qec", &format!("stty cols 100 rows 30; {shell_line}"), "/dev/null"]);
    script.env("TERM", "xterm").env("SHELL", "/bin/sh").env_remove("NO_COLOR");
    let mut child = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut keyboard = child.stdin.take().unwrap();
    keyboard.write_all(typed.as_bytes()).unwrap();
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_running_step_is_shown_and_text_is_made_harmless() {
    let desk = desk_with(json!([
        {"id": "nap", "action": "core.sleep", "args": {"ms": 300}},
        {"action": "core.echo", "args": {"value": HOSTILE}},
    ]));
    let screen = on_a_terminal(&desk, "planhost run plan.json", "").exits(0).stdout;
    assert!(screen.contains("nap (core.sleep)"), "{screen:?}");
    assert!(screen.contains(r"a\u{1b}]0;title\u{7}\u{9b}2J\u{202e}\rb"), "{screen:?}");
}

#[test]
fn a_question_is_asked_until_its_answer_fits() {
    let ask = json!({"question": "How many?", "schema": {"type": "integer"}});
    let desk = desk_with(json!([{"action": "human.ask", "args": ask}]));
    let screen =
        on_a_terminal(&desk, "planhost run plan.json --json", "some\n12\n").exits(0).stdout;
    for shown in ["How many?", "That does not fit", r#""answer": 12"#] {
        assert!(screen.contains(shown), "{screen:?}");
    }
}

#[test]
fn confirm_asks_on_the_terminal_when_the_plan_came_from_standard_input() {
    let desk =
        desk_with(json!([{"action": "fs.write_text", "args": {"path": "a", "text": "yes"}}]));
    on_a_terminal(&desk, "planhost run - --confirm --allow-write . < plan.json", "y\n").exits(0);
    assert_eq!(desk.read("a"), "yes");
}
