//! What an action declares about itself.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Object, Port};

/// What an action may touch, from the least to the most. It decides which steps overlap.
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
    /// What it may touch.
    pub effect: Effect,
    /// Hints, such as `idempotent` = `true`.
    pub annotations: BTreeMap<String, String>,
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
            open_outputs: false,
        }
    }

    /// Whether it takes inputs beyond those that it lists: see [`Port::collects_others`].
    pub fn takes_other_inputs(&self) -> bool {
        self.inputs.iter().any(|input| input.collects_others)
    }

    /// A call's inputs as the plan wrote them, with the unlisted ones beside the others again.
    pub fn flatten_inputs(&self, inputs: &Object) -> Object {
        let collector = self.inputs.iter().find(|input| input.collects_others).map(|it| &*it.name);
        let listed = inputs.iter().filter(|(name, _)| Some(*name) != collector);
        let others = collector.and_then(|name| inputs.get(name)?.as_object());
        let all = listed.chain(others.into_iter().flat_map(Object::iter));
        all.map(|(name, value)| (name, value.clone())).collect()
    }

    /// Whether the annotation `key` is `true`.
    pub fn is_annotated(&self, key: &str) -> bool {
        self.annotations.get(key).is_some_and(|value| value == "true")
    }
}
