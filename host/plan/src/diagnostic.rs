//! What the checker has to say.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Source;

/// Whether a diagnostic stops the plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The plan is rejected.
    Error,
    /// The plan may run.
    Warning,
}

/// One fault or remark. It displays as one line of plain text, for a model to repair from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it stops the plan.
    pub severity: Severity,
    /// A stable code, such as `unknown-output`.
    pub code: std::borrow::Cow<'static, str>,
    /// What is wrong.
    pub message: String,
    /// The id of the step that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// The line in the original text, from 1.
    pub line: usize,
    /// The character in that line, from 1.
    pub column: usize,
    /// Up to ten valid names, nearest first.
    #[serde(default)]
    pub candidates: Vec<String>,
}

impl Diagnostic {
    /// The message for a terminal: the line, a caret and the valid names, in colour if `styled`.
    /// Control characters from the plan or the catalog are made harmless.
    pub fn render(&self, _source: &Source, _styled: bool) -> String {
        todo!()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, _f: &mut fmt::Formatter<'_>) -> fmt::Result {
        todo!()
    }
}

/// A plan that did not pass. It displays as one line of plain text for each diagnostic.
#[derive(Clone, Debug)]
pub struct Rejected {
    source: Source,
    diagnostics: Vec<Diagnostic>,
}

impl Rejected {
    /// Every error and warning, in the order of the text.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The text that was checked.
    pub fn plan(&self) -> &Source {
        &self.source
    }
}

impl fmt::Display for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostics.iter().try_for_each(|diagnostic| writeln!(f, "{diagnostic}"))
    }
}

impl std::error::Error for Rejected {}
