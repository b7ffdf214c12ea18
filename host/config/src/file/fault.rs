//! Puts what the TOML reader refuses into the words of someone who edits the file.

use std::path::Path;

use crate::Error;

const FROM_ZERO: &str = "expected a whole number from 0 up, without quotes";
const FROM_ONE: &str = "expected a nonzero whole number, without quotes";

/// serde's terms, and ours.
const WORDING: [(&str, &str); 10] = [
    ("unknown field", "unknown key"),
    ("missing field", "missing key"),
    ("expected a sequence", "expected a list in [ ]"),
    ("expected a map", "expected a table"),
    ("expected u32", FROM_ZERO),
    ("expected u64", FROM_ZERO),
    ("expected a nonzero u32", FROM_ONE),
    ("expected a nonzero u64", FROM_ONE),
    ("expected a nonzero usize", FROM_ONE),
    ("expected f64", "expected a number, without quotes"),
];

/// What copying from a web page or a chat brings along, and is hard to see.
const LOOKALIKES: [(&[char], &str); 3] = [
    (&['\u{a0}', '\u{202f}', '\u{200b}'], "a no-break or invisible space: type it again"),
    (&['“', '”', '‘', '’', '„'], "curly quotes: use straight ones"),
    (&['`'], "backticks: remove them"),
];

/// It quotes neither the line nor a text value, which may hold a secret.
pub fn explain(error: &toml::de::Error, text: &str, file: &Path) -> Error {
    let at = error.span().map_or(0, |span| text.floor_char_boundary(span.start));
    let line_start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);

    let mut message = error.message().trim_end().to_owned();
    if message.starts_with("invalid type: string ")
        && let Some((_, expected)) = message.rsplit_once(", expected ")
    {
        message = format!("invalid type: string, expected {expected}");
    }
    for (theirs, ours) in WORDING {
        message = message.replace(theirs, ours);
    }

    let code = text[line_start..].split(['\n', '#']).next().unwrap_or_default();
    if let Some((_, what)) = LOOKALIKES.iter().find(|(characters, _)| code.contains(*characters)) {
        message += &format!("; the line has {what}");
    }
    if code.trim_end().ends_with("flow]") {
        message += "; each flow rule is a table with two pairs of brackets, such as [[flow]]";
    }
    at_byte(at, text, file, message)
}

/// A fault at this byte of the file's text.
pub fn at_byte(at: usize, text: &str, file: &Path, cause: String) -> Error {
    let before = &text[..text.floor_char_boundary(at)];
    let line = before.matches('\n').count() + 1;
    let column = before.chars().rev().take_while(|character| *character != '\n').count() + 1;
    Error::Syntax { file: file.to_owned(), line, column, cause }
}
