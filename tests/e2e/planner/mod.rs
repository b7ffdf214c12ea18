//! `planhost plan` and `planner.accomplish`, against a scripted server on loopback.

mod action;
mod command;
mod scripts;
#[allow(dead_code, reason = "the library's tests use the rest")]
#[path = "../../../host/planner/tests/planner/server.rs"]
pub mod server;
mod settings;
#[cfg(target_os = "linux")]
mod terminal;

use std::process::Command;

use planhost_planner::Provider;
use serde_json::{Value, json};

use self::server::{Server, Turn, say};
use crate::support::{Desk, Finished};

/// `planhost plan` with this server. `Desk` has cleared the providers' variables.
fn plan_command(desk: &Desk, server: &Server, args: &[&str]) -> Command {
    let mut command = desk.command(&["plan", "Add 2 and 3", "--base-url", &server.url]);
    command.args(args);
    command
}

fn plan(desk: &Desk, server: &Server, args: &[&str]) -> Finished {
    plan_command(desk, server, args).output().unwrap().into()
}

fn openai(script: impl Into<Vec<Turn>>) -> Server {
    Server::start(Provider::OpenAi, script)
}

/// A plan that passes only if `output` is `result`.
fn sum(output: &str) -> Value {
    json!({
        "steps": [{"id": "sum", "action": "math.add", "args": {"a": 2, "b": 3}, "outputs": ["result"]}],
        "outputs": {"total": format!("steps.sum.{output}")},
    })
}

fn good() -> Turn {
    say(format!("Here it is:\n```json\n{}\n```", sum("result")))
}

fn question() -> Value {
    json!({"type": "USER_FEEDBACK_REQUIRED", "questions": ["In which base?"]})
}
