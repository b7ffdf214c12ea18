//! The flows that the checker finds, as plain data.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::FlowRule;
use crate::text::Clipped;

/// One way by which data may get from a source to a call. It displays as one line of plain text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Flow {
    /// The action that the data comes from, or `$inputs`.
    pub source: String,
    /// The action that it reaches.
    pub sink: String,
    /// The input that it reaches; `None` if it only decides whether the call is made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    /// The way, with the source first and the sink last. A long one lacks its middle.
    pub hops: Vec<Hop>,
    /// The rule that it breaks; `None` in [`CallSources`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<FlowRule>,
}

/// A place that data passes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Hop {
    /// Whose text `line` counts in, such as ``task `digest` ``; `None` for the checked plan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
    /// From 1.
    pub line: usize,
    /// The character in that line, from 1.
    pub column: usize,
    /// What happens there, such as ``is stored in `page` ``.
    pub what: String,
}

/// The sources that reach one `write`, or one request to the network, an MCP server or a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CallSources {
    /// The id of the plan's step that makes the call, itself or through a task.
    pub step: String,
    /// That step's line, from 1.
    pub line: usize,
    /// Whether the call is the step's `undo`, or is made by it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub undo: bool,
    /// Within tasks, the ids of the steps that lead to the call, outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inner_steps: Vec<String>,
    /// The action that is called.
    pub action: String,
    /// One for each input and each source that reaches it, and one for each source that decides
    /// whether the call is made. A source is `$inputs`, or an action that is not `pure`.
    pub flows: Vec<Flow>,
}

impl fmt::Display for Hop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}", self.line)?;
        if let Some(within) = &self.within {
            write!(f, " of {}", Clipped(within, 100))?;
        }
        write!(f, ": {}", Clipped(&self.what, 300))
    }
}

impl Flow {
    /// One clause, as in ``data from `http.get` reaches input `to` of `mail.send` ``.
    pub fn summary(&self) -> String {
        let (source, sink) = (Clipped(&self.source, 100), Clipped(&self.sink, 100));
        match &self.input {
            Some(input) => {
                format!("data from `{source}` reaches input `{}` of `{sink}`", Clipped(input, 100))
            }
            None => format!("data from `{source}` decides whether `{sink}` is called"),
        }
    }
}

impl fmt::Display for Flow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hops: Vec<String> = self.hops.iter().map(Hop::to_string).collect();
        write!(f, "{} ({})", self.summary(), hops.join("; "))
    }
}
