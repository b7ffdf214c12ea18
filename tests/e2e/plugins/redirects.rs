//! What real servers receive from `http`.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread::{self, JoinHandle};

use crate::support::Desk;

/// Answers one request with `head`. Gives its origin, and then the request's head.
fn serve_once(head: String) -> (String, JoinHandle<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    let server = thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let lines =
            BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let request = lines.collect::<Vec<_>>().join("\n");
        write!(stream, "HTTP/1.1 {head}\r\ncontent-length: 0\r\n\r\n").unwrap();
        request
    });
    (origin, server)
}

#[test]
fn credentials_do_not_follow_a_redirect_to_another_origin() {
    let (far, far_server) = serve_once("200 OK".into());
    let (near, near_server) = serve_once(format!("302 Found\r\nlocation: {far}/"));
    let headers = r#"headers={"Authorization": "secret", "Accept": "text/csv"}"#;
    let call = [
        "call",
        "http.get",
        &format!("url={near}"),
        headers,
        "--allow-http",
        &near,
        "--allow-http",
        &far,
    ];
    Desk::new().planhost(&call).exits(0);
    assert!(near_server.join().unwrap().contains("secret"));
    let forwarded = far_server.join().unwrap();
    assert!(forwarded.contains("text/csv") && !forwarded.contains("secret"), "{forwarded}");
}
