//! What lies behind an action: the classes that flow rules can name.

use std::ops::Not;

use serde::{Deserialize, Serialize};

use crate::{ActionDef, Effect};

/// What an action can reach. A `pure` action reaches nothing, whatever is set here.
///
/// It also decides an action's stores: what goes into a `write` is carried by the later calls of
/// each of them. All actions that touch files share one store, and so do all that touch the network.
/// Besides, actions share one if their names are equal up to the first dot, or have no dot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Touches {
    /// It reads or writes files: `$files`.
    #[serde(skip_serializing_if = "Not::not")]
    pub files: bool,
    /// It makes requests: `$network`.
    #[serde(skip_serializing_if = "Not::not")]
    pub network: bool,
    /// It is a tool of an MCP server: `$mcp`.
    #[serde(skip_serializing_if = "Not::not")]
    pub mcp: bool,
    /// It asks a model: `$model`.
    #[serde(skip_serializing_if = "Not::not")]
    pub model: bool,
}

impl Touches {
    /// The annotation with which an action declares what it touches: any of `files`, `network`,
    /// `mcp` and `model`, separated by commas.
    pub const ANNOTATION: &str = "touches";

    /// These, and what `def` declares.
    pub(crate) fn with_declared(self, def: &ActionDef) -> Self {
        if def.effect == Effect::Pure {
            return Self::default();
        }
        let declared = def.annotations.get(Self::ANNOTATION).map_or("", String::as_str);
        let has = |class: &str| declared.split(',').any(|word| word.trim() == class);
        Self {
            files: self.files || has("files"),
            network: self.network || has("network"),
            mcp: self.mcp || has("mcp"),
            model: self.model || has("model"),
        }
    }

    pub(crate) fn is_nothing(&self) -> bool {
        *self == Self::default()
    }
}
