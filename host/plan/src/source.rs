//! A plan's text.

use std::sync::Arc;

/// A range of bytes in a plan's text.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    /// A plan's size limit keeps every offset within 32 bits.
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn start(self) -> usize {
        self.start as usize
    }

    pub fn end(self) -> usize {
        self.end as usize
    }
}

/// A plan's text, decoded, with the name that diagnostics show. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Source {
    name: Arc<str>,
    text: Arc<String>,
    flaw: Option<Flaw>,
}

/// What kept a file from becoming text.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Flaw {
    TooLarge,
    /// Where in the text the first bytes stood that could not be decoded.
    Encoding(usize),
}

impl Source {
    /// The largest plan that is read. A caller that reads a stream need take only one byte more.
    pub const MAX_BYTES: usize = 32 << 20;

    /// Decodes a file's contents: UTF-8 or UTF-16, with a BOM or without. Bytes that are neither
    /// become a diagnostic when the plan is checked.
    pub fn from_bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        let too_large = (bytes.len() > Self::MAX_BYTES).then_some(Flaw::TooLarge);
        let (text, undecoded) = match bytes[..] {
            [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => (String::new(), Some(0)),
            [0xFF, 0xFE, ref rest @ ..] => decode_utf16(rest, u16::from_le_bytes),
            [0xFE, 0xFF, ref rest @ ..] => decode_utf16(rest, u16::from_be_bytes),
            [1..=0x7F, 0, ..] => decode_utf16(&bytes, u16::from_le_bytes),
            [0, 1..=0x7F, ..] => decode_utf16(&bytes, u16::from_be_bytes),
            [0xEF, 0xBB, 0xBF, ref rest @ ..] => decode_utf8(rest.to_vec()),
            _ => decode_utf8(bytes),
        };
        Self {
            name: name.into(),
            text: Arc::new(text),
            flaw: too_large.or(undecoded.map(Flaw::Encoding)),
        }
    }

    /// Why the text is not the file's, if it is not: for readers of other files than plans.
    #[doc(hidden)]
    pub fn decoding_error(&self) -> Option<String> {
        self.flaw.map(|flaw| match flaw {
            Flaw::TooLarge => format!("the file is larger than {} MiB", Self::MAX_BYTES >> 20),
            Flaw::Encoding(offset) => {
                let line = self.text[..offset].matches('\n').count() + 1;
                format!("line {line} is neither UTF-8 nor UTF-16; save the file as UTF-8")
            }
        })
    }

    pub(crate) fn flaw(&self) -> Option<Flaw> {
        self.flaw
    }

    pub(crate) fn shared_text(&self) -> Arc<String> {
        Arc::clone(&self.text)
    }

    /// The name that diagnostics show; `plan` for plain text.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The decoded text.
    pub fn text(&self) -> &str {
        &self.text
    }
}

/// The text, and where its first replacement character stands for bytes that were not UTF-8.
fn decode_utf8(bytes: Vec<u8>) -> (String, Option<usize>) {
    match String::from_utf8(bytes) {
        Ok(text) => (text, None),
        Err(error) => (
            String::from_utf8_lossy(error.as_bytes()).into_owned(),
            Some(error.utf8_error().valid_up_to()),
        ),
    }
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> (String, Option<usize>) {
    let (pairs, odd_byte) = bytes.as_chunks();
    let (mut text, mut undecoded) = (String::with_capacity(pairs.len()), None);
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        undecoded = undecoded.or(character.is_err().then_some(text.len()));
        text.push(character.unwrap_or(char::REPLACEMENT_CHARACTER));
    }
    let undecoded = undecoded.or((!odd_byte.is_empty()).then_some(text.len()));
    (text, undecoded)
}

impl From<String> for Source {
    fn from(mut text: String) -> Self {
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        let flaw = (text.len() > Self::MAX_BYTES).then_some(Flaw::TooLarge);
        Self { name: "plan".into(), text: Arc::new(text), flaw }
    }
}

impl From<&str> for Source {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<&String> for Source {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl From<&serde_json::Value> for Source {
    fn from(plan: &serde_json::Value) -> Self {
        format!("{plan:#}").into()
    }
}
