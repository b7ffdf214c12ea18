//! The errors and warnings of the checker.

mod code;
mod log;
mod render;
mod suggest;

use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) use self::code::Code;
pub(crate) use self::log::{Entry, Log};
pub(crate) use self::suggest::{is_typo_of, nearest};
use crate::Source;
use crate::flow::Flow;
use crate::source::Span;
use crate::text::{Clipped, Quoted};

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

/// One error or warning. It displays as one line of plain text, for a model to repair from.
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
    /// For `forbidden-flow`: the hops and the rule, which `message` has as text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flow: Option<Box<Flow>>,
    #[serde(skip)]
    layout: Layout,
}

/// What only [`Diagnostic::render`] shows. JSON drops it, so it takes no part in equality.
#[derive(Clone, Debug, Default)]
struct Layout {
    span: Option<Span>,
    /// Whether the first candidate is near enough to be what was meant.
    suggests: bool,
    note: Option<Box<str>>,
}

impl PartialEq for Layout {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Diagnostic {
    /// The message for a terminal: the line, a caret and the valid names, in colour if `styled`.
    /// Control characters from the plan or the catalog are made harmless.
    pub fn render(&self, source: &Source, styled: bool) -> String {
        render::render(self, source, styled)
    }

    fn suggestion(&self) -> Option<String> {
        let nearest = self.candidates.first().filter(|_| self.layout.suggests)?;
        Some(format!("did you mean {}?", Quoted(nearest)))
    }

    /// The valid names, unless the suggested one is the only one.
    fn alternatives(&self) -> Option<String> {
        let names: Vec<String> =
            self.candidates.iter().map(|name| Quoted(name).to_string()).collect();
        (names.len() > usize::from(self.layout.suggests))
            .then(|| format!("valid here: {}", names.join(", ")))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = if self.severity == Severity::Error { "error" } else { "warning" };
        write!(
            f,
            "{severity}[{}] line {}, column {}",
            Clipped(&self.code, 100),
            self.line,
            self.column
        )?;
        if let Some(step) = &self.step {
            write!(f, ", step {}", Quoted(step))?;
        }
        write!(f, ": {}", Clipped(&self.message, usize::MAX))?;
        if let Some(suggestion) = self.suggestion() {
            write!(f, "; {suggestion}")?;
        }
        self.alternatives().map_or(Ok(()), |names| write!(f, " ({names})"))
    }
}

/// A plan that did not pass. It displays as one line of plain text for each diagnostic.
#[derive(Clone, Debug)]
pub struct Rejected {
    source: Source,
    diagnostics: Vec<Diagnostic>,
}

impl Rejected {
    pub(crate) fn new(source: Source, diagnostics: Vec<Diagnostic>) -> Self {
        Self { source, diagnostics }
    }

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
