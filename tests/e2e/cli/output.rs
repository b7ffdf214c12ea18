//! What reaches standard output and standard error.

use std::process::Stdio;

use serde_json::json;

use super::{command, desk_with, planhost};
use crate::support::{Desk, Finished};

pub const HOSTILE: &str = "a\x1b]0;title\x07\u{9b}2J\u{202e}\rb";

#[track_caller]
fn assert_harmless(run: &Finished) {
    let shown = [run.stdout.as_str(), &run.stderr].concat();
    assert!(!shown.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}', '\r']), "{shown:?}");
    assert!(shown.contains("202e"), "{shown:?}");
}

#[test]
fn a_single_text_output_reaches_a_pipe_exactly() {
    let desk = desk_with(json!([{"action": "core.echo", "args": {"value": HOSTILE}}]));
    assert_eq!(planhost(&desk, "run plan.json").exits(0).stdout, HOSTILE);
    let report = planhost(&desk, "run plan.json --json").exits(0);
    assert_harmless(&report);
    assert_eq!(report.json()["outputs"]["value"], HOSTILE);
}

#[test]
fn several_outputs_have_their_names() {
    let outputs = json!({"one": "a", "lines": "b\nc\n", "list": [1, null]});
    let desk = desk_with(
        json!({"steps": [{"action": "core.echo", "args": {"value": 1}}], "outputs": outputs}),
    );
    assert_eq!(
        planhost(&desk, "run plan.json").exits(0).stdout,
        "one: a\nlines:\n  b\n  c\nlist: [1,null]\n"
    );
}

#[cfg(unix)]
#[test]
fn text_from_plans_plugins_and_file_names_cannot_drive_the_terminal() {
    let write = json!({"action": "fs.write_text", "args": {"path": HOSTILE, "text": HOSTILE}});
    let echo = json!({"action": "core.echo", "args": {"value": HOSTILE}});
    let desk = desk_with(json!({"steps": [echo], "outputs": {HOSTILE: HOSTILE, "b": [HOSTILE]}}));
    desk.write(
        "fail.json",
        json!([{"action": "core.fail", "args": {"message": HOSTILE, "code": HOSTILE}}]).to_string(),
    );
    desk.write("write.json", json!([write]).to_string());
    desk.write(HOSTILE, json!([{"action": HOSTILE}]).to_string());
    desk.write(
        "tools.json",
        json!([{"name": HOSTILE, "inputSchema": {"type": "object"}}]).to_string(),
    );
    for line in [
        "run plan.json --step-outputs",
        "run fail.json",
        "run write.json --dry-run",
        "run write.json --confirm",
        "check plan.json --catalog tools.json",
        &format!("run {HOSTILE}"),
        &format!("check {HOSTILE}"),
        &format!("check {HOSTILE} --json"),
        &format!("run no-{HOSTILE}"),
        &format!("run plan.json {HOSTILE}"),
        &format!("list --plugin {HOSTILE}"),
        &format!("call {HOSTILE}"),
    ] {
        assert_harmless(&command(&desk, line).env_remove("NO_COLOR").output().unwrap().into());
    }
}

#[test]
fn a_closed_pipe_changes_no_exit_status() {
    let desk = desk_with(json!([{"action": "core.echo", "args": {"value": "text"}}]));
    for line in [
        "run plan.json",
        "run plan.json --json",
        "check plan.json",
        "list",
        "completions bash",
        "--help",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status = command(&desk, line)
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .status()
            .unwrap();
        assert_eq!(status.code(), Some(0), "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_result_that_cannot_be_written_is_an_error() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let run = command(&Desk::new(), "call core.echo value=text")
        .stdout(full)
        .stderr(Stdio::piped())
        .output();
    Finished::from(run.unwrap()).exits(2).says("cannot write to standard output");
}

#[test]
fn tracing_goes_to_standard_error_on_request() {
    let desk = Desk::new();
    let traced = |filter| {
        Finished::from(
            command(&desk, "call math.add a=1 b=2").env("PLANHOST_LOG", filter).output().unwrap(),
        )
    };
    assert_eq!(traced("planhost=trace").exits(0).says("math.add").stdout, "3\n");
    assert!(!traced("").exits(0).stderr.contains("math.add"));
    traced("planhost=loud").exits(2).says("PLANHOST_LOG");
}
