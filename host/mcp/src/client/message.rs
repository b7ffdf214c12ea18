//! Reads one message of a server, and mends the mistakes that real servers make.

use planhost_plan::text::Clipped;
use rmcp::model::ServerJsonRpcMessage;
use serde_json::{Map, Value as Json, json};

use super::warning::{Quirk, Warnings};

pub enum Line {
    Message(Box<ServerJsonRpcMessage>),
    /// Not meant as a message.
    Log,
    /// Meant as an answer, but unreadable. Whoever waits for it would wait in vain.
    Garbled,
}

/// What is done to a message before it is read.
type Edit<'a> = &'a dyn Fn(&mut Map<String, Json>);

pub fn read(line: &[u8], warnings: &Warnings) -> Line {
    read_and_edit(line, warnings, &|_| {})
}

pub fn read_and_edit(line: &[u8], warnings: &Warnings, edit: Edit<'_>) -> Line {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    if !line.starts_with(b"{") {
        return message_after_log(line, warnings, edit).unwrap_or(Line::Log);
    }
    let Some(mut message) = parse(line, warnings) else {
        let is_message = String::from_utf8_lossy(line).contains("\"jsonrpc\"");
        return if is_message { Line::Garbled } else { Line::Log };
    };
    // Some servers log in JSON.
    let is_answer = message.contains_key("id")
        && (message.contains_key("result") || message.contains_key("error"));
    if !message.contains_key("jsonrpc") && !is_answer {
        return Line::Log;
    }
    edit(&mut message);
    drop_null_beside_answer(&mut message, warnings);
    if let Some(Json::Array(tools)) = message.get_mut("result").and_then(|it| it.get_mut("tools")) {
        *tools = tools.iter().filter_map(|tool| mend_tool(tool, warnings)).collect();
    }
    // Both are required, and planhost uses neither.
    if let Some(Json::Object(info)) =
        message.get_mut("result").and_then(|it| it.get_mut("serverInfo"))
    {
        for key in ["name", "version"] {
            info.insert(
                key.into(),
                info.get(key).and_then(Json::as_str).unwrap_or_default().into(),
            );
        }
    }
    let is_request = message.contains_key("method");
    match serde_json::from_value(message.into()) {
        Ok(message) => Line::Message(message),
        Err(_) if is_request => Line::Log,
        Err(_) => Line::Garbled,
    }
}

/// The message that follows a log without a line break. A log that only quotes a message is not one,
/// since it names it first and so has white space or a colon before it.
fn message_after_log(line: &[u8], warnings: &Warnings, edit: Edit<'_>) -> Option<Line> {
    let start = line.iter().position(|byte| *byte == b'{')?;
    let (log, rest) = line.split_at(start);
    if log.last().is_none_or(|last| last.is_ascii_whitespace() || b":=>".contains(last)) {
        return None;
    }
    let message @ Line::Message(_) = read_and_edit(rest, warnings, edit) else { return None };
    warnings.send_once(Quirk::LogLine, "logs on standard output without a line break");
    Some(message)
}

fn parse(line: &[u8], warnings: &Warnings) -> Option<Map<String, Json>> {
    if let Ok(message) = serde_json::from_slice(line) {
        return Some(message);
    }
    let message = serde_json::from_slice(&replace_half_surrogates(line)).ok()?;
    warnings.send_once(
        Quirk::HalfSurrogate,
        "sent text with half of a surrogate pair, which is replaced by U+FFFD",
    );
    Some(message)
}

/// JavaScript and Python write such an escape for text that was cut in the middle of a character.
fn replace_half_surrogates(json: &[u8]) -> Vec<u8> {
    const ESCAPE_LEN: usize = r"\u0000".len();
    let unit_at = |at: usize| {
        let digits = json.get(at..at + ESCAPE_LEN)?.strip_prefix(br"\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut mended = json.to_vec();
    let mut at = 0;
    while at < json.len() {
        at += match unit_at(at) {
            Some(0xD800..=0xDBFF) if matches!(unit_at(at + ESCAPE_LEN), Some(0xDC00..=0xDFFF)) => {
                2 * ESCAPE_LEN
            }
            Some(0xD800..=0xDFFF) => {
                mended[at..at + ESCAPE_LEN].copy_from_slice(br"\ufffd");
                ESCAPE_LEN
            }
            _ if json[at] == b'\\' => 2,
            _ => 1,
        };
    }
    mended
}

/// JSON-RPC 1.0 had both keys in every response, and some libraries still write them.
fn drop_null_beside_answer(message: &mut Map<String, Json>, warnings: &Warnings) {
    for (unused, answer) in [("error", "result"), ("result", "error")] {
        if message.get(unused).is_some_and(Json::is_null) && message.contains_key(answer) {
            message.remove(unused);
            warnings.send_once(
                Quirk::NullBesideAnswer,
                format_args!("sent `\"{unused}\": null` beside its `{answer}`, which is ignored"),
            );
        }
    }
}

/// Only the keys that planhost uses, so that a fault in one tool cannot spoil the whole list.
fn mend_tool(tool: &Json, warnings: &Warnings) -> Option<Json> {
    let Some(name) = tool["name"].as_str().filter(|name| !name.is_empty()) else {
        warnings.send_once(Quirk::NamelessTool, "lists a tool without a name, which is left out");
        return None;
    };
    let mut mended = json!({"name": name, "description": tool["description"].as_str()});
    for key in ["inputSchema", "outputSchema"] {
        if tool[key].is_object() {
            mended[key] = tool[key].clone();
        }
    }
    if mended["inputSchema"].is_null() {
        mended["inputSchema"] = json!({"type": "object"});
        let name = Clipped(name, 100);
        warnings.send_once(
            Quirk::MissingSchema,
            format_args!("lists `{name}` without an `inputSchema`, so its inputs are not checked"),
        );
    }
    Some(mended)
}

#[cfg(test)]
mod tests {
    use super::replace_half_surrogates;

    #[test]
    fn only_unpaired_surrogates_are_replaced() {
        let mended =
            replace_half_surrogates(br#""\ud83d \uD83D\uDE00 \ude00 \\ud83d \ud83d\ud83d\ude00""#);
        let text: String = serde_json::from_slice(&mended).unwrap();
        assert_eq!(text, "\u{fffd} 😀 \u{fffd} \\ud83d \u{fffd}😀");
    }
}
