//! `--dry-run` and `--confirm`.

use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use super::{command, desk_with, entries, fed, install, make_dir, planhost};
use crate::support::Desk;

const RUN: &str = "run plan.json --input dir=out --allow-write out";

fn two_writes() -> Desk {
    let desk = desk_with(json!({
        "inputs": {"dir": {"type": "string"}},
        "steps": [
            {"id": "one", "action": "text.join", "args": {"parts": ["1"]}},
            {"id": "two", "action": "text.join", "args": {"parts": ["2"]}},
            {"id": "a", "action": "fs.write_text", "args": {"path": "{{ref:$inputs.dir}}/a", "text": "ref:one.text"}},
        ],
        "finally": [{"id": "b", "action": "fs.write_text", "args": {"path": "out/b", "text": "ref:two.text"}}],
    }));
    make_dir(&desk, "out");
    desk
}

#[test]
fn a_dry_run_shows_order_overlap_and_writes_and_changes_nothing() {
    let desk = two_writes();
    let shown = planhost(&desk, &format!("{RUN} --dry-run")).exits(0).stdout;
    let out = desk.path("out").canonicalize().unwrap();
    let expected = format!(
        r#"Stage 1: 2 steps may overlap
  one  pure   text.join
  two  pure   text.join
Stage 2
  a    write  fs.write_text
      path: "out/a"
      text: "{{{{ref:one.text}}}}"
Stage 3
  b    write  fs.write_text (finally)
      path: "out/b"
      text: "{{{{ref:two.text}}}}"
fs may write to {}
Nothing ran. Of 4 steps, 2 can write.
"#,
        out.display()
    );
    assert_eq!(shown, expected);

    let forecast = planhost(&desk, &format!("{RUN} --dry-run --json")).exits(0).json();
    let args = json!({"path": "out/a", "text": "{{ref:one.text}}"});
    let step = json!({"id": "a", "action": "fs.write_text", "effect": "write", "stage": 2, "marks": [], "args": args});
    assert_eq!(forecast["steps"][2], step);
    assert_eq!(entries(&desk, "out"), 0);
    assert!(!desk.state_dir().exists());
}

#[test]
fn a_dry_run_rejects_the_inputs_that_a_run_would() {
    planhost(&two_writes(), "run plan.json --dry-run").exits(3).says("error[invalid-input]");
}

#[test]
fn confirm_asks_before_each_write_and_no_other_call() {
    let desk = two_writes();
    let run = fed(&desk, &format!("{RUN} --confirm"), "what?\nY\nyes\n")
        .exits(0)
        .says("path: \"out/a\"")
        .says("text: \"1\"");
    assert_eq!(run.stderr.matches("is about to call").count(), 2);
    assert_eq!([desk.read("out/a"), desk.read("out/b")], ["1", "2"]);
}

#[test]
fn one_answer_can_allow_all() {
    let desk = two_writes();
    fed(&desk, &format!("{RUN} --confirm"), "a\n").exits(0);
    assert_eq!(entries(&desk, "out"), 2);
}

#[test]
fn anything_but_a_yes_refuses() {
    for answers in ["n\nn\n", "\n\n", ""] {
        let desk = two_writes();
        let report = fed(&desk, &format!("{RUN} --confirm --json"), answers).exits(1).json();
        assert_eq!([&report["error"]["step"], &report["error"]["code"]], ["a", "denied"]);
        assert_eq!(entries(&desk, "out"), 0);
    }
}

#[test]
fn a_log_line_waits_for_the_answer() {
    let desk = desk_with(json!([
        {"id": "w", "action": "fs.write_text", "args": {"path": "a", "text": ""}},
        {"id": "chatty", "action": "misbehaving.pure", "args": {"do": "sleep 100\nlog hello"}},
    ]));
    install(&desk, "misbehaving", "m.wasm");
    let mut run = command(&desk, "run plan.json --plugin m.wasm --allow-write . --confirm");
    let mut child =
        run.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stderr = BufReader::new(child.stderr.take().unwrap());
    assert!(stderr.by_ref().lines().any(|line| line.unwrap().contains("is about to call")));
    std::thread::sleep(Duration::from_millis(400));
    child.stdin.take().unwrap().write_all(b"y\n").unwrap();
    let rest = std::io::read_to_string(stderr).unwrap();
    assert!(child.wait().unwrap().success() && rest.contains("[a]ll: y\n"), "{rest}");
}

#[test]
fn confirm_shows_every_input_whole_and_harmless_with_the_short_ones_last() {
    let text = format!("{}\u{1b}[2J\u{9b}\u{202e} the end", "x".repeat(5000));
    let long_path = format!("{}target", "./".repeat(300));
    let desk = desk_with(json!([
        {"action": "fs.write_text", "args": {"path": "a", "text": text}},
        {"action": "fs.write_bytes", "args": {"path": long_path, "bytes": "AAEC"}},
    ]));
    let asked = fed(&desk, "run plan.json --allow-write . --confirm", "y\ny\n").exits(0);
    let asked = asked.says(&format!("{}{}", "x".repeat(5000), r#"\u001b[2J\u009b\u202e the end""#));
    let asked =
        asked.says("  path: \"a\"\nAllow it?").says(&long_path).says("in base64): \"AAEC\"");
    assert!(!asked.stderr.contains(['\u{1b}', '\u{9b}', '\u{202e}']));
}
