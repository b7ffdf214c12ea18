//! Turns a file's bytes into text.

use std::borrow::Cow;

/// Why bytes are not text. The message names the line, the cause and the fix.
#[derive(Clone, Debug, thiserror::Error)]
#[error("line {line} {cause}; save the file as UTF-8")]
pub struct DecodeError {
    line: usize,
    cause: String,
    /// The text with `U+FFFD` for what did not fit, and the offset of the first fault in it.
    pub(crate) lossy: String,
    pub(crate) offset: usize,
}

/// Decodes UTF-8, or UTF-16 where a byte-order mark says so. The mark is dropped.
pub fn decode<'a>(bytes: impl Into<Cow<'a, [u8]>>) -> Result<String, DecodeError> {
    let bytes = bytes.into();
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    // UTF-16 of Latin text is valid UTF-8, in which every other character is NUL.
    let (offset, cause) = if let Some(offset) = super::cut(&text, 4).0.find('\0') {
        (offset, "has NUL bytes, as UTF-32 has, and UTF-16 without a byte-order mark".into())
    } else if is_malformed {
        let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
        (offset, format!("is not {}", encoding.name()))
    } else if matches!(text, Cow::Borrowed(text) if text.len() == bytes.len()) {
        // The bytes are the text, so those that were handed over need no copy.
        return Ok(String::from_utf8(bytes.into_owned()).unwrap_or_default());
    } else {
        return Ok(text.into_owned());
    };
    let line = text[..offset].matches('\n').count() + 1;
    Err(DecodeError { line, cause, lossy: text.into_owned(), offset })
}
