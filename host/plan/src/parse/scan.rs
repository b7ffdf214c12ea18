//! Reads one JSON value, with the liberties that models and people take: comments, trailing commas,
//! single quotes and Python's constants.
//!
//! Written by hand because a plan sits among prose: the reader must say where the value ends, and
//! whether a broken one was merely cut off.

use std::sync::Arc;

use super::json::{Decoded, Document, Enclosure, Json, Kind, Node};
use super::syntax_error::{MAX_NESTING, SyntaxError};
use crate::source::Span;

/// Reads the value at `start` into `document`, replacing what it held, and returns where the value
/// ends. `text` must be the document's own.
pub(super) fn value(
    document: &mut Document,
    text: &str,
    start: usize,
) -> Result<usize, SyntaxError> {
    document.nodes.clear();
    document.decoded.clear();
    let mut scanner = Scanner { document, text, at: start };
    scanner.value(0)?;
    Ok(scanner.at)
}

/// Reads the document's whole text as one value.
fn whole(document: &mut Document) -> Result<(), SyntaxError> {
    let text = Arc::clone(&document.text);
    let offset = skip_trivia(&text, value(document, &text, 0)?);
    if offset == text.len() {
        Ok(())
    } else {
        Err(SyntaxError::new(offset, "nothing after the closing bracket"))
    }
}

/// The JSON inside a string, or where and why it is malformed.
pub(super) type Embedded<'a> = Result<Json<'a>, (Span, &'a SyntaxError)>;

impl<'a> Json<'a> {
    /// The object inside this string; `None` if this is no string that starts like an object.
    pub(super) fn embedded(self) -> Option<Embedded<'a>> {
        self.embedded_from('{')
    }

    /// The array inside this string; `None` if this is no string that starts like an array.
    pub(super) fn embedded_array(self) -> Option<Embedded<'a>> {
        self.embedded_from('[')
    }

    /// The object or array inside this string, or else this value itself.
    pub(super) fn or_embedded(self) -> Self {
        self.embedded().or_else(|| self.embedded_array()).and_then(Result::ok).unwrap_or(self)
    }

    fn embedded_from(self, opener: char) -> Option<Embedded<'a>> {
        let decoded = self.decoded().filter(|it| it.text.trim_start().starts_with(opener))?;
        let inner = decoded.inner.get_or_init(|| {
            let mut inner = Document::new(Arc::new(decoded.text.clone()));
            let outer = self.document.origin.clone();
            inner.origin = Some(Arc::new(Enclosure { shifts: decoded.shifts.clone(), outer }));
            Box::new(whole(&mut inner).map(|()| inner))
        });
        Some(match &**inner {
            Ok(document) => Ok(document.root()),
            Err(error) => Err((self.span_of(error.offset..error.offset), error)),
        })
    }
}

/// Skips white space and comments.
#[inline]
pub(super) fn skip_trivia(text: &str, mut at: usize) -> usize {
    loop {
        let past = |end: &str, from: usize| {
            text[from..].find(end).map_or(text.len(), |found| from + found + end.len())
        };
        at = match text.as_bytes()[at..] {
            [b' ' | b'\n' | b'\r' | b'\t', ..] => at + 1,
            // A no-break space, as web pages indent with.
            [0xC2, 0xA0, ..] => at + 2,
            [b'/', b'/', ..] => past("\n", at),
            // Not in `[#12]`, which is prose.
            [b'#', ..] if !text[..at].ends_with(['[', '{']) => past("\n", at),
            [b'/', b'*', ..] => past("*/", at + 2),
            _ => return at,
        };
    }
}

struct Scanner<'a> {
    document: &'a mut Document,
    text: &'a str,
    at: usize,
}

impl Scanner<'_> {
    fn fail<T>(&self, expected: &'static str) -> Result<T, SyntaxError> {
        Err(SyntaxError::new(self.at, expected))
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn next_token(&mut self) -> Option<u8> {
        self.at = skip_trivia(self.text, self.at);
        self.peek()
    }

    fn eat(&mut self, wanted: impl Fn(u8) -> bool) -> bool {
        let found = self.peek().is_some_and(wanted);
        self.at += usize::from(found);
        found
    }

    fn push(&mut self, kind: Kind, start: usize, link: usize) {
        self.document.nodes.push(Node { kind, span: Span::new(start, self.at), link: link as u32 });
    }

    fn value(&mut self, depth: usize) -> Result<(), SyntaxError> {
        match self.next_token() {
            Some(b'{' | b'[') if depth == MAX_NESTING => Err(SyntaxError::too_deep(self.at)),
            Some(b'{') => self.container(Kind::Object, b'}', depth + 1),
            Some(b'[') => self.container(Kind::Array, b']', depth + 1),
            Some(quote @ (b'"' | b'\'')) => self.string(quote),
            Some(b'-' | b'0'..=b'9') => self.number(),
            _ => self.word(),
        }
    }

    fn container(&mut self, kind: Kind, closer: u8, depth: usize) -> Result<(), SyntaxError> {
        let (start, index) = (self.at, self.document.nodes.len());
        self.push(kind, start, 0);
        self.at += 1;
        while self.next_token() != Some(closer) {
            if kind == Kind::Object {
                self.key()?;
            }
            self.value(depth)?;
            match self.next_token() {
                Some(b',') => self.at += 1,
                Some(byte) if byte == closer => {}
                _ => {
                    return self.fail(if kind == Kind::Object {
                        "`,` or `}`"
                    } else {
                        "`,` or `]`"
                    });
                }
            }
        }
        self.at += 1;
        let link = (self.document.nodes.len() - index - 1) as u32;
        self.document.nodes[index] = Node { kind, span: Span::new(start, self.at), link };
        Ok(())
    }

    fn key(&mut self) -> Result<(), SyntaxError> {
        let Some(quote @ (b'"' | b'\'')) = self.peek() else {
            return self.fail("a key in straight quotes, or `}`");
        };
        self.string(quote)?;
        self.next_token();
        if self.eat(|byte| byte == b':') { Ok(()) } else { self.fail("`:` after the key") }
    }

    fn word(&mut self) -> Result<(), SyntaxError> {
        let start = self.at;
        while self.eat(|byte| byte.is_ascii_alphabetic()) {}
        let kind = match &self.text[start..self.at] {
            "true" | "True" => Kind::True,
            "false" | "False" => Kind::False,
            "null" | "None" => Kind::Null,
            _ => {
                // At the end of the text, `tru` is a value that was cut off.
                self.at = if self.at == self.text.len() { self.at } else { start };
                return self.fail("a value; text goes in quotes");
            }
        };
        self.push(kind, start, 0);
        Ok(())
    }

    fn number(&mut self) -> Result<(), SyntaxError> {
        let start = self.at;
        self.eat(|byte| byte == b'-');
        if !self.eat(|byte| byte == b'0') {
            self.digits()?;
        }
        if self.eat(|byte| byte == b'.') {
            self.digits()?;
        }
        if self.eat(|byte| matches!(byte, b'e' | b'E')) {
            self.eat(|byte| matches!(byte, b'+' | b'-'));
            self.digits()?;
        }
        self.push(Kind::Number, start, 0);
        Ok(())
    }

    fn digits(&mut self) -> Result<(), SyntaxError> {
        let start = self.at;
        while self.eat(|byte| byte.is_ascii_digit()) {}
        if self.at > start { Ok(()) } else { self.fail("a digit") }
    }

    fn string(&mut self, quote: u8) -> Result<(), SyntaxError> {
        let start = self.at;
        self.at += 1;
        let first_run = self.plain_run(quote);
        let inside = self.text[first_run.clone()].trim_ascii_start();
        let may_hold_json = inside.starts_with(['{', '[']) && !inside.starts_with("{{");
        if !may_hold_json && self.eat(|byte| byte == quote) {
            self.push(Kind::String, start, 0);
            return Ok(());
        }
        let (mut decoded, mut run) = (Decoded::default(), first_run);
        loop {
            decoded.shifts.0.push((decoded.text.len() as u32, run.start as u32));
            decoded.text.push_str(&self.text[run]);
            if self.eat(|byte| byte == quote) {
                break;
            }
            if !self.eat(|byte| byte == b'\\') {
                return self.fail("a closing quote; write a line break in text as `\\n`");
            }
            decoded.text.push(self.escape()?);
            run = self.plain_run(quote);
        }
        self.document.decoded.push(decoded);
        self.push(Kind::String, start, self.document.decoded.len());
        Ok(())
    }

    fn plain_run(&mut self, quote: u8) -> std::ops::Range<usize> {
        let rest = &self.text.as_bytes()[self.at..];
        let length =
            rest.iter().position(|&byte| byte == quote || matches!(byte, b'\\' | b'\n' | b'\r'));
        let start = self.at;
        self.at += length.unwrap_or(rest.len());
        start..self.at
    }

    fn escape(&mut self) -> Result<char, SyntaxError> {
        let character = match self.peek() {
            Some(same @ (b'"' | b'\'' | b'\\' | b'/')) => char::from(same),
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            Some(b'b') => '\u{8}',
            Some(b'f') => '\u{c}',
            Some(b'u') => return self.unicode_escape(),
            _ => return self.fail("an escape such as `\\n`; write a backslash as `\\\\`"),
        };
        self.at += 1;
        Ok(character)
    }

    fn unicode_escape(&mut self) -> Result<char, SyntaxError> {
        let mut units = [self.code_unit()?, 0];
        if (0xD800..0xDC00).contains(&units[0])
            && self.eat(|byte| byte == b'\\')
            && self.peek() == Some(b'u')
        {
            units[1] = self.code_unit()?;
        }
        let character = char::decode_utf16(units).next().and_then(Result::ok);
        character.map_or_else(|| self.fail("both halves of a surrogate pair"), Ok)
    }

    /// Reads `u` and four hexadecimal digits.
    fn code_unit(&mut self) -> Result<u16, SyntaxError> {
        self.at += 1;
        (0..4).try_fold(0, |unit, _| {
            let Some(digit) = self.peek().and_then(|byte| char::from(byte).to_digit(16)) else {
                return self.fail("four hexadecimal digits after `\\u`");
            };
            self.at += 1;
            Ok(unit << 4 | digit as u16)
        })
    }
}
