//! Other people's text inside messages: short, and harmless on a terminal.

use std::fmt::{self, Write as _};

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

/// At most so many characters of a text, with the harmful ones escaped.
pub(crate) struct Clipped<'a>(pub &'a str, pub usize);

impl fmt::Display for Clipped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let &Self(text, limit) = self;
        if text.len() <= limit && !text.contains(is_harmful) {
            return f.write_str(text);
        }
        for (count, character) in text.chars().enumerate() {
            match character {
                _ if count == limit => return f.write_char('…'),
                _ if is_harmful(character) => write!(f, "{}", character.escape_default())?,
                _ => f.write_char(character)?,
            }
        }
        Ok(())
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
