//! How an action fails.

use std::path::Path;
use std::time::Duration;
use std::{fmt, io};

use crate::bindings::planhost::plugin::types::Failure;
use crate::{Json, json};

/// What an action that can fail returns.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with a code that plans can act on.
///
/// `?` converts any standard error: an I/O error gets a code as in [`Error::io`], any other the code `failed`.
#[derive(Debug)]
pub struct Error(Failure);

impl Error {
    /// A failure that is not worth a retry. Keep `code` stable, such as `not-found`.
    pub fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        let (code, message) = (code.into(), message.into());
        Self(Failure { code, message, retryable: false, retry_after_ms: None, details: None })
    }

    /// A failure to use `path`. The path lets the host name the grant that is missing, if one is.
    ///
    /// The code is `not-found`, `permission-denied`, `already-exists`, `is-a-directory`, `not-a-directory`,
    /// `disk-full` or `io-error`.
    pub fn io(error: io::Error, path: impl AsRef<Path>) -> Self {
        let path = path.as_ref().to_string_lossy();
        let cause = error.to_string();
        // WASI numbers its errors in its own way, so the number would only mislead.
        let cause = cause.split(" (os error").next().unwrap_or(&cause);
        Self::new(io_code(&error), format!("{path}: {cause}")).details(json!({ "path": path }))
    }

    /// Says that the same call may succeed later.
    #[must_use]
    pub fn retryable(mut self) -> Self {
        self.0.retryable = true;
        self
    }

    /// Says that the same call may succeed after `delay`.
    #[must_use]
    pub fn retry_after(mut self, delay: Duration) -> Self {
        self.0.retry_after_ms = Some(delay.as_millis().try_into().unwrap_or(u32::MAX));
        self.retryable()
    }

    /// Adds data for the plan's fallback steps and the report.
    #[must_use]
    pub fn details(mut self, details: Json) -> Self {
        self.0.details = Some(details.to_string());
        self
    }

    /// The machine-readable code.
    pub fn code(&self) -> &str {
        &self.0.code
    }
}

fn io_code(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::NotFound => "not-found",
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => "permission-denied",
        io::ErrorKind::AlreadyExists => "already-exists",
        io::ErrorKind::IsADirectory => "is-a-directory",
        io::ErrorKind::NotADirectory => "not-a-directory",
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "disk-full",
        _ => "io-error",
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl<E: std::error::Error + 'static> From<E> for Error {
    fn from(error: E) -> Self {
        let error: &dyn std::error::Error = &error;
        let causes: Vec<_> =
            std::iter::successors(Some(error), |e| e.source()).map(ToString::to_string).collect();
        Self::new(error.downcast_ref().map_or("failed", io_code), causes.join(": "))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        error.0
    }
}
