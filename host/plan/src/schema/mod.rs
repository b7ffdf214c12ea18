//! JSON Schemas of ports.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Value;

/// A JSON Schema that is safe to validate against. Compiled once, on first use; cheap to clone.
///
/// Deserializing neither vets nor compiles, so that cached manifests load fast; a schema that then
/// turns out unsound fails every value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schema(Arc<serde_json::Value>);

/// Why a schema is unsound, or why a value does not fit one.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct SchemaError(String);

impl Schema {
    /// Vets a schema from anyone: no remote reference, no `$ref` cycle that consumes no input, only
    /// patterns that match in linear time, bounded size, depth and fan-out.
    pub fn new(_json: serde_json::Value) -> Result<Self, SchemaError> {
        todo!()
    }

    /// The schema that every value fits.
    pub fn any() -> Self {
        Self(Arc::new(serde_json::json!({})))
    }

    /// The schema as it was given.
    pub fn json(&self) -> &serde_json::Value {
        &self.0
    }

    /// Validates `value`, without copying it. Where the schema asks for bytes and the value is base64
    /// text, it is decoded in place; bytes where only plain text is allowed do not fit.
    /// The error says where and why, and quotes little of the value.
    pub fn admit(&self, _value: &mut Value) -> Result<(), SchemaError> {
        todo!()
    }

    /// Whether some text fits.
    pub fn allows_text(&self) -> bool {
        todo!()
    }

    /// Whether it asks for bytes.
    pub fn is_bytes(&self) -> bool {
        todo!()
    }
}

/// The type in a few words, such as `array of string`.
impl fmt::Display for Schema {
    fn fmt(&self, _f: &mut fmt::Formatter<'_>) -> fmt::Result {
        todo!()
    }
}
