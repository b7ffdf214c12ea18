//! A plugin written against the WIT alone, which does whatever a test tells it to.
//!
//! The actions `pure`, `read` and `write` differ only in their effect. Each takes a script, `do`, of
//! one command per line, and gives the last command's answer as `text`. A cleanup token is a script too.

mod commands;
mod files;
mod network;

use exports::planhost::plugin::actions::Guest;
use planhost::plugin::types::{Action, Capability, Effect, Failure, Manifest, Port, Value, Values};

wit_bindgen::generate!({ path: "../../../wit", world: "plugin" });

struct Misbehaving;

export!(Misbehaving);

const TEXT: &str = r#"{"type": "string"}"#;
const ANY: &str = "{}";

fn port(name: &str, schema: &str, required: bool) -> Port {
    Port { name: name.into(), description: format!("The {name}."), schema: schema.into(), required }
}

fn action(name: &str, effect: Effect, inputs: Vec<Port>, outputs: Vec<Port>) -> Action {
    let description = format!("The test action `{name}`.");
    Action { name: name.into(), description, inputs, outputs, effect, annotations: Vec::new() }
}

fn fail(code: &str, message: impl ToString) -> Failure {
    Failure {
        code: code.into(),
        message: message.to_string(),
        retryable: false,
        retry_after_ms: None,
        details: None,
    }
}

impl Guest for Misbehaving {
    fn describe() -> Manifest {
        let scripted = |name, effect| {
            let inputs = vec![port("do", TEXT, true), port("value", ANY, false)];
            action(name, effect, inputs, vec![port("text", TEXT, true), port("value", ANY, false)])
        };
        let mut repeatable = scripted("repeatable", Effect::Write);
        repeatable.annotations.push(("idempotent".into(), "true".into()));
        let value = || vec![port("value", ANY, true)];
        let everything = |kind: &str| Capability { kind: kind.into(), target: "*".into() };
        Manifest {
            name: "misbehaving".into(),
            version: "1.0.0".into(),
            description: "Does whatever a test tells it to.".into(),
            actions: vec![
                action("echo", Effect::Pure, value(), value()),
                scripted("pure", Effect::Pure),
                scripted("read", Effect::Read),
                scripted("write", Effect::Write),
                repeatable,
            ],
            // One text, which a test can find and change in the compiled guest.
            capabilities: "read-dir write-dir http env".split(' ').map(everything).collect(),
            annotations: Vec::new(),
        }
    }

    fn invoke(action: String, mut inputs: Values) -> Result<Values, Failure> {
        if action == "echo" {
            return Ok(inputs);
        }
        let (_, Value::Text(script)) = inputs.remove(0) else {
            return Err(fail("bad-script", "`do` is not text"));
        };
        let mut outputs = inputs;
        outputs.insert(0, ("text".into(), Value::Text(String::new())));
        commands::run(&script, &mut outputs)?;
        Ok(outputs)
    }

    fn cleanup(token: String) -> Result<(), Failure> {
        commands::run(&token, &mut Vec::new())
    }
}
