//! The form that an answer is asked for in, and reading it from a reply.
//!
//! An answer with a schema travels as `{"value": ANSWER}`. So text, a number and an object are all
//! found among prose in the same way, and the text `"42"` is never taken for the number.

use planhost_plan::reply::{json_values, without_reasoning};
use planhost_plan::{Schema, Source, Value};
use serde_json::{Value as Json, json};

const KEY: &str = "value";

/// The schema of a whole reply. `None` if `schema` refers to itself in a way that holds only at the top.
pub(super) fn reply_schema(schema: &Schema) -> Option<Json> {
    let text = schema.json().to_string();
    if !text.split(r#""$ref":"#).skip(1).all(|target| target.starts_with(r##""#/$defs/"##)) {
        return None;
    }
    let mut answer = schema.json().clone();
    let definitions = answer.as_object_mut().and_then(|keys| keys.remove("$defs"));
    let mut reply = json!({
        "type": "object",
        "properties": {KEY: answer},
        "required": [KEY],
        "additionalProperties": false,
    });
    if let Some(definitions) = definitions {
        reply["$defs"] = definitions;
    }
    Some(reply)
}

/// The answer in `reply`, or what to tell the model about it.
pub(super) fn read(reply: &str, schema: Option<&Schema>) -> Result<Value, String> {
    let text = without_reasoning(reply).trim();
    if text.is_empty() {
        return Err("the reply is empty".into());
    }
    let Some(schema) = schema else { return Ok(text.into()) };
    let mut found = match serde_json::from_str(text) {
        Ok(whole) => vec![whole],
        Err(_) => json_values(&Source::from(text)),
    };
    // Beside a reply in the form that was asked for, any other JSON is only quoted.
    if found.iter().any(|json| wrapped(json).is_some()) {
        found.retain(|json| wrapped(json).is_some());
    }
    found.dedup();
    match &found[..] {
        [] => Err(format!(r#"the reply is not a JSON object {{"{KEY}": ANSWER}}"#)),
        [json] => match wrapped(json) {
            // The schema's own object may have just this key, and have come without the wrapper.
            Some(answer) => {
                fitted(answer, schema).or_else(|fault| fitted(json, schema).map_err(|_| fault))
            }
            None => fitted(json, schema),
        },
        _ => Err("the reply holds more than one answer".into()),
    }
}

fn wrapped(reply: &Json) -> Option<&Json> {
    reply.as_object().filter(|keys| keys.len() == 1)?.get(KEY)
}

fn fitted(answer: &Json, schema: &Schema) -> Result<Value, String> {
    let mut value = Value::from(answer.clone());
    schema.admit(&mut value).map_err(|error| format!("it does not fit the schema: {error}"))?;
    Ok(value)
}
