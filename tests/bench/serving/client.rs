//! A server in a process of its own, and a light MCP client for it.

use std::io::{BufRead as _, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

const STATELESS: &str = "2026-07-28";

pub struct Server {
    process: Child,
    url: String,
    http: reqwest::Client,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Protocol {
    Stateless,
    Sessions,
}

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    url: String,
    token: &'static str,
    session: Option<String>,
    last_id: u64,
}

impl Server {
    /// The command prints its address first.
    pub fn start(command: &mut Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut address = String::new();
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut address).unwrap();
        let url = format!("{}/mcp", address.trim());
        let http = planhost_http::client_for(&url.parse().unwrap()).build().unwrap();
        Self { process, url, http }
    }

    /// The part of its resident memory that no file backs.
    pub fn memory_mib(&self) -> f64 {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap();
        let kib = status.split("RssAnon:").nth(1).and_then(|rest| rest.split_whitespace().next());
        kib.unwrap().parse::<f64>().unwrap() / 1024.0
    }

    /// Without the clients' connections.
    pub fn open_files(&self) -> f64 {
        let handles = std::fs::read_dir(format!("/proc/{}/fd", self.process.id())).unwrap();
        let targets = handles.filter_map(|handle| handle.ok()?.path().read_link().ok());
        targets.filter(|target| !target.to_string_lossy().starts_with("socket:")).count() as f64
    }

    pub async fn client(&self, token: &'static str, protocol: Protocol) -> Client {
        let (http, url) = (self.http.clone(), self.url.clone());
        let mut client = Client { http, url, token, session: None, last_id: 0 };
        if protocol == Protocol::Sessions {
            let hello = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {
                "protocolVersion": "2025-11-25", "capabilities": {},
                "clientInfo": {"name": "bench", "version": "1"},
            }});
            let response = client.post(&hello).send().await.unwrap();
            client.session =
                Some(response.headers()["mcp-session-id"].to_str().unwrap().to_owned());
            response.bytes().await.unwrap();
            let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
            client.post(&ready).send().await.unwrap();
        }
        client
    }

    pub async fn clients(
        &self,
        count: usize,
        token: &'static str,
        protocol: Protocol,
    ) -> Vec<Client> {
        futures::future::join_all((0..count).map(|_| self.client(token, protocol))).await
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

impl Client {
    /// The result's `structuredContent`.
    pub async fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.last_id += 1;
        let mut message = json!({"jsonrpc": "2.0", "id": self.last_id, "method": "tools/call"});
        message["params"] = json!({"name": tool, "arguments": arguments});
        let request = if self.session.is_some() {
            self.post(&message)
        } else {
            message["params"]["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": STATELESS,
                "io.modelcontextprotocol/clientCapabilities": {},
            });
            let request = self.post(&message).header("mcp-protocol-version", STATELESS);
            request.header("mcp-method", "tools/call").header("mcp-name", tool)
        };
        let body = request.send().await.unwrap().text().await.unwrap();
        let line = body.lines().find(|line| line.contains("structuredContent"));
        let line = line.unwrap_or_else(|| panic!("{body}")).trim_start_matches("data:");
        serde_json::from_str::<Value>(line).unwrap()["result"]["structuredContent"].take()
    }

    fn post(&self, message: &Value) -> reqwest::RequestBuilder {
        let request = self.http.post(&self.url).bearer_auth(self.token).json(message);
        let request = request.header("accept", "application/json, text/event-stream");
        match &self.session {
            Some(id) => {
                request.header("mcp-session-id", id).header("mcp-protocol-version", "2025-11-25")
            }
            None => request,
        }
    }
}
