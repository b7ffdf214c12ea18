//! The messages protocol.

use serde_json::{Value, json};

use super::wrapper;
use crate::{Ending, Reply};

/// The protocol demands a limit.
const DEFAULT_MAX_TOKENS: u32 = 8192;
pub(super) const VERSION: &str = "2023-06-01";

pub(super) fn path(base: &str) -> String {
    format!("{}/v1/messages", base.trim_end_matches("/messages").trim_end_matches("/v1"))
}

pub(super) fn body(system: &str, messages: Vec<Value>, schema: Option<Value>) -> Value {
    let mut body =
        json!({"system": system, "messages": messages, "max_tokens": DEFAULT_MAX_TOKENS});
    if let Some(schema) = schema {
        // A forced tool, because structured outputs take no recursive schema and no open object.
        body["tools"] =
            json!([{"name": "reply", "description": "Gives your answer.", "input_schema": schema}]);
        body["tool_choice"] = json!({"type": "tool", "name": "reply"});
    }
    body
}

/// `None` if `body` is not a message.
pub(super) fn reply(body: &Value) -> Option<Reply> {
    let content = body.get("content")?.as_array().map_or(&[][..], Vec::as_slice);
    let blocks = |kind: &'static str| content.iter().filter(move |block| block["type"] == kind);
    let calls: Vec<_> =
        blocks("tool_use").map(|call| wrapper::unwrap_reply(call["input"].to_string())).collect();
    let text: String = match calls.as_slice() {
        [] => blocks("text").filter_map(|block| block["text"].as_str()).collect(),
        calls => calls.join("\n"),
    };
    let ending = match body["stop_reason"].as_str() {
        Some("max_tokens" | "model_context_window_exceeded") => Ending::CutOff,
        Some("refusal") => Ending::Refused,
        _ => Ending::Complete,
    };
    let tokens = |key| body["usage"][key].as_u64();
    Some(Reply {
        ending,
        input_tokens: tokens("input_tokens"),
        output_tokens: tokens("output_tokens"),
        ..Reply::new(text)
    })
}
