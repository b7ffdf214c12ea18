//! Text from outside: decoding it, and making it short and harmless enough for a message.

mod decode;

use std::fmt::{self, Write as _};

pub use self::decode::{DecodeError, decode};
use crate::Value;

/// Whether `character` could move the cursor, end a line or reorder the text around it.
pub fn is_harmful(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The first `max_bytes` of `text`, with `…` after them if there is more.
pub fn shorten(text: &str, max_bytes: usize) -> String {
    match text.floor_char_boundary(max_bytes) {
        end if end < text.len() => format!("{}…", &text[..end]),
        _ => text.to_owned(),
    }
}

/// The first `max_chars` characters of `text`, and the rest.
pub fn cut(text: &str, max_chars: usize) -> (&str, &str) {
    text.split_at(text.char_indices().nth(max_chars).map_or(text.len(), |(end, _)| end))
}

/// Prose on one line: each run of white space or control characters becomes one space, and `…`
/// replaces what follows the first `max_chars` characters.
pub fn one_line(text: &str, max_chars: usize) -> String {
    let words = text.split(|it: char| it.is_whitespace() || it.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    shorten(&line, cut(&line, max_chars).0.len())
}

/// Displays at most so many characters of a text, with `…` after them if there are more.
/// [Harmful](is_harmful) characters are escaped.
#[derive(Clone, Copy, Debug)]
pub struct Clipped<'a>(pub &'a str, pub usize);

impl fmt::Display for Clipped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let &Self(text, max_chars) = self;
        if text.len() <= max_chars && !text.contains(is_harmful) {
            return f.write_str(text);
        }
        let (shown, rest) = cut(text, max_chars);
        for character in shown.chars() {
            if is_harmful(character) {
                write!(f, "{}", character.escape_default())?;
            } else {
                f.write_char(character)?;
            }
        }
        f.write_str(if rest.is_empty() { "" } else { "…" })
    }
}

/// A name in backticks.
pub(crate) struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('`')?;
        Clipped(self.0, 100).fmt(f)?;
        f.write_char('`')
    }
}

/// A value in a few words.
pub(crate) struct Preview<'a>(pub &'a Value);

impl fmt::Display for Preview<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Value::Text(text) => write!(f, "\"{}\"", Clipped(text, 40)),
            Value::Bytes(_) => f.write_str("bytes"),
            Value::Array(_) => f.write_str("an array"),
            Value::Object(_) => f.write_str("an object"),
            scalar => scalar.fmt(f),
        }
    }
}
