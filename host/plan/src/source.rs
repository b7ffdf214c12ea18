//! A plan's text.

use std::sync::Arc;

use crate::text;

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
    unreadable: Option<Unreadable>,
}

/// Why a file did not become text.
#[derive(Clone, Debug)]
pub(crate) enum Unreadable {
    TooLarge,
    Encoding { offset: usize, message: Arc<str> },
}

impl Source {
    /// The largest plan that is read. A caller that reads a stream need take only one byte more.
    pub const MAX_BYTES: usize = 32 << 20;

    /// [Decodes](text::decode) a file's contents. Bytes that are not text, or too many, become a
    /// diagnostic when the plan is checked.
    pub fn from_bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        let is_too_large = bytes.len() > Self::MAX_BYTES;
        let (text, mut unreadable) = match text::decode(bytes) {
            Ok(text) => (text, None),
            Err(error) => {
                let message = error.to_string().into();
                (error.lossy, Some(Unreadable::Encoding { offset: error.offset, message }))
            }
        };
        if is_too_large {
            unreadable = Some(Unreadable::TooLarge);
        }
        Self { name: name.into(), text: Arc::new(text), unreadable }
    }

    /// Why the file could not be read as text, if it could not: it is too large, or badly encoded.
    pub fn decoding_error(&self) -> Option<String> {
        Some(match self.unreadable.as_ref()? {
            Unreadable::TooLarge => {
                format!("the file is larger than {} MiB", Self::MAX_BYTES >> 20)
            }
            Unreadable::Encoding { message, .. } => message.to_string(),
        })
    }

    pub(crate) fn unreadable(&self) -> Option<&Unreadable> {
        self.unreadable.as_ref()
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

impl From<String> for Source {
    fn from(mut text: String) -> Self {
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        let unreadable = (text.len() > Self::MAX_BYTES).then_some(Unreadable::TooLarge);
        Self { name: "plan".into(), text: Arc::new(text), unreadable }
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
