//! The operator's pages of `planhost serve --http`.

mod access;
mod chromium;
mod deciding;
mod showing;

use serde_json::{Value, json};

use super::server::{ACME, OPERATOR, Response, Server};
use crate::support::{Desk, eventually};

const FORM: (&str, &str) = ("Content-Type", "application/x-www-form-urlencoded");

/// A server with two tenants, where each write needs approval.
struct Site {
    server: Server,
    desk: Desk,
}

/// A suspended run, and the first call that it waits for.
struct Parked {
    run: String,
    id: String,
}

impl Site {
    fn start() -> Self {
        let desk = Desk::new();
        Self { server: Server::with_tenants(&desk, "", &["--confirm"]), desk }
    }

    #[track_caller]
    fn park_as(&self, token: &str, plan: impl ToString) -> Parked {
        let report = self.server.call(token, "run_plan", json!({"plan": plan.to_string()}));
        assert_eq!(report["status"], "suspended", "{report}");
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        Parked { run: text(&report["run_id"]), id: text(&report["pending"][0]["id"]) }
    }

    #[track_caller]
    fn park(&self, plan: impl ToString) -> Parked {
        self.park_as(ACME, plan)
    }

    /// A page, as the operator.
    #[track_caller]
    fn page(&self, path: &str) -> String {
        let response = self.as_operator("GET", path, "text/html", "");
        assert_eq!(response.status, 200, "{}", response.body);
        response.body
    }

    #[track_caller]
    fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.as_operator("GET", path, "application/json", "").body).unwrap()
    }

    /// Sends the form of a card, with these fields besides the call's id.
    fn reply(&self, parked: &Parked, fields: &str) -> Response {
        let path = format!("/runs/{}/reply", parked.run);
        self.as_operator("POST", &path, "text/html", &format!("id={}&{fields}", parked.id))
    }

    fn as_operator(&self, method: &str, path: &str, accept: &str, body: &str) -> Response {
        let bearer = format!("Bearer {OPERATOR}");
        let headers = [("Authorization", bearer.as_str()), ("Accept", accept), FORM];
        self.server.request(method, path, &headers, body)
    }

    /// The run's record, once it has ended.
    fn ended(&self, parked: &Parked) -> Value {
        let path = format!("/runs/{}", parked.run);
        eventually(|| !self.json(&path)["duration_us"].is_null());
        self.json(&path)
    }

    #[track_caller]
    fn assert_waits(&self, parked: &Parked) {
        let run = self.json(&format!("/runs/{}", parked.run));
        assert_eq!(run["status"], "suspended");
        assert_eq!(run["pending"][0]["id"], parked.id);
    }
}

fn write(name: &str, text: &str) -> Value {
    json!([{"action": "fs.write_text", "args": {"path": format!("/data/{name}"), "text": text}}])
}

/// A plan whose output is the answer.
fn ask(question: &str, schema: Option<Value>) -> Value {
    let mut args = json!({"question": question});
    if let Some(schema) = schema {
        args["schema"] = schema;
    }
    json!({
        "steps": [{"id": "ask", "action": "human.ask", "args": args}],
        "outputs": {"answer": "ref:ask.answer"},
    })
}

fn order_schema() -> Value {
    json!({"type": "object", "required": ["count", "size", "gift"], "properties": {
        "count": {"type": "integer", "minimum": 1},
        "size": {"enum": ["small", "large"]},
        "gift": {"type": "boolean"},
        "id": {"type": "string"},
    }})
}
