//! Text and numbers as people read them. Control characters and bidi overrides are spelled out,
//! since they would be hidden, reorder the text around them, or drive a terminal.

use std::borrow::Cow;
use std::time::{Duration, SystemTime};

use planhost_plan::text::{Clipped, is_harmful};

/// `text` with harmful characters spelled out. Line breaks and tabs stay.
pub fn plain(text: &str) -> Cow<'_, str> {
    let needs_escape = |c: char| is_harmful(c) && c != '\n' && c != '\t';
    if !text.contains(needs_escape) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if needs_escape(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    escaped.into()
}

/// As [`plain`], with line breaks and tabs spelled out too, so that it cannot fake another line.
pub fn one_line(text: &str) -> Cow<'_, str> {
    if text.contains(is_harmful) { clip(text, usize::MAX).into() } else { text.into() }
}

/// As [`one_line`], cut after `chars` characters.
pub fn clip(text: &str, chars: usize) -> String {
    Clipped(text, chars).to_string()
}

/// Such as `1 step` or `3 steps`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Such as `1,204,000`.
pub fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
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

/// As [`duration`], for a number of microseconds.
pub fn micros(micros: u64) -> String {
    duration(Duration::from_micros(micros))
}

/// Such as `2026-05-17 09:30:00 UTC`.
pub fn date(time: SystemTime) -> String {
    let timestamp = jiff::Timestamp::try_from(time).unwrap_or_default();
    timestamp.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelled_out() {
        let hostile = "a\x1b[2J\u{9b}\x7f\u{202e}\rb\r\nc\té";
        assert_eq!(plain(hostile), "a\\u{1b}[2J\\u{9b}\\u{7f}\\u{202e}\\rb\nc\té");
        assert_eq!(one_line(hostile), "a\\u{1b}[2J\\u{9b}\\u{7f}\\u{202e}\\rb\\r\\nc\\té");
    }

    #[test]
    fn durations_change_their_unit_before_they_round_to_a_thousand() {
        let shown = [999, 1_000, 999_949, 999_950, 125_000_000].map(micros);
        assert_eq!(shown, ["999 µs", "1.0 ms", "999.9 ms", "1.0 s", "2 min 5 s"]);
    }
}
