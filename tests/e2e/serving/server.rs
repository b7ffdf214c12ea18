//! A running `planhost serve --http`, and a bare HTTP client for it.

use std::fs::File;
use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Desk, eventually};

pub const ACME: &str = "token-of-acme-51c2";
pub const GLOBEX: &str = "token-of-globex-9e07";
pub const OPERATOR: &str = "token-of-the-operator-3b8d";
const STATELESS: &str = "2026-07-28";

pub struct Server {
    pub process: Child,
    pub url: String,
    log: PathBuf,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    /// With names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: String,
}

/// A response whose body is still coming.
pub struct Stream(BufReader<TcpStream>);

/// `planhost serve --http ADDRESS` with the tokens set, and the desk's `planhost.toml` if it has one.
pub fn command(desk: &Desk, address: &str) -> Command {
    let mut command = desk.command(&["serve", "--http", address]);
    if desk.path("planhost.toml").exists() {
        command.args(["--config", "planhost.toml"]);
    }
    command.envs([("ACME_TOKEN", ACME), ("GLOBEX_TOKEN", GLOBEX), ("OPERATOR_TOKEN", OPERATOR)]);
    command
}

/// Sets up acme and globex, each with a folder of its name at `/data`. `more` goes on below `[serve]`.
pub fn write_tenants(desk: &Desk, more: &str) {
    let mut config = String::new();
    for name in ["acme", "globex"] {
        std::fs::create_dir_all(desk.path(name)).unwrap();
        let variable = format!("{}_TOKEN", name.to_uppercase());
        config +=
            &format!("[tenants.{name}]\ntoken_env = '{variable}'\nwrite = ['{name}::/data']\n");
    }
    desk.write(
        "planhost.toml",
        format!("{config}[serve]\noperator_token_env = 'OPERATOR_TOKEN'\n{more}"),
    );
}

impl Server {
    pub fn start(desk: &Desk, flags: &[&str]) -> Self {
        Self::of(desk, command(desk, "127.0.0.1:0").args(flags))
    }

    pub fn with_tenants(desk: &Desk, more: &str, flags: &[&str]) -> Self {
        write_tenants(desk, more);
        Self::start(desk, flags)
    }

    pub fn of(desk: &Desk, serve: &mut Command) -> Self {
        let log = desk.path("../serve.log");
        serve.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(File::create(&log).unwrap());
        let mut server = Self { process: serve.spawn().unwrap(), url: String::new(), log };
        BufReader::new(server.process.stdout.take().unwrap()).read_line(&mut server.url).unwrap();
        server.url = server.url.trim().to_owned();
        assert!(server.url.starts_with("http://127.0.0.1:"), "{}", server.stderr());
        server
    }

    pub fn stderr(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    /// As `kill -9`.
    pub fn kill(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }

    pub fn address(&self) -> &str {
        self.url.trim_start_matches("http://")
    }

    /// In HTTP/1.0, whose bodies end with the connection.
    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Stream {
        let mut head = format!("{method} {path} HTTP/1.0\r\n");
        let length = body.len().to_string();
        for (name, value) in [("Host", self.address()), ("Content-Length", length.as_str())] {
            if !headers.iter().any(|(given, _)| *given == name) {
                head += &format!("{name}: {value}\r\n");
            }
        }
        for (name, value) in headers {
            head += &format!("{name}: {value}\r\n");
        }
        let mut connection = TcpStream::connect(self.address()).unwrap();
        connection.write_all(format!("{head}\r\n{body}").as_bytes()).unwrap();
        Stream(BufReader::new(connection))
    }

    pub fn request(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> Response {
        self.send(method, path, headers, body).response()
    }

    /// Sends one message to `/mcp`; without a token if that is empty.
    pub fn post(&self, token: &str, headers: &[(&str, &str)], message: &Value) -> Stream {
        let bearer = format!("Bearer {token}");
        let mut all = vec![
            ("Content-Type", "application/json"),
            ("Accept", "application/json, text/event-stream"),
        ];
        all.extend((!token.is_empty()).then_some(("Authorization", bearer.as_str())));
        all.extend(headers);
        self.send("POST", "/mcp", &all, &message.to_string())
    }

    /// Sends a request in the stateless protocol.
    pub fn rpc(
        &self,
        token: &str,
        method: &str,
        mut params: Value,
        headers: &[(&str, &str)],
    ) -> Stream {
        let meta = &mut params["_meta"];
        meta["io.modelcontextprotocol/protocolVersion"] = STATELESS.into();
        let capabilities = &mut meta["io.modelcontextprotocol/clientCapabilities"];
        if capabilities.is_null() {
            *capabilities = json!({});
        }
        let mut all = vec![("MCP-Protocol-Version", STATELESS), ("Mcp-Method", method)];
        all.extend(params.get("name").and_then(Value::as_str).map(|tool| ("Mcp-Name", tool)));
        all.extend(headers);
        self.post(
            token,
            &all,
            &json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
        )
    }

    pub fn begin_call(&self, token: &str, tool: &str, arguments: Value) -> Stream {
        self.rpc(token, "tools/call", json!({"name": tool, "arguments": arguments}), &[])
    }

    /// The whole result of a tool's call.
    #[track_caller]
    pub fn result(&self, token: &str, tool: &str, arguments: Value) -> Value {
        self.begin_call(token, tool, arguments).result()
    }

    /// Its `structuredContent`.
    #[track_caller]
    pub fn call(&self, token: &str, tool: &str, arguments: Value) -> Value {
        let mut result = self.result(token, tool, arguments);
        assert!(result["structuredContent"].is_object(), "{result}");
        result["structuredContent"].take()
    }

    #[track_caller]
    pub fn run(&self, token: &str, plan: impl Into<Value>) -> Value {
        self.call(token, "run_plan", json!({"plan": plan.into()}))
    }

    /// The text of a call that is refused.
    #[track_caller]
    pub fn refusal(&self, token: &str, tool: &str, arguments: Value) -> String {
        let result = self.result(token, tool, arguments);
        assert!(result["isError"] == true && result["structuredContent"].is_null(), "{result}");
        result["content"][0]["text"].as_str().unwrap().to_owned()
    }

    /// Waits until a run has this status, and gives its report.
    #[track_caller]
    pub fn await_status(&self, token: &str, run_id: &str, status: &str) -> Value {
        let mut report = Value::Null;
        eventually(|| {
            report = self.call(token, "get_run", json!({"run_id": run_id}));
            report["status"] == status
                || !["running", "suspended"].contains(&text(&report["status"]))
        });
        assert_eq!(report["status"], status, "{report}");
        report
    }

    /// Asks for a session, as a client with these capabilities.
    pub fn initialize(&self, token: &str, capabilities: Value) -> Response {
        let params = json!({
            "protocolVersion": "2025-06-18", "capabilities": capabilities,
            "clientInfo": {"name": "test", "version": "1"},
        });
        let hello = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params});
        self.post(token, &[], &hello).response()
    }

    pub fn session<'a>(&'a self, token: &'a str, capabilities: Value) -> Session<'a> {
        let id = self.initialize(token, capabilities).header("mcp-session-id").unwrap().to_owned();
        let session = Session { server: self, token, id };
        assert_eq!(
            session.send(json!({"method": "notifications/initialized"})).response().status,
            202
        );
        session
    }

    /// Posts the operator's form for the first call that a run waits for.
    pub fn decide(&self, report: &Value, fields: &str) -> Response {
        let bearer = format!("Bearer {OPERATOR}");
        let headers = [
            ("Authorization", bearer.as_str()),
            ("Accept", "application/json"),
            ("Content-Type", "application/x-www-form-urlencoded"),
        ];
        let path = format!("/runs/{}/reply", text(&report["run_id"]));
        let body = format!("id={}&{fields}", text(&report["pending"][0]["id"]));
        self.request("POST", &path, &headers, &body)
    }
}

/// A test that fails leaves no server behind.
impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A session of the protocol that begins with a handshake.
pub struct Session<'a> {
    pub server: &'a Server,
    pub token: &'a str,
    pub id: String,
}

impl Session<'_> {
    pub fn send(&self, mut message: Value) -> Stream {
        message["jsonrpc"] = "2.0".into();
        self.server.post(self.token, &[("Mcp-Session-Id", &self.id)], &message)
    }

    /// The request's id is 1.
    pub fn begin_run(&self, plan: impl Into<Value>) -> Stream {
        let params = json!({"name": "run_plan", "arguments": {"plan": plan.into()}});
        self.send(json!({"id": 1, "method": "tools/call", "params": params}))
    }
}

impl Stream {
    pub fn response(mut self) -> Response {
        let mut lines = (&mut self.0).lines().map(Result::unwrap).take_while(|it| !it.is_empty());
        let status = lines.next().unwrap().split(' ').nth(1).unwrap().parse().unwrap();
        let header = |line: String| {
            let (name, value) = line.split_once(':').unwrap();
            (name.to_lowercase(), value.trim().to_owned())
        };
        let headers = lines.map(header).collect();
        let mut body = Vec::new();
        self.0.read_to_end(&mut body).ok();
        Response { status, headers, body: String::from_utf8_lossy(&body).into_owned() }
    }

    /// The next JSON-RPC message, whether it is an event or the whole body.
    #[track_caller]
    pub fn message(&mut self) -> Value {
        let mut skipped = String::new();
        for line in (&mut self.0).lines().map(Result::unwrap) {
            match serde_json::from_str(line.trim_start_matches("data:")) {
                Ok(message @ Value::Object(_)) => return message,
                _ => skipped += &(line + "\n"),
            }
        }
        panic!("no message in:\n{skipped}");
    }

    #[track_caller]
    pub fn result(&mut self) -> Value {
        let mut message = self.message();
        assert!(message["result"].is_object(), "{message}");
        message["result"].take()
    }
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}

/// A script that writes `/data/NAME.began`, and then goes on only once `/data/NAME.go` exists.
pub fn gated(name: &str) -> String {
    format!(
        "fs.write_text(path='/data/{name}.began', text='', undo_on_failure=True)\n\
         while not fs.stat(path='/data/{name}.go').exists:\n    core.sleep(ms=20)\n\
         fs.append_text(path='/data/{name}.done', text='once')"
    )
}

/// The id and status of the newest run in the desk's journal.
pub fn newest_run(desk: &Desk) -> Value {
    let listed = desk.planhost(&["runs", "--json"]).exits(0);
    serde_json::from_str(listed.stdout.lines().next().unwrap()).unwrap()
}
