//! Other people's text and values, harmless to a terminal.

use std::io;

use planhost::Value;
use planhost_plan::text::is_harmful;
use planhost_web::text::{clip, count, plain};
use serde::Serialize;

/// As [`plain`], with the lines after the first indented by `width`.
pub fn indented(text: &str, width: usize) -> String {
    plain(text.trim_end()).replace('\n', &format!("\n{:width$}", ""))
}

/// The start of a value as JSON, on one line, saying how much it leaves out.
pub fn preview(value: &Value, chars: usize) -> String {
    if let Some(bytes) = value.as_bytes() {
        return format!("({})", count(bytes.len(), "byte"));
    }
    let json = serde_json::to_string(value).unwrap_or_default();
    match json.chars().count().saturating_sub(chars) {
        0 => clip(&json, chars),
        hidden => format!("{} (and {})", clip(&json, chars), count(hidden, "more character")),
    }
}

/// JSON that reads back as `value` and is harmless. `serde_json` alone lets DEL, C1 and bidi controls through.
pub fn json_text(value: &impl Serialize, pretty: bool) -> io::Result<String> {
    let json =
        if pretty { serde_json::to_string_pretty(value) } else { serde_json::to_string(value) }?;
    if json.is_ascii() && !json.contains('\x7f') {
        return Ok(json);
    }
    // Outside strings there is only printable ASCII and white space, so every match is inside one.
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if c >= '\x7f' && is_harmful(c) {
            for unit in c.encode_utf16(&mut [0; 2]) {
                escaped += &format!("\\u{unit:04x}");
            }
        } else {
            escaped.push(c);
        }
    }
    Ok(escaped)
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOSTILE: &str = "a\x1b[2J\u{9b}\x7f\u{202e}\rb\r\nc\té";

    #[test]
    fn json_is_harmless_and_reads_back_the_same() {
        let json = json_text(&HOSTILE, false).unwrap();
        assert_eq!(json, r#""a\u001b[2J\u009b\u007f\u202e\rb\r\nc\té""#);
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), HOSTILE);
    }

    #[test]
    fn previews_say_what_they_leave_out() {
        assert_eq!(preview(&"ééééé".into(), 4), "\"ééé… (and 3 more characters)");
        assert_eq!(preview(&Value::bytes([1]), 4), "(1 byte)");
    }
}
