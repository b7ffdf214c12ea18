//! The chat completions protocol.

use serde_json::{Value, json};

use crate::{Ending, Reply};

pub(super) fn path(base: &str) -> String {
    match base.trim_end_matches("/chat/completions") {
        "" => "/v1/chat/completions".into(),
        base => format!("{base}/chat/completions"),
    }
}

pub(super) fn body(system: &str, mut messages: Vec<Value>, schema: Option<Value>) -> Value {
    messages.insert(0, json!({"role": "system", "content": system}));
    let mut body = json!({"messages": messages, "stream": false});
    if let Some(schema) = schema {
        // Not `strict`, which allows no optional key and no open object.
        body["response_format"] =
            json!({"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}});
    }
    body
}

/// `None` if `body` is not a chat completion.
pub(super) fn reply(body: &Value) -> Option<Reply> {
    let choice = &body.get("choices")?[0];
    let message = &choice["message"];
    let refusal = message["refusal"].as_str().filter(|refusal| !refusal.is_empty());
    let text = match (refusal, &message["content"]) {
        (None, Value::Array(parts)) => {
            parts.iter().filter_map(|part| part["text"].as_str()).collect()
        }
        (refusal, content) => refusal.or(content.as_str()).unwrap_or_default().to_owned(),
    };
    let ending = match choice["finish_reason"].as_str() {
        reason if refusal.is_some() || reason == Some("content_filter") => Ending::Refused,
        Some("length") => Ending::CutOff,
        _ => Ending::Complete,
    };
    let tokens = |key| body["usage"][key].as_u64();
    Some(Reply {
        ending,
        input_tokens: tokens("prompt_tokens"),
        output_tokens: tokens("completion_tokens"),
        ..Reply::new(text)
    })
}
