//! What a request is refused for: where it comes from, its size, and too many of its kind.

use std::io::{Read as _, Write as _};
use std::net::TcpStream;
use std::sync::mpsc;

use serde_json::json;

use super::server::{ACME, GLOBEX, OPERATOR, Server, gated, newest_run, text};
use crate::support::{Desk, eventually};

#[test]
fn host_and_origin_are_checked_for_tools_and_pages() {
    let desk = Desk::new();
    let server = Server::with_tenants(&desk, "hosts = ['plans.test']", &[]);
    let operator = format!("Bearer {OPERATOR}");
    let statuses = |headers: &[(&str, &str)]| {
        let page = [headers, &[("Authorization", operator.as_str())]].concat();
        let tools = server.rpc(ACME, "tools/list", json!({}), headers).response();
        [tools.status, server.request("GET", "/", &page, "").status]
    };
    for host in [server.address(), "localhost", "PLANS.test:443"] {
        assert_eq!(statuses(&[("Host", host)]), [200, 200], "{host}");
    }
    for host in ["other.test", "localhost.other.test", "other.test@localhost", ""] {
        assert_eq!(statuses(&[("Host", host)]), [403, 403], "{host}");
    }
    assert_eq!(statuses(&[("Origin", &server.url)]), [200, 200]);
    assert_eq!(statuses(&[("Host", "plans.test"), ("Origin", "https://plans.test")]), [200, 200]);
    for origin in
        ["https://other.test", "null", "http://127.0.0.1", "https://plans.test.other.test"]
    {
        assert_eq!(statuses(&[("Origin", origin)]), [403, 403], "{origin}");
    }
    assert_eq!(server.request("GET", "/healthz", &[("Host", "other.test")], "").body, "ok\n");
}

#[test]
fn a_body_past_the_limit_is_refused_whether_or_not_it_states_its_length() {
    let desk = Desk::new();
    let server = Server::with_tenants(&desk, "max_body_kb = 2", &[]);
    let long = format!("return 1 # {}", "x".repeat(2048));
    for response in [
        server.begin_call(ACME, "run_plan", json!({"plan": long})).response(),
        server.request("POST", "/sign-in", &[], &long),
    ] {
        assert!(response.status == 413 && response.body.contains("max_body_kb"), "{response:?}");
    }

    let mut connection = TcpStream::connect(server.address()).unwrap();
    let request = format!(
        "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {ACME}\r\n\
         Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n\
         Transfer-Encoding: chunked\r\n\r\n{:x}\r\n{long}\r\n0\r\n\r\n",
        long.len()
    );
    connection.write_all(request.as_bytes()).unwrap();
    let mut status = [0; 12];
    connection.read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
    assert_eq!(server.run(ACME, &long[..1024])["status"], "succeeded");
}

#[test]
fn sessions_are_bounded_for_each_tenant() {
    let desk = Desk::new();
    let server = Server::with_tenants(&desk, "max_sessions = 2", &[]);
    let [first, _] = [(); 2].map(|()| server.session(ACME, json!({})));
    let third = server.initialize(ACME, json!({}));
    assert!(third.status == 429 && third.body.contains("max_sessions"), "{third:?}");
    server.session(GLOBEX, json!({}));

    let bearer = format!("Bearer {ACME}");
    server.request(
        "DELETE",
        "/mcp",
        &[("Authorization", &bearer), ("Mcp-Session-Id", &first.id)],
        "",
    );
    server.session(ACME, json!({}));
}

#[test]
fn a_full_queue_refuses_its_tenants_runs_and_nothing_else() {
    let desk = Desk::new();
    let server = Server::with_tenants(&desk, "max_runs = 1\nmax_queued_runs = 1", &[]);
    let mut first = server.begin_call(ACME, "run_plan", json!({"plan": gated("a")}));
    eventually(|| desk.path("acme/a.began").exists());
    let run_id = newest_run(&desk)["run_id"].take();

    let (sender, results) = mpsc::channel();
    for _ in 0..2 {
        let mut call = server.begin_call(ACME, "run_plan", json!({"plan": "return 'queued'"}));
        let sender = sender.clone();
        std::thread::spawn(move || sender.send(call.result()));
    }
    let refused = results.recv().unwrap();
    assert!(text(&refused["content"][0]["text"]).contains("max_queued_runs"), "{refused}");
    assert_eq!(server.run(GLOBEX, "return 1")["status"], "succeeded");
    assert_eq!(server.call(ACME, "get_run", json!({"run_id": run_id}))["status"], "running");
    assert!(results.try_recv().is_err(), "the queued run did not wait");

    assert_eq!(server.call(ACME, "cancel_run", json!({"run_id": run_id}))["status"], "cancelled");
    assert!(!desk.path("acme/a.began").exists());
    assert_eq!(first.result()["structuredContent"]["status"], "cancelled");
    assert_eq!(results.recv().unwrap()["structuredContent"]["outputs"]["result"], "queued");
}

#[test]
fn one_tenant_cannot_take_all_calls_in_flight() {
    let desk = Desk::new();
    let flags = ["--concurrency", "4", "--timeout-ms", "3600000"];
    let server = Server::with_tenants(&desk, "", &flags);
    let wide = json!([{"action": "core.sleep", "for_each": vec![0; 8], "args": {"ms": 3_000_000}}]);
    let _sleeping = server.begin_call(ACME, "run_plan", json!({"plan": wide}));
    eventually(|| !desk.planhost(&["runs", "--json"]).stdout.is_empty());
    let run_id = newest_run(&desk)["run_id"].take();
    let begun = || {
        let shown = desk.planhost(&["show", text(&run_id), "--json"]).json();
        shown["calls"].as_array().unwrap().len()
    };
    eventually(|| begun() >= 2);
    assert_eq!(server.run(GLOBEX, "return math.add(a=1, b=2)")["outputs"]["result"], 3);
    assert_eq!(begun(), 2);
}
