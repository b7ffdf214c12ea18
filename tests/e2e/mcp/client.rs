//! A bare client of `planhost serve`, which fails its test on any line that is not protocol.

use std::io::{BufRead as _, BufReader, Write as _};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::support::Desk;

pub struct Client {
    pub server: Child,
    output: BufReader<ChildStdout>,
    last_id: u64,
    /// The parameters of the progress notifications so far.
    pub progress: Vec<Value>,
}

impl Client {
    /// Starts `planhost serve` with these flags, and shakes hands.
    pub fn start(desk: &Desk, flags: &[&str]) -> Self {
        Self::of(desk.command(&["serve"]).args(flags))
    }

    pub fn of(serve: &mut Command) -> Self {
        let mut server = serve.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { server, output, last_id: 0, progress: Vec::new() };
        let hello = json!({
            "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"},
        });
        assert_eq!(client.request("initialize", hello)["result"]["serverInfo"]["name"], "planhost");
        client.notify("notifications/initialized", json!({}));
        client
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    /// Sends a request, and gives its id.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write(
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
        self.last_id
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let mut lines = (&mut self.output).lines();
        loop {
            let message: Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
            assert_eq!(message["jsonrpc"], "2.0");
            if message["id"] == id {
                return message;
            } else if message["method"] == "notifications/progress" {
                self.progress.push(message["params"].clone());
            }
        }
    }

    /// The result of a tool's call, for which progress is asked.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let params = json!({"name": tool, "arguments": arguments, "_meta": {"progressToken": "p"}});
        self.request("tools/call", params)["result"].take()
    }

    pub fn tools(&mut self) -> Vec<Value> {
        serde_json::from_value(self.request("tools/list", json!({}))["result"]["tools"].take())
            .unwrap()
    }

    /// Closes the server's input, and gives its exit status.
    pub fn leave(mut self) -> Option<i32> {
        self.server.wait().unwrap().code()
    }

    fn write(&mut self, message: Value) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }
}

/// A test that fails leaves no server behind.
impl Drop for Client {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}
