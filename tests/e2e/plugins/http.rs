//! The plugin `http`, against real servers.

use serde_json::{Value, json};

use super::server::{Server, reply};
use crate::support::{Desk, Finished};

/// `日本` in Shift_JIS, compressed with gzip.
const PACKED: &[u8] =
    b"\x1f\x8b\x08\0\0\0\0\0\x02\x03\x9b\xfc\x6b\x5a\x35\0\x78\xe2\x2e\xd6\x04\0\0\0";
/// The same, as JSON shows bytes.
const PACKED_BASE64: &str = "H4sIAAAAAAACA5v8a1o1AHjiLtYEAAAA";

/// Runs one step that may be tried three times, with only `servers` granted.
fn run(action: &str, args: Value, servers: &[&Server]) -> Finished {
    let retry = json!({"attempts": 3, "initial_ms": 1});
    let desk = Desk::new();
    desk.write("plan.json", json!([{"action": action, "args": args, "retry": retry}]).to_string());
    let mut command = vec!["run", "plan.json", "--json", "--memory-mb", "16"];
    command.extend(servers.iter().flat_map(|server| ["--allow-http", server.origin.as_str()]));
    desk.planhost(&command)
}

fn outputs(action: &str, args: Value, server: &Server) -> Value {
    run(action, args, &[server]).exits(0).json()["outputs"].take()
}

fn error(action: &str, args: Value, server: &Server) -> Value {
    run(action, args, &[server]).exits(1).json()["error"].take()
}

#[test]
fn credentials_do_not_follow_a_redirect_to_another_origin() {
    let far = Server::start(|_| reply("200 OK", b""));
    let redirect = reply(&format!("302 Found\r\nlocation: {}/", far.origin), b"");
    let near = Server::start(move |_| redirect.clone());
    let headers = json!({"Authorization": "secret", "Accept": "text/csv"});
    run("http.get", json!({"url": near.origin, "headers": headers}), &[&near, &far]).exits(0);
    assert!(near.heads()[0].contains("secret"));
    let forwarded = &far.heads()[0];
    assert!(forwarded.contains("text/csv") && !forwarded.contains("secret"), "{forwarded}");
}

#[test]
fn a_body_is_unpacked_and_decoded_unless_the_caller_wants_it_as_sent() {
    let head =
        "200 OK\r\ncontent-encoding: gzip\r\ncontent-type: text/plain; charset=\"Shift_JIS\"";
    let server = Server::start(|_| reply(head, PACKED));
    let url = &server.origin;
    let unpacked = outputs("http.get", json!({"url": url}), &server);
    assert_eq!(
        (&unpacked["body"], unpacked["headers"].get("content-encoding")),
        (&json!("日本"), None)
    );
    let posted = outputs("http.request", json!({"method": "POST", "url": url}), &server);
    assert_eq!((&posted["body"], &posted["bytes"]), (&json!("日本"), &Value::Null));

    assert_eq!(outputs("http.download", json!({"url": url}), &server)["bytes"], PACKED_BASE64);
    let asked = json!({"method": "GET", "url": url, "headers": {"Accept-Encoding": "gzip"}});
    assert_eq!(outputs("http.request", asked, &server)["bytes"], PACKED_BASE64);
}

#[test]
fn unpacking_stays_within_the_memory_limit() {
    // A gzip member of 32,768 zeros.
    let member = b"\x1f\x8b\x08\0\0\0\0\0\x02\x03\xed\xc1\x01\x01\0\0\0\x80\x90\xfe\xaf\xee\x08\x0a\0\0\0\0\0\0\0\0\0\0\
        \0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x18\xa6\xfc\x1f\x01\0\x80\0\0";
    let server = Server::start(|_| reply("200 OK\r\ncontent-encoding: gzip", &member.repeat(2000)));
    assert_eq!(error("http.get", json!({"url": server.origin}), &server)["code"], "out-of-memory");
}

#[test]
fn an_answer_that_is_not_text_comes_whole_as_bytes() {
    let server = Server::start(|_| reply("201 Created", b"\x89PNG"));
    let answer = outputs("http.request", json!({"method": "POST", "url": server.origin}), &server);
    assert_eq!((&answer["bytes"], &answer["body"]), (&json!("iVBORw=="), &Value::Null));
}

#[test]
fn a_query_is_encoded_for_every_action() {
    let server = Server::start(|_| reply("200 OK", b""));
    let url = format!("{}/find?page=2#top", server.origin);
    let query = json!({"q": "a&b #é+", "tag": [1, true], "absent": null});
    outputs("http.get", json!({"url": url, "query": query}), &server);
    outputs("http.download", json!({"url": url, "query": query}), &server);
    outputs("http.request", json!({"method": "GET", "url": url, "query": query}), &server);
    let heads = server.heads();
    let lines: Vec<_> = heads.iter().filter_map(|head| head.lines().next()).collect();
    assert_eq!(lines, ["GET /find?page=2&q=a%26b%20%23%C3%A9%2B&tag=1&tag=true HTTP/1.1"; 3]);
}

#[test]
fn a_request_that_may_have_arrived_is_repeated_only_if_that_is_safe() {
    let requests = [
        ("POST", json!({}), 1),
        ("PATCH", json!({}), 1),
        ("POST", json!({"Idempotency-Key": "k1"}), 3),
        ("PUT", json!({}), 3),
    ];
    for answer in [Vec::new(), reply("504 Gateway Timeout", b"")] {
        for (method, headers, deliveries) in &requests {
            let answer = answer.clone();
            let server = Server::start(move |_| answer.clone());
            let args =
                json!({"method": method, "url": server.origin, "headers": headers, "body": "x"});
            let error = error("http.request", args, &server);
            assert_eq!(server.heads().len(), *deliveries, "{method} {headers}: {error}");
        }
    }
}

#[test]
fn a_post_that_is_answered_303_has_succeeded_whatever_follows() {
    let ungranted = Server::start(|_| reply("200 OK", b""));
    for location in ["/lost", "/broken", "/loop", &ungranted.origin] {
        let see_other = reply(&format!("303 See Other\r\nlocation: {location}"), b"");
        let server = Server::start(move |head| match head.split(' ').nth(1) {
            Some("/lost") => Vec::new(),
            Some("/broken") => reply("500 Oops", b""),
            _ => see_other.clone(),
        });
        let answer =
            outputs("http.request", json!({"method": "POST", "url": server.origin}), &server);
        assert_eq!(
            (&answer["status"], &answer["headers"]["location"]),
            (&json!(303), &json!(location))
        );
        assert_eq!(server.heads().iter().filter(|head| head.starts_with("POST")).count(), 1);
    }
    assert!(ungranted.heads().is_empty());
}

#[test]
fn a_post_is_not_sent_again_when_the_get_after_its_302_fails() {
    let server = Server::start(|head| match head.starts_with("POST") {
        true => reply("302 Found\r\nlocation: /result", b""),
        false => reply("503 Busy", b""),
    });
    let error = error("http.request", json!({"method": "POST", "url": server.origin}), &server);
    assert_eq!((&error["code"], server.heads().len()), (&json!("http-status"), 2));
}
