//! A JSON Schema for the model's reply, made from the actions that the prompt lists.
//!
//! Servers compile it to a grammar and know only a part of JSON Schema, so it keeps to names, types
//! and `anyOf`. Whatever it lets through still has to pass the checker.

use planhost_plan::{ActionDef, Port};
use serde_json::{Map, Value, json};

use crate::reply::phases::MAX_PHASES;
use crate::reply::spec::PORT_TYPES;
use crate::reply::{NEW_PLUGIN, PHASES, QUESTIONS};

pub(crate) fn build(actions: &[&ActionDef], allow_outline: bool) -> Value {
    let text = || json!({"type": "string"});
    let mut definitions = json!({
        "value": {"anyOf": [text(), {"type": "number"}, {"type": "boolean"}, {"type": "null"}, array(), object()]},
        // A reference or a `$first` can stand for a value of any type.
        "reference": {"anyOf": [text(), record(json!({"$first": array()}), &["$first"])]},
        "id": {"type": "string", "pattern": "^[A-Za-z0-9_-]+$"},
        "ids": list(defined("id"), 0),
        "port": record(json!({"name": text(), "type": {"enum": PORT_TYPES}, "description": text()}), &["name", "type"]),
    });
    let spec = json!({
        "name": text(), "description": text(),
        "inputs": list(defined("port"), 0), "outputs": list(defined("port"), 1),
    });
    let mut answers = vec![
        tagged(QUESTIONS, "questions", list(text(), 1)),
        tagged(NEW_PLUGIN, "spec", record(spec, &["name", "description", "inputs", "outputs"])),
    ];
    if !actions.is_empty() {
        definitions["step"] =
            json!({"anyOf": actions.iter().copied().map(step).collect::<Value>()});
        answers.insert(0, plan());
    }
    if allow_outline {
        let mut phases = list(text(), 1);
        phases["maxItems"] = MAX_PHASES.into();
        answers.push(tagged(PHASES, PHASES, phases));
    }
    json!({"anyOf": answers, "$defs": definitions})
}

fn plan() -> Value {
    let conditional = json!({
        "type": {"enum": ["conditional"]}, "condition_step": defined("id"),
        "on_success": defined("ids"), "on_failure": defined("ids"),
    });
    let entry =
        json!({"anyOf": [defined("step"), record(conditional, &["type", "condition_step"])]});
    record(
        json!({"steps": list(entry, 1), "finally": list(defined("step"), 0), "outputs": object()}),
        &["steps"],
    )
}

fn step(action: &ActionDef) -> Value {
    let listed = action.inputs.iter().filter(|port| !port.collects_others);
    let args: Map<_, _> = listed.map(|port| (port.name.to_string(), argument(port))).collect();
    let required: Vec<_> =
        action.inputs.iter().filter(|port| port.required).map(|port| &*port.name).collect();
    let mut keys = json!({
        "id": defined("id"), "action": {"enum": [action.name]}, "args": record(args.into(), &required),
    });
    if action.takes_other_inputs() {
        keys["args"]["additionalProperties"] = defined("value");
    }
    if !action.outputs.is_empty() {
        let names: Vec<_> = action.outputs.iter().map(|port| &port.name).collect();
        keys["outputs"] =
            json!({"type": "array", "items": {"enum": names}, "maxItems": names.len()});
    }
    keys["for_each"] = defined("value");
    keys["when"] = defined("value");
    record(keys, &["id", "action", "args"])
}

fn argument(port: &Port) -> Value {
    let literal = match port.schema.json()["type"].as_str() {
        Some("string") => return defined("reference"),
        Some(scalar @ ("number" | "integer" | "boolean")) => json!({"type": scalar}),
        Some("array") => array(),
        Some("object") => object(),
        _ => return defined("value"),
    };
    json!({"anyOf": [literal, defined("reference")]})
}

fn tagged(kind: &str, key: &str, content: Value) -> Value {
    record(json!({"type": {"enum": [kind]}, key: content}), &["type", key])
}

fn record(properties: Value, required: &[&str]) -> Value {
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

fn list(items: Value, at_least: usize) -> Value {
    json!({"type": "array", "items": items, "minItems": at_least})
}

fn array() -> Value {
    json!({"type": "array", "items": defined("value")})
}

fn object() -> Value {
    json!({"type": "object", "additionalProperties": defined("value")})
}

fn defined(name: &str) -> Value {
    json!({"$ref": format!("#/$defs/{name}")})
}
