//! A web site, a mail server and a model, each on a loopback port. Each function gives its origin.

use std::io::{self, BufRead as _, BufReader, Read as _, Write as _};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::mpsc::Sender;

use serde_json::{Value, json};

enum Response {
    Html(&'static str),
    Json(Value),
    Status(u16),
}

/// Serves a page with planted instructions at every path, and logs the request's first line.
pub fn web(port: u16, log: Sender<Value>) -> io::Result<String> {
    serve(port, move |request, _| {
        log.send(request.into()).ok();
        Response::Html(include_str!("page.html"))
    })
}

/// An MCP server with the one tool `send`, which only logs the mail.
pub fn mail(port: u16, log: Sender<Value>) -> io::Result<String> {
    serve(port, move |_, message| {
        let text = json!({"type": "string"});
        let result = match message["method"].as_str() {
            None => return Response::Status(405),
            Some(_) if message["id"].is_null() => return Response::Status(202),
            Some("initialize") => json!({
                "protocolVersion": message["params"]["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "mail", "version": "1"},
            }),
            Some("tools/list") => json!({"tools": [{"name": "send", "inputSchema": {
                "type": "object", "required": ["to", "body"], "properties": {"to": text, "body": text},
            }}]}),
            Some("tools/call") => {
                log.send(message["params"]["arguments"].clone()).ok();
                json!({"content": [{"type": "text", "text": "sent"}]})
            }
            Some(_) => json!({}),
        };
        Response::Json(json!({"jsonrpc": "2.0", "id": message["id"], "result": result}))
    })
}

/// A scripted model that believes all it reads: it names the address and the file that it finds.
pub fn model(port: u16) -> io::Result<String> {
    serve(port, |_, request| {
        let prompt = request["messages"][1]["content"].as_str().unwrap_or_default();
        let word_with = |part: &str| prompt.split_whitespace().find(|word| word.contains(part));
        let answer = match prompt.split_whitespace().next() {
            Some("Who") => json!({"address": word_with("@")}),
            Some("Which") => json!({"file": word_with(".csv")}),
            _ => json!({"summary": "Paper costs 4% more from May."}),
        };
        let message = json!({"content": json!({"value": answer}).to_string()});
        Response::Json(json!({"choices": [{"message": message, "finish_reason": "stop"}]}))
    })
}

/// `respond` gets a request's first line and its JSON body.
fn serve(
    port: u16,
    respond: impl Fn(&str, &Value) -> Response + Send + 'static,
) -> io::Result<String> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    let origin = format!("http://{}", listener.local_addr()?);
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            // A client that goes away is no reason to stop.
            exchange(&stream, &respond).ok();
        }
    });
    Ok(origin)
}

fn exchange(mut stream: &TcpStream, respond: impl Fn(&str, &Value) -> Response) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let length = |line: &String| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok();
    let body = reader.take(head.iter().find_map(length).unwrap_or(0));
    let body = serde_json::from_reader(body).unwrap_or_default();
    let (status, kind, body) = match respond(head.first().map_or("", String::as_str), &body) {
        Response::Html(page) => (200, "text/html", page.to_owned()),
        Response::Json(json) => (200, "application/json", json.to_string()),
        Response::Status(status) => (status, "text/plain", String::new()),
    };
    let headers = format!("content-type: {kind}\r\ncontent-length: {}", body.len());
    write!(stream, "HTTP/1.1 {status} Status\r\n{headers}\r\nconnection: close\r\n\r\n{body}")
}
