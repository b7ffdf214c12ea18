//! An OpenAI-compatible server on loopback that gives fixed replies.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

/// Answers one request with each reply. Gives the server's base URL.
pub fn serve(replies: Vec<Value>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for reply in replies {
            let mut request = BufReader::new(listener.accept().unwrap().0);
            let mut length = 0;
            for line in
                request.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty())
            {
                if let Some(value) = line.to_lowercase().strip_prefix("content-length: ") {
                    length = value.parse().unwrap();
                }
            }
            request.read_exact(&mut vec![0; length]).unwrap();
            let message = json!({"role": "assistant", "content": reply});
            let body = json!({"choices": [{"message": message, "finish_reason": "stop"}]});
            let head = "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\nconnection: close";
            request.into_inner().write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
        }
    });
    url
}
