//! A model server on loopback that plays a script, in either protocol. The command's tests use it too.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use planhost_planner::Provider;
use serde_json::{Value, json};

pub const BOTH: [Provider; 2] = [Provider::OpenAi, Provider::Anthropic];

/// What the server does with one request.
#[derive(Clone)]
pub enum Turn {
    Say(String),
    /// Answers as a server does that follows the request's schema.
    Structured(Value),
    CutOff(String),
    Refuse,
    NullContent,
    Http {
        status: u16,
        header: Option<String>,
        body: String,
    },
    HangUp,
    Stall,
}

pub fn say(text: impl ToString) -> Turn {
    Turn::Say(text.to_string())
}

pub fn fail(status: u16, kind: &str, message: &str) -> Turn {
    Turn::Http {
        status,
        header: None,
        body: json!({"error": {"type": kind, "message": message}}).to_string(),
    }
}

/// A request, as the server got it.
#[derive(Clone, Debug)]
pub struct Seen {
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
}

impl Seen {
    pub fn system(&self) -> &str {
        self.body.get("system").unwrap_or(&self.body["messages"][0]["content"]).as_str().unwrap()
    }

    pub fn last_message(&self) -> &str {
        self.body["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap()
    }

    pub fn schema(&self) -> Option<&Value> {
        self.body
            .pointer("/response_format/json_schema/schema")
            .or(self.body.pointer("/tools/0/input_schema"))
    }
}

/// Its nth response has the request id `req-n` and the id `res-n`.
pub struct Server {
    pub url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Server {
    pub fn start(provider: Provider, script: impl Into<Vec<Turn>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            seen: Arc::default(),
        };
        let (seen, mut script) = (server.seen.clone(), script.into().into_iter());
        std::thread::spawn(move || {
            let mut stalled = Vec::new();
            for mut stream in listener.incoming().flatten() {
                let Some(request) = read_request(&stream) else {
                    let _ = stream.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n");
                    continue;
                };
                seen.lock().unwrap().push(request);
                let number = seen.lock().unwrap().len();
                match script.next().unwrap_or_else(|| fail(418, "script", "the script has ended")) {
                    Turn::HangUp => {}
                    Turn::Stall => stalled.push(stream),
                    turn => drop(stream.write_all(response(provider, turn, number).as_bytes())),
                }
            }
        });
        server
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }
}

fn read_request(stream: &TcpStream) -> Option<Seen> {
    let mut reader = BufReader::new(stream);
    reader.fill_buf().ok().filter(|start| start.starts_with(b"P"))?;
    let mut head =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let path = head.next()?.split(' ').nth(1)?.to_owned();
    let header = |line: String| {
        line.split_once(": ").map(|(name, value)| (name.to_owned(), value.to_owned()))
    };
    let headers: HashMap<_, _> = head.filter_map(header).collect();
    let body =
        serde_json::from_reader(reader.take(headers.get("content-length")?.parse().ok()?)).ok()?;
    Some(Seen { path, headers, body })
}

fn response(provider: Provider, turn: Turn, number: usize) -> String {
    let openai = provider == Provider::OpenAi;
    let (status, header, body) = match turn {
        Turn::Http { status, header, body } => (status, header, body),
        turn => {
            let mut body = if openai { completion(turn) } else { message(turn) };
            body["id"] = format!("res-{number}").into();
            (200, None, body.to_string())
        }
    };
    let id_header = if openai { "x-request-id" } else { "request-id" };
    let header = header.map(|header| header + "\r\n").unwrap_or_default();
    let framing = format!("content-length: {}\r\nconnection: close", body.len());
    format!(
        "HTTP/1.1 {status} Status\r\n{id_header}: req-{number}\r\n{header}{framing}\r\n\r\n{body}"
    )
}

fn completion(turn: Turn) -> Value {
    let (message, reason) = match turn {
        Turn::Say(text) => (json!({"content": text}), "stop"),
        Turn::Structured(answer) => {
            (json!({"content": json!({"answer": answer}).to_string()}), "stop")
        }
        Turn::CutOff(text) => (json!({"content": text}), "length"),
        Turn::Refuse => (json!({"content": null, "refusal": "I cannot help with that."}), "stop"),
        _ => (json!({"content": null}), "stop"),
    };
    let usage = json!({"prompt_tokens": 11, "completion_tokens": 7});
    json!({"choices": [{"message": message, "finish_reason": reason}], "usage": usage})
}

fn message(turn: Turn) -> Value {
    let text = |text: String| json!([{"type": "thinking", "thinking": "Let me see."}, {"type": "text", "text": text}]);
    let (content, reason) = match turn {
        Turn::Say(said) => (text(said), "end_turn"),
        Turn::Structured(answer) => {
            (json!([{"type": "tool_use", "input": {"answer": answer}}]), "tool_use")
        }
        Turn::CutOff(said) => (text(said), "max_tokens"),
        Turn::Refuse => (json!([]), "refusal"),
        _ => (Value::Null, "end_turn"),
    };
    json!({"content": content, "stop_reason": reason, "usage": {"input_tokens": 11, "output_tokens": 7}})
}
