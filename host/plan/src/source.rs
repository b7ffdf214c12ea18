//! A plan's text.

use std::sync::Arc;

/// A plan's text, decoded, with the name that diagnostics show. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Source {
    name: Arc<str>,
    text: Arc<String>,
}

impl Source {
    /// The largest plan that is read. A caller that reads a stream need take only one byte more.
    pub const MAX_BYTES: usize = 32 << 20;

    /// Decodes a file's contents: UTF-8 or UTF-16, with a BOM or without. Bytes that are neither
    /// become a diagnostic when the plan is checked.
    pub fn from_bytes(_name: &str, _bytes: impl Into<Vec<u8>>) -> Self {
        todo!()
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
    fn from(text: String) -> Self {
        Self { name: "plan".into(), text: Arc::new(text) }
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
