//! The manual's plans and commands give the reports and exit statuses that the release gave.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::compare::Differences;
use super::fixtures::{documents, make_files, recorded};
use super::model;
use crate::support::{Desk, Finished};

macro_rules! recordings {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            replay(stringify!($name));
        }
    )*};
}

recordings!(actions, cleanup, cli, examples, mcp, planner, plans, readme);

fn replay(name: &str) {
    let desk = Desk::new();
    let recording = recorded(&format!("commands/{name}.json"), &desk);
    let list = |key: &str| recording[key].as_array().cloned().unwrap_or_default();
    make_files(&desk, ".", &recording["files"]);
    for plugin in list("plugins") {
        let plugin = plugin.as_str().unwrap();
        let built = std::fs::read(planhost_test_support::guest(plugin)).unwrap();
        desk.write(&format!("{plugin}.wasm"), built);
    }
    let model_url = model::serve(list("model"));

    let mut differences = Differences::default();
    for released in list("commands") {
        let line = released["run"].as_str().unwrap();
        let mut shell = desk.program("sh");
        shell.args(["-ec", line]).env("MODEL_URL", &model_url);
        let finished = match released["requests"].as_array() {
            Some(requests) => converse(&mut shell, requests),
            None => shell.output().unwrap().into(),
        };
        let finished = finished.exits(released["exit"].as_i64().unwrap() as i32);
        if let Some(text) = released.get("stdout") {
            differences.compare_exactly(line, text, &json!(finished.stdout));
        }
        if let Some(printed) = released.get("json") {
            differences.compare(&format!("`{line}`"), printed, &documents(&finished));
        }
        for (path, text) in released["leaves"].as_object().into_iter().flatten() {
            let now = desk.path(path).exists().then(|| desk.read(path));
            differences.compare_exactly(&format!("{path} after `{line}`"), text, &json!(now));
        }
    }
    differences.assert_none();
}

/// Sends JSON-RPC messages, and waits for the answer to each request.
fn converse(server: &mut Command, messages: &[Value]) -> Finished {
    let mut child = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap());
    let mut stdout = String::new();
    for message in messages {
        writeln!(child.stdin.as_ref().unwrap(), "{message}").unwrap();
        if message.get("id").is_some() {
            answers.read_line(&mut stdout).unwrap();
        }
    }
    Finished { stdout, ..child.wait_with_output().unwrap().into() }
}
