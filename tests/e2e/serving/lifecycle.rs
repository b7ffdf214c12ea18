//! Runs outlast their connections and the server: dropping, draining, dying and starting again.

use std::io::{Read as _, Write as _};
use std::net::TcpListener;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::server::{self, ACME, Server, gated, newest_run, text};
use crate::support::{Desk, eventually};

const WRITE_THEN_ASK: &str = "fs.write_text(path='/data/draft', text='', undo_on_failure=True)\n\
    return human.ask(question='Title?').answer";

fn terminate(server: &Server) {
    kill_process(Pid::from_child(&server.process), Signal::TERM).unwrap();
}

#[test]
fn a_run_goes_on_when_its_connection_or_its_session_ends() {
    let desk = Desk::new();
    let server = Server::with_tenants(&desk, "", &[]);
    let call = json!({"name": "run_plan", "arguments": {"plan": gated("a")}, "_meta": {"progressToken": 1}});
    let mut stateless = server.rpc(ACME, "tools/call", call, &[]);
    let told = stateless.message()["params"]["message"].take();
    drop(stateless);

    let session = server.session(ACME, json!({}));
    let in_session = session.begin_run(gated("b"));
    eventually(|| desk.path("acme/b.began").exists());
    drop(in_session);
    let bearer = format!("Bearer {ACME}");
    server.request(
        "DELETE",
        "/mcp",
        &[("Authorization", &bearer), ("Mcp-Session-Id", &session.id)],
        "",
    );

    desk.write("acme/a.go", "").write("acme/b.go", "");
    server.await_status(ACME, text(&told).strip_prefix("run ").unwrap(), "succeeded");
    server.await_status(ACME, text(&newest_run(&desk)["run_id"]), "succeeded");
    assert_eq!([desk.read("acme/a.done"), desk.read("acme/b.done")], ["once", "once"]);
}

#[test]
fn a_cancelled_request_or_suspended_run_is_undone() {
    let desk = Desk::new();
    let server = Server::with_tenants(&desk, "", &[]);
    let session = server.session(ACME, json!({}));
    let _running = session.begin_run(gated("a"));
    eventually(|| desk.path("acme/a.began").exists());
    session
        .send(json!({"method": "notifications/cancelled", "params": {"requestId": 1}}))
        .response();
    server.await_status(ACME, text(&newest_run(&desk)["run_id"]), "cancelled");

    let run = json!({"run_id": server.run(ACME, WRITE_THEN_ASK)["run_id"]});
    assert!(desk.path("acme/draft").exists());
    assert_eq!(server.call(ACME, "cancel_run", run.clone())["status"], "cancelled");
    assert!(server.refusal(ACME, "cancel_run", run).contains("nothing to cancel"));
    assert_eq!(std::fs::read_dir(desk.path("acme")).unwrap().count(), 0);
}

#[test]
fn sigterm_lets_runs_finish_and_takes_no_more() {
    let desk = Desk::new();
    let mut server = Server::with_tenants(&desk, "drain_ms = 3_600_000", &[]);
    let session = server.session(ACME, json!({}));
    let bearer = format!("Bearer {ACME}");
    let listen = [
        ("Authorization", &*bearer),
        ("Mcp-Session-Id", session.id.as_str()),
        ("Accept", "text/event-stream"),
    ];
    let _listening = server.send("GET", "/mcp", &listen, "");
    let mut running = session.begin_run(gated("a"));
    eventually(|| desk.path("acme/a.began").exists());

    terminate(&server);
    eventually(|| server.request("GET", "/healthz", &[], "").status == 503);
    assert!(
        server.refusal(ACME, "run_plan", json!({"plan": "return 1"})).contains("shutting down")
    );
    desk.write("acme/a.go", "");
    assert_eq!(running.result()["structuredContent"]["status"], "succeeded");
    assert_eq!(server.process.wait().unwrap().code(), Some(0));
}

#[test]
fn a_run_that_outlasts_the_drain_is_undone_and_a_suspended_one_stays() {
    let desk = Desk::new();
    let mut server = Server::with_tenants(&desk, "drain_ms = 1", &[]);
    let mut asking = server.session(ACME, json!({"elicitation": {}})).begin_run(WRITE_THEN_ASK);
    assert_eq!(asking.message()["method"], "elicitation/create");
    let mut running = server.begin_call(ACME, "run_plan", json!({"plan": gated("a")}));
    eventually(|| desk.path("acme/a.began").exists());

    terminate(&server);
    assert_eq!(running.result()["structuredContent"]["status"], "cancelled");
    assert_eq!(asking.result()["structuredContent"]["status"], "suspended");
    assert_eq!(server.process.wait().unwrap().code(), Some(0));
    assert!(desk.path("acme/draft").exists() && !desk.path("acme/a.began").exists());
}

#[test]
fn after_a_kill_dead_runs_are_undone_and_suspended_ones_go_on() {
    let desk = Desk::new();
    let mut server = Server::with_tenants(&desk, "", &[]);
    let parked = server.run(ACME, WRITE_THEN_ASK);
    let _running = server.begin_call(ACME, "run_plan", json!({"plan": gated("a")}));
    eventually(|| desk.path("acme/a.began").exists());
    let dead = newest_run(&desk)["run_id"].take();
    server.kill();

    let server = Server::start(&desk, &[]);
    assert!(server.stderr().contains(&format!("Recovered run {}", text(&dead))));
    assert!(desk.path("acme/draft").exists() && !desk.path("acme/a.began").exists());
    server.await_status(ACME, text(&dead), "cancelled");
    let answers = json!({text(&parked["pending"][0]["id"]): "Dune"});
    let report =
        server.call(ACME, "resume_run", json!({"run_id": parked["run_id"], "answers": answers}));
    assert_eq!(report["outputs"], json!({"result": "Dune"}));
    assert_eq!(report["writes"], json!({"fs.write_text": 1}));
}

#[test]
fn a_pause_that_lasts_too_long_is_ended() {
    let desk = Desk::new();
    let server = Server::with_tenants(&desk, "[limits]\npause_timeout_ms = 1", &[]);
    let parked = server.run(ACME, WRITE_THEN_ASK);
    assert_eq!(parked["status"], "suspended");
    eventually(|| !desk.path("acme/draft").exists());
    server.await_status(ACME, text(&parked["run_id"]), "cancelled");
}

#[test]
fn a_run_continues_the_trace_that_a_header_or_the_request_names() {
    let desk = Desk::new();
    let collector = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut serve = server::command(&desk, "127.0.0.1:0");
    serve.env("OTEL_EXPORTER_OTLP_ENDPOINT", format!("http://{}", collector.local_addr().unwrap()));
    let server = Server::of(&desk, serve.env("OTEL_BSP_SCHEDULE_DELAY", "3600000"));
    // A trace's id is sent as 16 bytes, which these two spell out.
    let traces = ["given-in-headers", "given-in-request"];
    let [header, meta] =
        traces.map(|trace| format!("00-{}-00f067aa0ba902b7-01", hex::encode(trace)));
    let mut call = json!({"name": "run_plan", "arguments": {"plan": "return 1"}});
    server.rpc("", "tools/call", call.clone(), &[("traceparent", &header)]).result();
    call["_meta"] = json!({"traceparent": meta});
    server.rpc("", "tools/call", call, &[]).result();

    terminate(&server);
    let (mut export, mut sent) = (collector.accept().unwrap().0, String::new());
    while !traces.iter().all(|trace| sent.contains(trace)) {
        let mut piece = [0; 1 << 16];
        let length = export.read(&mut piece).unwrap();
        assert!(length > 0, "{sent}");
        sent += &String::from_utf8_lossy(&piece[..length]);
    }
    export.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n").unwrap();
}
