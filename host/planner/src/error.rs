//! Why there is no plan.

use std::fmt;

use planhost_plan::{Diagnostic, Rejected, Source};

/// The kind of an [`Error`]. It displays as its stable code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorCode {
    /// The last reply was empty, a refusal, or prose alone.
    NoPlanGenerated,
    /// The last reply was cut off, invalid, or still rejected by the checker.
    PlanMalformed,
    /// The last reply was ambiguous, such as two different plans.
    OutputUnclear,
    /// The request failed in a way that retrying cannot mend.
    BrainQueryFailed,
    /// A temporary error was still there after the last retry.
    MaxRetriesReached,
}

impl ErrorCode {
    /// The code, such as `ACCOMPLISH_ERROR_LLM_PLAN_MALFORMED`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::NoPlanGenerated => "ACCOMPLISH_ERROR_LLM_NO_PLAN_GENERATED",
            Self::PlanMalformed => "ACCOMPLISH_ERROR_LLM_PLAN_MALFORMED",
            Self::OutputUnclear => "ACCOMPLISH_ERROR_LLM_OUTPUT_UNCLEAR",
            Self::BrainQueryFailed => "ACCOMPLISH_ERROR_BRAIN_QUERY_FAILED",
            Self::MaxRetriesReached => "ACCOMPLISH_ERROR_MAX_RETRIES_REACHED",
        }
    }
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// Why the planner gave up.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{code}: {message}")]
#[non_exhaustive]
pub struct Error {
    /// The kind of failure.
    pub code: ErrorCode,
    /// What happened, on one line.
    pub message: String,
    /// The id of every request of the session that had one, oldest first.
    pub request_ids: Vec<String>,
    rejected: Option<Box<Rejected>>,
}

impl Error {
    pub(crate) fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), request_ids: Vec::new(), rejected: None }
    }

    pub(crate) fn malformed(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::PlanMalformed, message)
    }

    pub(crate) fn with_rejected(self, rejected: Option<Rejected>) -> Self {
        Self { rejected: rejected.map(Box::new), ..self }
    }

    /// What the checker said about the last reply; empty where it had no part in the failure.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        self.rejected.as_deref().map_or(&[], Rejected::diagnostics)
    }

    /// The text that the diagnostics point into.
    pub fn rejected_plan(&self) -> Option<&Source> {
        self.rejected.as_deref().map(Rejected::plan)
    }
}

impl From<Rejected> for Error {
    fn from(rejected: Rejected) -> Self {
        let has = |code| rejected.diagnostics().iter().any(|diagnostic| diagnostic.code == code);
        let error = if has("multiple-plans") {
            Self::new(ErrorCode::OutputUnclear, "the reply holds more than one plan")
        } else if has("truncated") {
            Self::malformed("the reply breaks off before its plan ends")
        } else {
            Self::malformed("the checker rejected the plan")
        };
        error.with_rejected(Some(rejected))
    }
}
