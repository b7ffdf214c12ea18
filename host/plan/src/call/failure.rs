//! Why a call, a hook or a run did not succeed.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Value;

/// The most bytes of a code, a message or a log line that are kept where no limit counts them.
pub const MAX_SHORT_TEXT: usize = 16 << 10;

/// The codes of failures whose source is the host.
#[allow(missing_docs, reason = "the manual's table of error codes describes them")]
pub mod code {
    pub const CANCELLED: &str = "cancelled";
    pub const DENIED: &str = "denied";
    pub const DISABLED: &str = "disabled";
    pub const INVALID_INPUT: &str = "invalid-input";
    pub const INVALID_OUTPUT: &str = "invalid-output";
    pub const INVALID_PLAN: &str = "invalid-plan";
    pub const JOURNAL_FAILED: &str = "journal-failed";
    pub const LIMIT_EXCEEDED: &str = "limit-exceeded";
    pub const LOAD_FAILED: &str = "load-failed";
    pub const MISSING_VALUE: &str = "missing-value";
    pub const OUT_OF_FUEL: &str = "out-of-fuel";
    pub const OUT_OF_MEMORY: &str = "out-of-memory";
    pub const PANIC: &str = "panic";
    pub const SCRIPT_ERROR: &str = "script-error";
    pub const TIMEOUT: &str = "timeout";
    pub const TRAP: &str = "trap";
}

/// Who reported a failure. A plugin may use any code, but it cannot pose as the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FailureSource {
    /// planhost itself.
    Host,
    /// The plugin or native action that was called.
    Plugin,
}

/// Why a call, a hook or a run did not succeed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failure {
    /// The step that failed; set on a run's error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// Who reported it.
    pub source: FailureSource,
    /// Stable and machine-readable, such as `not-found`.
    pub code: String,
    /// What went wrong, for people. Text from a plugin is as the plugin wrote it.
    pub message: String,
    /// Whether the same call may succeed later.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub retryable: bool,
    /// How long to wait before the next attempt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_after_ms: Option<u32>,
    /// Data for the plan's fallback steps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub details: Option<Value>,
}

impl Failure {
    /// An action's own failure, which is not retried.
    pub fn new(code: impl Into<String>, message: impl fmt::Display) -> Self {
        Self {
            step: None,
            source: FailureSource::Plugin,
            code: code.into(),
            message: message.to_string(),
            retryable: false,
            retry_after_ms: None,
            details: None,
        }
    }

    /// Lets a step's `retry` try again.
    #[must_use]
    pub fn retryable(self) -> Self {
        Self { retryable: true, ..self }
    }

    /// Lets a step's `retry` try again, after this pause instead of its own.
    #[must_use]
    pub fn retry_after_ms(self, ms: u32) -> Self {
        Self { retryable: true, retry_after_ms: Some(ms), ..self }
    }

    /// Adds data for the plan's fallback steps.
    #[must_use]
    pub fn details(self, details: impl Into<Value>) -> Self {
        Self { details: Some(details.into()), ..self }
    }

    /// A failure that planhost itself reports, with one of the [`code`]s.
    pub fn host(code: &str, message: impl fmt::Display) -> Self {
        Self { source: FailureSource::Host, ..Self::new(code, message) }
    }

    /// The failure of a call whose result is no longer wanted.
    pub fn cancelled() -> Self {
        Self::host(code::CANCELLED, "the run was cancelled")
    }

    /// The failure of a call that may not be made.
    pub fn denied(reason: impl fmt::Display) -> Self {
        Self::host(code::DENIED, reason)
    }

    /// The failure of a call that was not done after `ms`.
    pub fn timed_out(ms: u64) -> Self {
        Self::host(
            code::TIMEOUT,
            format_args!("not done after {ms} ms; raise `timeout_ms` to allow more"),
        )
    }

    /// `limit-exceeded`, naming the key under `[limits]` that would allow more.
    pub fn over_limit(what: impl fmt::Display, key: &str) -> Self {
        Self::host(
            code::LIMIT_EXCEEDED,
            format_args!("{what}; raise `{key}` under [limits] to allow more"),
        )
    }

    /// Whether the call was cut short, so that a write may have taken effect all the same.
    pub fn is_cut_short(&self) -> bool {
        self.is_host(code::CANCELLED) || self.is_host(code::TIMEOUT)
    }

    /// Whether planhost itself reported it, with this code.
    pub fn is_host(&self, code: &str) -> bool {
        self.source == FailureSource::Host && self.code == code
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}

impl std::error::Error for Failure {}
