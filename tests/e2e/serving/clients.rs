//! The protocol's official Python and TypeScript clients, over HTTP.

use std::process::Command;

use serde_json::{Value, json};

use super::browser::approve_in_chromium;
use super::server::{ACME, OPERATOR, Server, text};
use crate::mcp::tracker::Tracker;
use crate::support::{Desk, Finished, checkout};

/// The first comment is approved before the kill, and the second after it.
const SCRIPT: &str = "
first = tracker.list_issues().value['items'][0]
name = human.ask(question='Who signs?').answer
tracker.comment(number=first['number'], body=f'Looking. {name}')
tracker.comment(number=first['number'], body=f'Done. {name}')
return {'title': first['title']}
";

/// Calls one tool in a session of its own, in which the user answers `Ada` to any question.
fn call(mut client: Command, server: &Server, tool: &str, arguments: Value) -> Value {
    client.env("TOKEN", ACME).args([&format!("{}/mcp", server.url), tool, &arguments.to_string()]);
    Finished::from(client.output().unwrap()).exits(0).json()
}

fn survives_a_kill(program: &str, file: &str, mode: &str) {
    let (desk, tracker) = (Desk::new(), Tracker::start());
    let client = || {
        let mut client = desk.program(program);
        client.arg(checkout(file)).env("MODE", mode);
        client
    };
    let mut server = Server::with_tenants(&desk, &tracker.config(), &["--confirm"]);
    let parked = call(client(), &server, "run_plan", json!({"plan": SCRIPT}));
    assert_eq!([&parked["status"], &parked["pending"][0]["kind"]], ["suspended", "approval"]);
    let run_id = text(&parked["run_id"]);
    assert_eq!(server.decide(&parked, "decision=approve").status, 200);
    server.await_status(ACME, run_id, "suspended");
    assert_eq!(tracker.comments(), ["Looking. Ada"]);

    server.kill();
    let server = Server::start(&desk, &["--confirm"]);
    let card = approve_in_chromium(&server.url, OPERATOR, run_id);
    assert!(card.contains("Done. Ada"), "{card}");
    server.await_status(ACME, run_id, "succeeded");

    let report = call(client(), &server, "get_run", json!({"run_id": run_id}));
    assert!(report["outputs"]["title"].is_string(), "{report}");
    assert_eq!(report["writes"], json!({"tracker.comment": 2}));
    assert_eq!(tracker.comments(), ["Looking. Ada", "Done. Ada"]);
    assert_eq!(tracker.requests("tools/call").len(), 3);
}

#[test]
#[ignore = "make test-all"]
fn a_run_of_the_python_client_survives_a_kill() {
    for mode in ["legacy", "auto"] {
        survives_a_kill("python3", "tests/e2e/mcp/http_client.py", mode);
    }
}

#[test]
#[ignore = "make test-all"]
fn a_run_of_the_typescript_client_survives_a_kill() {
    survives_a_kill("node", "tests/e2e/mcp/http_client.mjs", "legacy");
}
