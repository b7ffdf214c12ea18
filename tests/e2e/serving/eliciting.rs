//! Questions and approvals that are put to the client's user.

use std::io::{BufRead as _, BufReader, Write as _};
use std::process::Stdio;

use serde_json::{Value, json};

use super::server::{ACME, Server, text};
use crate::mcp::Client;
use crate::support::Desk;

const ASK_THEN_WRITE: &str =
    "name = human.ask(question='Name?').answer\nfs.write_text(path='/data/name', text=name)";

fn accept(content: Value) -> Value {
    json!({"action": "accept", "content": content})
}

#[test]
fn a_question_is_a_form_that_fits_its_schema() {
    let desk = Desk::new();
    let server = Server::with_tenants(&desk, "", &[]);
    let session = server.session(ACME, json!({"elicitation": {}}));
    let ask = |schema: Value, result: Value| {
        let step = json!({"action": "human.ask", "args": {"question": "Which\u{202e}?", "schema": schema}});
        let mut call = session.begin_run(json!([step]));
        let mut request = call.message();
        assert_eq!(request["params"]["message"], "Which\\u202e?");
        assert_eq!(
            session.send(json!({"id": request["id"], "result": result})).response().status,
            202
        );
        (
            request["params"]["requestedSchema"]["properties"].take(),
            call.result()["structuredContent"].take(),
        )
    };
    let flat = json!({"type": "object", "properties": {"n": {"type": "integer"}}});
    let list = json!({"type": "array", "items": {"type": "integer"}});
    for (schema, field, kind, content, answer) in [
        (json!({"type": "boolean"}), "answer", "boolean", json!({"answer": true}), json!(true)),
        (flat, "n", "integer", json!({"n": 2}), json!({"n": 2})),
        (list, "answer", "string", json!({"answer": "[1, 2]"}), json!([1, 2])),
    ] {
        let (fields, report) = ask(schema, accept(content));
        assert_eq!((&fields[field]["type"], &report["outputs"]["answer"]), (&json!(kind), &answer));
    }
    for (result, status) in [
        (accept(json!({"answer": "many"})), "suspended"),
        (json!({"action": "cancel"}), "suspended"),
        (json!({"action": "decline"}), "failed"),
    ] {
        assert_eq!(ask(json!({"type": "integer"}), result).1["status"], status);
    }
}

#[test]
fn over_http_a_client_is_asked_questions_and_can_approve_nothing() {
    let desk = Desk::new();
    let server = Server::with_tenants(&desk, "", &["--confirm"]);
    let mut call = json!({
        "name": "run_plan", "arguments": {"plan": ASK_THEN_WRITE},
        "_meta": {"io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}}},
    });
    let asked = server.rpc(ACME, "tools/call", call.clone(), &[]).result();
    let (id, request) = asked["inputRequests"].as_object().unwrap().iter().next().unwrap();
    assert_eq!(request["params"]["message"], "Name?");

    call["requestState"] = asked["requestState"].clone();
    call["inputResponses"] = json!({id: accept(json!({"answer": "Ada"}))});
    let waiting =
        server.rpc(ACME, "tools/call", call.clone(), &[]).result()["structuredContent"].take();
    assert_eq!(waiting["pending"][0]["kind"], "approval");

    call["inputResponses"] = json!({text(&waiting["pending"][0]["id"]): accept(json!({}))});
    let again = server.rpc(ACME, "tools/call", call, &[]).result()["structuredContent"].take();
    assert_eq!(again["pending"], waiting["pending"]);

    let session = server.session(ACME, json!({"elicitation": {}}));
    let unasked = session.begin_run("fs.write_text(path='/data/name', text='')").result();
    assert_eq!(unasked["structuredContent"]["status"], "suspended");
    assert!(!desk.path("acme/name").exists());

    assert_eq!(server.decide(&waiting, "decision=approve").status, 200);
    server.await_status(ACME, text(&waiting["run_id"]), "succeeded");
    assert_eq!(desk.read("acme/name"), "Ada");
}

#[test]
fn over_stdio_the_user_approves_exactly_what_is_shown() {
    for (flags, action, status) in [
        (&["--agent"][..], "accept", "succeeded"),
        (&[][..], "accept", "succeeded"),
        (&[][..], "decline", "failed"),
    ] {
        let desk = Desk::new();
        let mut serve = desk.command(&["serve", "--confirm", "--allow-write", ".::/data"]);
        let mut server =
            serve.args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
        let mut exchange = |mut message: Value| -> Value {
            message["jsonrpc"] = "2.0".into();
            writeln!(server.stdin.as_ref().unwrap(), "{message}").unwrap();
            serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap()
        };
        exchange(json!({"id": 1, "method": "initialize", "params": {
            "protocolVersion": "2025-06-18", "capabilities": {"elicitation": {}},
            "clientInfo": {"name": "test", "version": "1"},
        }}));
        let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        writeln!(server.stdin.as_ref().unwrap(), "{ready}").unwrap();
        let call = json!({"name": "run_plan", "arguments": {"plan": ASK_THEN_WRITE}});
        let question = exchange(json!({"id": 2, "method": "tools/call", "params": call}));
        let approval =
            exchange(json!({"id": question["id"], "result": accept(json!({"answer": "Ada"}))}));
        let shown = text(&approval["params"]["message"]);
        assert!(shown.contains("fs.write_text") && shown.contains(r#""text": "Ada""#), "{shown}");
        assert!(!desk.path("name").exists());

        let ended = exchange(json!({"id": approval["id"], "result": {"action": action}}));
        assert_eq!(ended["result"]["structuredContent"]["status"], status);
        assert_eq!(desk.path("name").exists(), action == "accept");
        assert!(server.wait().unwrap().success());
    }
}

#[test]
fn a_client_that_cannot_ask_gets_a_suspended_run_which_its_model_cannot_approve() {
    let desk = Desk::new();
    let mut client = Client::start(&desk, &["--agent", "--confirm", "--allow-write", ".::/data"]);
    let asked = client.call("run_plan", json!({"plan": ASK_THEN_WRITE}));
    assert_eq!(asked["isError"], false);
    let mut answer = |report: &Value, answer: Value| {
        let answers = json!({text(&report["pending"][0]["id"]): answer});
        client.call("resume_run", json!({"run_id": report["run_id"], "answers": answers}))
    };
    let waiting = answer(&asked["structuredContent"], json!("Ada"))["structuredContent"].take();
    assert_eq!(answer(&waiting, json!(true))["isError"], true);
    assert_eq!(client.leave(), Some(0));

    let (run_id, id) = (text(&waiting["run_id"]), text(&waiting["pending"][0]["id"]));
    desk.planhost(&["resume", run_id, "--approve", id]).exits(0);
    assert_eq!(desk.read("name"), "Ada");
}
