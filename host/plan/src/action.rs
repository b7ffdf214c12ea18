//! What an action declares about itself.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::schema::ports;
use crate::{Schema, SchemaError};

/// How far an action reaches, from the narrowest to the widest. The host schedules by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Effect {
    /// No files and no network.
    Pure,
    /// Reads files, and makes HTTP GET and HEAD requests.
    Read,
    /// Changes things.
    Write,
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pure => "pure",
            Self::Read => "read",
            Self::Write => "write",
        })
    }
}

/// A named input or output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Port {
    /// The name that plans use.
    pub name: Arc<str>,
    /// What it is for; may be empty.
    pub description: String,
    /// The values that it takes or gives.
    pub schema: Schema,
    /// Whether it always has a value.
    pub required: bool,
}

impl Port {
    /// A required port without a description.
    pub fn new(name: impl Into<Arc<str>>, schema: Schema) -> Self {
        Self { name: name.into(), description: String::new(), schema, required: true }
    }

    /// One port for each property of an object schema, each with the `$defs` that it needs.
    pub fn from_object_schema(schema: &serde_json::Value) -> Result<Vec<Self>, SchemaError> {
        ports::split(schema).map(|(ports, _)| ports)
    }

    /// The object schema that has `ports` as its properties.
    pub fn to_object_schema(ports: &[Self]) -> serde_json::Value {
        ports::join(ports)
    }
}

/// An action's name, ports and effect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ActionDef {
    /// The full name, such as `fs.read_text`.
    pub name: Arc<str>,
    /// What it does; may be empty.
    pub description: String,
    /// What it takes.
    pub inputs: Vec<Port>,
    /// What it gives.
    pub outputs: Vec<Port>,
    /// How far it reaches.
    pub effect: Effect,
    /// Hints, such as `idempotent` = `true`.
    pub annotations: BTreeMap<String, String>,
    /// A catalog's tool that takes inputs beyond those it lists.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) open_inputs: bool,
    /// A catalog's tool that may give outputs beyond those it lists.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) open_outputs: bool,
}

impl ActionDef {
    /// A `write` action without ports.
    pub fn new(name: impl Into<Arc<str>>) -> Self {
        Self {
            name: name.into(),
            description: String::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            effect: Effect::Write,
            annotations: BTreeMap::new(),
            open_inputs: false,
            open_outputs: false,
        }
    }

    /// Whether the annotation `key` is `true`.
    pub fn is_annotated(&self, key: &str) -> bool {
        self.annotations.get(key).is_some_and(|value| value == "true")
    }
}
