//! A flow rule, as a config file or a program writes it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Says that data from some actions must not reach some others.
///
/// In a pattern, `*` stands for any text. In place of an action's name, a pattern may have a class:
/// `$files`, `$network`, `$mcp` or `$model` for the actions that [touch](super::Touches) those, or
/// `$write`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a flow rule with `from` and `to`")]
#[non_exhaustive]
pub struct FlowRule {
    /// The sources: `ACTION`, `ACTION:OUTPUT` or `$inputs`.
    pub from: Vec<String>,
    /// The sinks: `ACTION` or `ACTION:INPUT`.
    pub to: Vec<String>,
    /// Actions whose outputs do not carry what went into them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unless: Vec<String>,
    /// Whether a source must not even decide if a sink is called.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub control: bool,
    /// What happens to a plan that breaks the rule.
    #[serde(default)]
    pub then: Then,
}

/// What happens to a plan that breaks a rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Then {
    /// It is rejected with `forbidden-flow`.
    #[default]
    Deny,
    /// It runs, and each call that breaks the rule must be approved.
    Confirm,
}

impl FlowRule {
    /// Denies every flow from these sources to these sinks.
    pub fn new(
        from: impl IntoIterator<Item: Into<String>>,
        to: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        Self {
            from: from.into_iter().map(Into::into).collect(),
            to: to.into_iter().map(Into::into).collect(),
            unless: Vec::new(),
            control: false,
            then: Then::Deny,
        }
    }

    /// Adds actions whose outputs do not carry what went into them.
    pub fn unless(mut self, actions: impl IntoIterator<Item: Into<String>>) -> Self {
        self.unless.extend(actions.into_iter().map(Into::into));
        self
    }

    /// Also keeps the sources from deciding whether a sink is called.
    pub fn control(self) -> Self {
        Self { control: true, ..self }
    }

    /// Asks for approval of the calls that break the rule, and does not reject the plan.
    pub fn confirm(self) -> Self {
        Self { then: Then::Confirm, ..self }
    }

    /// The first rule of `--guard`: confirm a `write` that gets what came from the network, an MCP
    /// tool or a model.
    pub fn guard_writes() -> Self {
        Self::new(["$network", "$mcp", "$model"], ["$write"]).confirm()
    }

    /// The second rule of `--guard`: confirm a call that takes what was read from a file to the
    /// network or an MCP tool.
    pub fn guard_files() -> Self {
        Self::new(["$files"], ["$network", "$mcp"]).confirm()
    }
}

/// As in `from http.* to mail.send:to, unless contacts.lookup`.
impl fmt::Display for FlowRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "from {} to {}", self.from.join(", "), self.to.join(", "))?;
        if !self.unless.is_empty() {
            write!(f, ", unless {}", self.unless.join(", "))?;
        }
        f.write_str(if self.control { ", with control" } else { "" })
    }
}

/// Why a rule would protect less than it seems to. The message names the nearest valid name.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct RuleError {
    /// The key at fault: `from`, `to` or `unless`.
    pub key: &'static str,
    /// The pattern at fault; empty if the key has none.
    pub pattern: String,
    pub(crate) message: String,
}
