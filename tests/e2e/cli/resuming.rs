//! What `resume` and `recover` take from the config file, and what they tell.

use std::io::{BufRead as _, BufReader, Write as _};
use std::net::TcpListener;
use std::process::Stdio;

use serde_json::json;

use super::{command, desk_with, fed, planhost};
use crate::support::{Desk, eventually};

/// Runs `plan.json` up to its first write, and kills it there.
fn kill_at_first_write(desk: &Desk) {
    let mut run = command(desk, "run plan.json --config c.toml --confirm");
    let mut child = run.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("is about to call")));
    eventually(|| !planhost(desk, "runs --json").stdout.is_empty());
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn resume_needs_the_config_for_a_header_that_is_written_out() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    let desk =
        desk_with(json!([{"action": "http.request", "args": {"method": "POST", "url": origin}}]));
    desk.write(
        "c.toml",
        format!("plugins.http.http = [{{ origin = '{origin}', headers = {{ X-Team = 'blue' }} }}]"),
    );
    kill_at_first_write(&desk);
    fed(&desk, "resume last", "y\n").exits(2).says("X-Team");

    let server = std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        stream.write_all(b"HTTP/1.1 204 No Content\r\n\r\n").unwrap();
        head
    });
    fed(&desk, "resume last --config c.toml", "y\n").exits(0);
    assert!(server.join().unwrap().contains(&"x-team: blue".to_owned()));
}

#[test]
fn recover_says_which_finally_steps_stay_pending() {
    let desk = desk_with(json!([{"id": "job", "action": "task"}]));
    let task = json!({
        "steps": [{"action": "gate.wait"}],
        "finally": [{"id": "release", "action": "gate.wait"}],
    });
    desk.write("task.json", task.to_string()).write("gate.sh", include_str!("gate.sh"));
    desk.write("c.toml", "tasks.task = 'task.json'\nmcp.gate.command = ['sh', 'gate.sh']");
    let mut run = command(&desk, "run plan.json --config c.toml");
    let mut child = run.stderr(Stdio::null()).spawn().unwrap();
    eventually(|| desk.path("waiting").exists());
    child.kill().unwrap();
    child.wait().unwrap();

    desk.write("open", "").write("broken.toml", "mcp.gate.command = ['sh', '-c', 'exit 1']");
    let partly =
        planhost(&desk, "recover --config broken.toml").exits(4).says("without the config file");
    partly.says("failed job/release").says("`finally` steps still pending");
    planhost(&desk, "recover --config c.toml").exits(0).says("Recovered run");
}
