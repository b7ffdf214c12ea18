//! Signals as supervisors and closed terminals send them: repeated, and to the whole process group.

use std::io::{BufRead as _, BufReader};
use std::os::unix::process::CommandExt as _;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::json;

use super::{desk_with, entries, make_dir, planhost};
use crate::support::{Desk, Finished, eventually};

const FLAGS: &str = "--config etc/c.toml --allow-write out --timeout-ms 600000";

/// The plan holds a temporary folder and sleeps. Its `finally` waits for an MCP tool, then appends to `out/bye`.
fn gated_desk() -> Desk {
    let desk = desk_with(json!({
        "steps": [
            {"action": "fs.temp_dir", "args": {"parent": "out/scratch"}},
            {"id": "mark", "action": "fs.write_text", "args": {"path": "out/started", "text": ""}},
            {"action": "core.sleep", "args": {"ms": 500_000}, "after": ["mark"]},
        ],
        "finally": [
            {"action": "gate.wait"},
            {"action": "fs.append_text", "args": {"path": "out/bye", "text": "bye"}},
        ],
    }));
    make_dir(&desk, "out/scratch");
    desk.write("etc/gate.sh", include_str!("gate.sh"));
    desk.write("etc/c.toml", "mcp.gate.command = ['sh', 'gate.sh']");
    desk
}

/// Starts a command in a process group of its own. The test runner may itself be ignoring SIGHUP.
fn start(desk: &Desk, line: &str) -> Child {
    let mut env = desk.program("env");
    env.arg("--default-signal=HUP").args(line.split(' ')).args(FLAGS.split(' ')).process_group(0);
    env.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn wait_for(desk: &Desk, path: &str, child: &mut Child) {
    eventually(|| desk.path(path).exists() || child.try_wait().unwrap().is_some());
    std::fs::remove_file(desk.path(path)).expect("the command has ended too early");
}

fn send(signal: Signal, child: &Child) {
    kill_process_group(Pid::from_child(child), signal).unwrap();
}

/// Sends a first Ctrl-C, and waits for the answer to it.
fn press_ctrl_c(child: &mut Child) {
    send(Signal::INT, child);
    let mut said = String::new();
    let mut stderr = BufReader::new(child.stderr.as_mut().unwrap());
    while !said.contains("Press Ctrl-C again") {
        assert_ne!(stderr.read_line(&mut said).unwrap(), 0, "it has ended, saying: {said}");
    }
}

fn open_gate_and_finish(desk: &Desk, child: Child) -> Finished {
    desk.write("etc/open", "");
    Finished::from(child.wait_with_output().unwrap()).exits(130)
}

#[track_caller]
fn assert_cleaned_up(desk: &Desk) {
    assert_eq!((desk.read("out/bye").as_str(), entries(desk, "out/scratch")), ("bye", 0));
}

#[test]
fn repeated_signals_to_the_group_leave_the_cleanup_and_its_server_alone() {
    for signal in [Signal::TERM, Signal::HUP] {
        let desk = gated_desk();
        let mut child = start(&desk, "planhost run plan.json");
        wait_for(&desk, "out/started", &mut child);
        send(signal, &child);
        wait_for(&desk, "etc/waiting", &mut child);
        send(signal, &child);
        press_ctrl_c(&mut child);
        send(signal, &child);
        open_gate_and_finish(&desk, child);
        assert_cleaned_up(&desk);
        assert_eq!(desk.read("etc/starts"), "started\n");
    }
}

#[test]
fn serve_cleans_up_through_repeated_signals() {
    for signal in [Signal::TERM, Signal::HUP] {
        let desk = gated_desk();
        let mut serve = desk.program("env");
        serve.args(["--default-signal=HUP", "planhost", "serve"]).args(FLAGS.split(' '));
        let mut client = crate::mcp::Client::of(serve.process_group(0));
        client.send(
            "tools/call",
            json!({"name": "run_plan", "arguments": {"plan": desk.read("plan.json")}}),
        );
        wait_for(&desk, "out/started", &mut client.server);
        send(signal, &client.server);
        wait_for(&desk, "etc/waiting", &mut client.server);
        send(signal, &client.server);
        desk.write("etc/open", "");
        assert_eq!(client.leave(), Some(130));
        assert_cleaned_up(&desk);
    }
}

#[test]
fn under_nohup_a_hangup_changes_nothing() {
    let desk = gated_desk();
    let mut child = start(&desk, "nohup planhost call gate.wait --json");
    wait_for(&desk, "etc/waiting", &mut child);
    send(Signal::HUP, &child);
    desk.write("etc/open", "");
    assert_eq!(
        Finished::from(child.wait_with_output().unwrap()).exits(0).json()["status"],
        "succeeded"
    );
}

#[test]
fn a_terminal_that_closes_cancels_the_run_and_does_not_stop_its_cleanup() {
    let desk = gated_desk();
    desk.write("etc/open", "");
    let line = format!("exec env --default-signal=HUP planhost run plan.json {FLAGS}");
    let mut script = desk.program("script");
    script.args(["-qec", &line, "screen"]).env("TERM", "xterm").env("SHELL", "/bin/sh");
    let mut terminal = script.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    wait_for(&desk, "out/started", &mut terminal);
    terminal.kill().unwrap();
    terminal.wait().unwrap();

    let run = || planhost(&desk, "runs --json").json();
    eventually(|| !run()["duration_us"].is_null() || run()["needs_recovery"] == true);
    assert_eq!((&run()["status"], &run()["needs_recovery"]), (&json!("cancelled"), &json!(false)));
    assert_cleaned_up(&desk);
}

#[test]
fn a_signal_lets_recover_finish_its_run_and_take_up_no_other() {
    for signal in [Signal::INT, Signal::TERM] {
        let desk = gated_desk();
        for _ in 0..2 {
            let mut child = start(&desk, "planhost run plan.json");
            wait_for(&desk, "out/started", &mut child);
            child.kill().unwrap();
            child.wait().unwrap();
        }
        let mut child = start(&desk, "planhost recover");
        wait_for(&desk, "etc/waiting", &mut child);
        if signal == Signal::TERM {
            send(signal, &child);
        }
        press_ctrl_c(&mut child);
        open_gate_and_finish(&desk, child).says("1 more run");
        assert_eq!((desk.read("out/bye").as_str(), entries(&desk, "out/scratch")), ("bye", 1));

        planhost(&desk, &format!("recover {FLAGS}")).exits(0);
        assert_eq!((desk.read("out/bye").as_str(), entries(&desk, "out/scratch")), ("byebye", 0));
    }
}
