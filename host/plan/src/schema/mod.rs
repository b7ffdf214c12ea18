//! JSON Schemas: vetting them, validating values against them, and reading them as types.
//!
//! Whatever looks into a schema does so through [`keywords`].

mod bytes;
mod describe;
mod export;
mod import;
mod instance;
pub mod keywords;
mod kinds;
mod learnt;
mod overlap;
pub(crate) mod ports;
pub(crate) mod repair;
mod simple;
mod types;
mod validator;
mod vet;
mod walk;

use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value as Json;

pub(crate) use self::kinds::Kinds;
pub use self::ports::Port;
use self::simple::Simple;
pub(crate) use self::types::{Field, Type, Types, Variant};
use self::validator::Validator;
use crate::Value;

/// A JSON Schema that is safe to validate against. Compiled once, on first use; cheap to clone.
///
/// Deserializing neither vets nor compiles, so that cached manifests load fast; a schema that then
/// turns out invalid fails every value.
#[derive(Clone)]
pub struct Schema(Arc<Inner>);

struct Inner {
    json: Json,
    simple: OnceLock<Option<Simple>>,
    validator: OnceLock<Result<Validator, SchemaError>>,
}

/// Why a schema is invalid, or why a value does not fit one.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct SchemaError(String);

impl Schema {
    /// Vets a schema from anyone: no remote reference, no `$ref` cycle that consumes no input, only
    /// patterns that match in linear time, bounded size, depth and fan-out.
    pub fn new(json: serde_json::Value) -> Result<Self, SchemaError> {
        vet::size(&json)?;
        let schema = Self::unvetted(json);
        if schema.simple().is_none() {
            schema.validator()?;
        }
        Ok(schema)
    }

    pub(crate) fn unvetted(json: Json) -> Self {
        Self(Arc::new(Inner { json, simple: OnceLock::new(), validator: OnceLock::new() }))
    }

    /// The schema that every value fits.
    pub fn any() -> Self {
        Self::unvetted(serde_json::json!({}))
    }

    /// The schema as it was given.
    pub fn json(&self) -> &serde_json::Value {
        &self.0.json
    }

    /// Validates `value`, without copying it. Where the schema asks for bytes and the value is base64
    /// text, it is decoded in place; bytes where only plain text is allowed do not fit.
    /// The error says where and why, and quotes little of the value.
    pub fn admit(&self, value: &mut Value) -> Result<(), SchemaError> {
        let plainly_fits = |value: &Value| self.simple().is_some_and(|simple| simple.fits(value));
        if plainly_fits(value) {
            return Ok(());
        }
        if self.simple().is_some()
            || self.validator()?.stats.mentions_bytes
            || bytes::occur_in(value)
        {
            bytes::convert(self, value)?;
        }
        if plainly_fits(value) { Ok(()) } else { self.validator()?.validate(value) }
    }

    /// Whether `null` fits.
    pub(crate) fn allows_null(&self) -> bool {
        match self.simple() {
            Some(simple) => simple.fits(&Value::Null),
            None => self.admit(&mut Value::Null).is_ok(),
        }
    }

    /// Whether some text fits.
    pub fn allows_text(&self) -> bool {
        self.kinds().meets(Kinds::TEXT | Kinds::BYTES)
    }

    /// Whether it asks for bytes.
    pub fn is_bytes(&self) -> bool {
        self.kinds().without(Kinds::NULL) == Kinds::BYTES
    }

    /// How many patterns were compiled for it.
    pub(crate) fn patterns(&self) -> usize {
        self.0
            .validator
            .get()
            .and_then(|compiled| compiled.as_ref().ok())
            .map_or(0, |validator| validator.stats.patterns)
    }

    fn kinds(&self) -> Kinds {
        self.simple().map_or_else(|| self.inspect(Types::kinds), Simple::kinds)
    }

    fn inspect<'a, T>(&'a self, question: impl FnOnce(&mut Types<'a>, Type) -> T) -> T {
        let mut types = Types::default();
        let own = types.of(self);
        question(&mut types, own)
    }

    fn simple(&self) -> Option<&Simple> {
        self.0.simple.get_or_init(|| Simple::read(&self.0.json)).as_ref()
    }

    fn validator(&self) -> Result<&Validator, SchemaError> {
        self.0
            .validator
            .get_or_init(|| Validator::compile(&self.0.json))
            .as_ref()
            .map_err(Clone::clone)
    }
}

impl SchemaError {
    /// A fault in the part of a value that the JSON pointer `place` names.
    pub(crate) fn at(place: &str, fault: impl fmt::Display) -> Self {
        Self(if place.is_empty() {
            fault.to_string()
        } else {
            format!("at {}: {fault}", crate::text::Quoted(place))
        })
    }
}

/// The type in a few words, such as `array of string`. With `{:#}`, objects list their fields.
impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.inspect(if f.alternate() { Types::describe_fully } else { Types::describe }))
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Schema({})", self.json())
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.json() == other.json()
    }
}

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Schema {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Json::deserialize(deserializer).map(Self::unvetted)
    }
}
