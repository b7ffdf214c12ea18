//! `[mcp.NAME]`: another server's tools as actions.

use std::process::Stdio;

use serde_json::{Value, json};

use super::client::Client;
use crate::support::{Desk, Finished, eventually};

/// A desk whose config names the moody server, with these further keys.
fn desk_with(keys: &str) -> Desk {
    let desk = Desk::new();
    desk.write("conf/moody.sh", include_str!("moody.sh"));
    desk.write("conf/c.toml", format!("[mcp.moody]\ncommand = ['sh', 'moody.sh']\n{keys}"));
    desk
}

fn planhost(desk: &Desk, args: &[&str]) -> Finished {
    let mut command = desk.command(args);
    command.args(["--config", "conf/c.toml"]).env("LISTED", "yes").env("UNLISTED", "secret");
    command.output().unwrap().into()
}

fn call(desk: &Desk, tool: &str) -> Finished {
    planhost(desk, &["call", tool, "--json"])
}

/// Whether every server that was started, and the process that each started, has ended.
fn all_are_gone(desk: &Desk) -> bool {
    let is_gone = |pid| {
        std::fs::read_to_string(format!("/proc/{pid}/stat"))
            .map_or(true, |stat| stat.contains(") Z"))
    };
    desk.read("conf/pids").split_whitespace().all(is_gone)
}

#[test]
fn tools_of_all_pages_are_listed_as_unsandboxed_writes() {
    let desk = desk_with("effects = { count = 'read' }");
    let listing = planhost(&desk, &["list", "moody"]).exits(0).says("`moody.unusable` is left out");
    assert_eq!(listing.stdout.matches("(not sandboxed)").count(), 7, "{listing:?}");
    for line in
        ["moody.count  read", "moody.env  write", "out count (integer)", "out text (string)"]
    {
        assert!(listing.stdout.contains(line), "no {line:?} in {}", listing.stdout);
    }
    eventually(|| all_are_gone(&desk));
}

#[test]
fn a_tools_output_is_checked_and_reaches_a_plugin() {
    let desk = desk_with("");
    let plan = |output: &str| {
        json!([
            {"id": "c", "action": "moody.count"},
            {"action": "math.add", "args": {"a": format!("ref:c.{output}"), "b": 1}},
        ])
    };
    desk.write("plan.json", plan("count").to_string());
    assert_eq!(
        planhost(&desk, &["run", "plan.json", "--json"]).exits(0).json()["outputs"]["result"],
        4
    );
    desk.write("plan.json", plan("total").to_string());
    planhost(&desk, &["run", "plan.json"]).exits(3).says("unknown-output");
    assert_eq!(call(&desk, "moody.miscount").exits(1).json()["error"]["code"], "invalid-output");
}

#[test]
fn a_server_gets_only_the_environment_that_is_listed() {
    for (keys, seen) in [
        ("", "||home"),
        ("env = ['LISTED']", "yes||home"),
        ("env = { LISTED = 'oh ${LISTED}!' }", "oh yes!||home"),
    ] {
        let outputs = call(&desk_with(keys), "moody.env").exits(0).json()["outputs"].take();
        assert_eq!(outputs, json!({"text": seen, "content": [{"type": "text", "text": seen}]}));
    }
}

#[test]
fn a_server_of_the_stateless_protocol_works_too() {
    let desk = desk_with("");
    desk.write("conf/c.toml", "[mcp.moody]\ncommand = ['sh', 'moody.sh', 'stateless']");
    assert_eq!(call(&desk, "moody.count").exits(0).json()["outputs"], json!({"count": 3}));
}

#[test]
fn a_server_that_misbehaves_fails_the_step_and_serves_the_next() {
    let desk = desk_with("timeout_ms = 5000");
    let mut client = Client::start(&desk, &["--config", "conf/c.toml"]);
    let mut run = |action: &str| -> Value {
        client.call("run_plan", json!({"plan": [{"action": action}]}))["structuredContent"].take()
    };
    for (tool, code, cause) in [
        ("moody.fail", "tool-error", "no such thing"),
        (
            "moody.noise",
            "server-failed",
            r#"`moody` sent an unreadable answer: {"jsonrpc":"2.0","result":{"cut"#,
        ),
        ("moody.die", "server-failed", "ended (exit status: 7), last saying: out of luck"),
        ("moody.hang", "timeout", "raise `timeout_ms`"),
    ] {
        let error = run(tool)["error"].take();
        assert!(
            error["code"] == code && error["message"].as_str().unwrap().contains(cause),
            "{error}"
        );
        assert_eq!(run("moody.count")["outputs"]["count"], 3, "after {tool}");
    }
    assert_eq!(desk.read("conf/pids").lines().count(), 3, "only a dead or hung server is replaced");
    assert_eq!(client.leave(), Some(0));
    eventually(|| all_are_gone(&desk));
}

#[test]
fn no_server_outlives_a_host_that_is_killed() {
    let desk = desk_with("");
    let mut command = desk.command(&["call", "moody.hang", "--config", "conf/c.toml"]);
    let mut host = command.stderr(Stdio::null()).spawn().unwrap();
    eventually(|| desk.path("conf/hanging").exists());
    assert!(!all_are_gone(&desk));
    host.kill().unwrap();
    host.wait().unwrap();
    eventually(|| all_are_gone(&desk));
}

#[test]
fn a_server_that_cannot_start_is_named_with_the_cause() {
    let moody = "command = ['sh', 'moody.sh']";
    for (table, cause) in [
        ("command = []".to_owned(), "must name a program"),
        ("command = ['no-such-program']".to_owned(), "[mcp.moody]: cannot start `no-such-program`"),
        ("command = ['sh', '-c', 'echo no key >&2; exit 1']".to_owned(), "last saying: no key"),
        ("command = ['yes', 'chatter']\ntimeout_ms = 1".to_owned(), "standard output: chatter"),
        (format!("{moody}\neffects = {{ cont = 'read' }}"), "`effects` names `cont`"),
        (format!("{moody}\nenv = {{ KEY = '${{UNSET_KEY}}' }}"), "variable UNSET_KEY is not set"),
    ] {
        let desk = desk_with("");
        desk.write("conf/c.toml", format!("[mcp.moody]\n{table}"));
        planhost(&desk, &["list"]).exits(2).says(cause);
    }
}
