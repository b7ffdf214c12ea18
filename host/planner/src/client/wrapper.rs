//! Hosted services take no `anyOf` at the top of a schema, so the answer travels inside an object.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

pub(super) fn wrap_schema(schema: &Value) -> Value {
    let mut answer = schema.clone();
    let definitions = answer.as_object_mut().and_then(|keys| keys.remove("$defs"));
    json!({
        "type": "object",
        "properties": {"answer": answer},
        "required": ["answer"],
        "additionalProperties": false,
        "$defs": definitions.unwrap_or_else(|| json!({})),
    })
}

/// The answer inside `text`, byte for byte; or `text` itself, from a server that ignores schemas.
pub(super) fn unwrap_reply(text: String) -> String {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Wrapped {
        answer: Box<RawValue>,
    }

    // serde would also read an array of one step as the struct.
    match serde_json::from_str::<Wrapped>(&text).ok().filter(|_| text.trim_start().starts_with('{'))
    {
        // A tool's argument sometimes comes as a string that holds the JSON.
        Some(Wrapped { answer }) => {
            serde_json::from_str(answer.get()).unwrap_or_else(|_| answer.get().into())
        }
        None => text,
    }
}
