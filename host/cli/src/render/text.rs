//! Makes other people's text harmless to a terminal, and numbers easy to read.

use std::borrow::Cow;
use std::io;
use std::time::Duration;

use planhost::Value;
use planhost_plan::text::is_harmful;
use serde::Serialize;

/// `text` with control characters and bidi overrides spelled out. Line breaks and tabs stay.
pub fn plain(text: &str) -> Cow<'_, str> {
    let escape = |text| spell_out(text, |c| is_harmful(c) && c != '\n' && c != '\t');
    if text.contains("\r\n") {
        text.split("\r\n").map(escape).collect::<Vec<_>>().join("\n").into()
    } else {
        escape(text)
    }
}

/// As [`plain`], with line breaks and tabs spelled out too, so that it cannot pose as a line of ours.
pub fn one_line(text: &str) -> Cow<'_, str> {
    spell_out(text, is_harmful)
}

/// As [`plain`], with the lines after the first indented by `width`.
pub fn indented(text: &str, width: usize) -> String {
    plain(text.trim_end()).replace('\n', &format!("\n{:width$}", ""))
}

/// As [`one_line`], cut after `chars` characters.
pub fn clip(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", one_line(&text[..end])),
        None => one_line(text).into_owned(),
    }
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
    let as_json =
        |c: char| c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect();
    Ok(replace(&json, |c| c >= '\x7f' && is_harmful(c), as_json).into_owned())
}

/// Such as `1 step` or `3 steps`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Such as `41 µs`, `1.2 ms` or `2 min 5 s`.
pub fn duration(time: Duration) -> String {
    match time.as_micros() {
        micros @ ..1_000 => format!("{micros} µs"),
        1_000..999_950 => format!("{:.1} ms", time.as_secs_f64() * 1e3),
        999_950..60_000_000 => format!("{:.1} s", time.as_secs_f64()),
        _ => format!("{} min {} s", time.as_secs() / 60, time.as_secs() % 60),
    }
}

fn spell_out(text: &str, matches: impl Fn(char) -> bool) -> Cow<'_, str> {
    replace(text, matches, |c| c.escape_default().to_string())
}

fn replace(
    text: &str,
    matches: impl Fn(char) -> bool,
    with: impl Fn(char) -> String,
) -> Cow<'_, str> {
    if !text.contains(&matches) {
        return text.into();
    }
    let mut replaced = String::with_capacity(text.len() + 16);
    for c in text.chars() {
        if matches(c) { replaced.push_str(&with(c)) } else { replaced.push(c) }
    }
    replaced.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOSTILE: &str = "a\x1b[2J\u{9b}\x7f\u{202e}\rb\r\nc\té";

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(plain(HOSTILE), "a\\u{1b}[2J\\u{9b}\\u{7f}\\u{202e}\\rb\nc\té");
        assert_eq!(one_line(HOSTILE), "a\\u{1b}[2J\\u{9b}\\u{7f}\\u{202e}\\rb\\r\\nc\\té");
    }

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

    #[test]
    fn durations_change_their_unit_before_they_round_to_a_thousand() {
        let shown = [999, 1_000, 999_949, 999_950, 125_000_000]
            .map(|micros| duration(Duration::from_micros(micros)));
        assert_eq!(shown, ["999 µs", "1.0 ms", "999.9 ms", "1.0 s", "2 min 5 s"]);
    }
}
