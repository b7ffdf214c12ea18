//! Why a request has no result.

use std::fmt::Display;

use planhost::journal::JournalError;
use planhost::{Diagnostic, Rejected};
use serde::Serialize;

/// Why a request has no result. A package picks its exception by `kind`.
#[derive(Debug, Serialize)]
pub struct Error {
    kind: &'static str,
    message: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    diagnostics: Vec<Diagnostic>,
}

impl Error {
    fn new(kind: &'static str, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), diagnostics: Vec::new() }
    }

    /// An argument is missing, or has the wrong shape.
    pub fn usage(message: impl Display) -> Self {
        Self::new("usage", message)
    }

    pub fn config(message: impl Display) -> Self {
        Self::new("config", message)
    }

    pub fn journal(message: impl Display) -> Self {
        Self::new("journal", message)
    }

    pub fn closed() -> Self {
        Self::new("closed", "the host is closed")
    }

    pub fn cancelled() -> Self {
        Self::new("cancelled", "it was cancelled")
    }

    pub fn internal(message: impl Display) -> Self {
        Self::new("internal", format_args!("a fault in planhost itself: {message}"))
    }
}

impl From<Rejected> for Error {
    fn from(rejected: Rejected) -> Self {
        let diagnostics = rejected.diagnostics().to_vec();
        Self { diagnostics, ..Self::new("rejected", rejected.to_string().trim_end()) }
    }
}

impl From<planhost::Error> for Error {
    fn from(error: planhost::Error) -> Self {
        Self::config(error)
    }
}

impl From<planhost_config::Error> for Error {
    fn from(error: planhost_config::Error) -> Self {
        Self::config(error)
    }
}

impl From<JournalError> for Error {
    fn from(error: JournalError) -> Self {
        Self::journal(error)
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::internal(error)
    }
}
