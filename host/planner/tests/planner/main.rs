//! The planner against a scripted server.
#![allow(clippy::unwrap_used, clippy::panic, reason = "helpers of tests")]

mod client;
mod phases;
mod prompt;
mod replies;
mod retries;
mod scripts;
mod server;
mod spec;

use std::time::Duration;

use planhost_plan::Catalog;
use planhost_planner::{Client, ClientBuilder, Error, Outcome, Planner, Provider};
use serde_json::{Value, json};
use server::{Server, Turn};

fn catalog() -> Catalog {
    Catalog::from_json(include_str!("../../examples/evaluate/catalog.json")).unwrap()
}

/// A plan that passes only if `output` is `text`.
fn count_words(output: &str) -> Value {
    json!({"steps": [
        {"id": "read", "action": "fs.read_text", "args": {"path": "a.txt"}, "outputs": ["text"]},
        {"id": "count", "action": "text.stats", "args": {"text": format!("steps.read.{output}")}},
    ]})
}

fn good_plan() -> Value {
    count_words("text")
}

fn client(provider: Provider, server: &Server) -> ClientBuilder {
    Client::builder(provider).base_url(&server.url).model("scripted")
}

/// A planner that hardly waits, and its server.
fn scripted(provider: Provider, script: impl Into<Vec<Turn>>) -> (Planner<Client>, Server) {
    let server = Server::start(provider, script);
    let planner = Planner::new(client(provider, &server).build().unwrap());
    (planner.initial_delay(Duration::from_millis(1)), server)
}

async fn ask(planner: &Planner<Client>) -> Result<Outcome, Error> {
    planner.plan(&catalog(), "Count the words of a.txt").await
}

#[track_caller]
fn plan_of(result: Result<Outcome, Error>) -> Value {
    match result {
        Ok(Outcome::Plan(list)) => serde_json::from_str(list.source().text()).unwrap(),
        other => panic!("no plan: {other:?}"),
    }
}

#[track_caller]
fn questions_of(result: Result<Outcome, Error>) -> Vec<String> {
    match result {
        Ok(Outcome::Questions(questions)) => questions,
        other => panic!("no questions: {other:?}"),
    }
}

fn asking(question: &str) -> Turn {
    server::say(json!({"type": "USER_FEEDBACK_REQUIRED", "questions": [question]}))
}
