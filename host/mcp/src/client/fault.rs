//! Why a request to a server has no result.

use planhost_plan::text::Clipped;
use rmcp::model::ErrorData;

/// Each displays as a sentence, and holds words that follow the server's name.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    /// Its process could not be started, or its address is unusable. The words stand alone.
    #[error("{0}")]
    NotStarted(String),
    /// The server answered with an error.
    #[error("the server refused: {}", .0.message)]
    Refused(ErrorData),
    /// What the server did instead of answering. It may have acted on the request.
    #[error("the server {0}")]
    Broken(String),
    /// No connection was made, so the server has not seen the request.
    #[error("the server {0}")]
    Unreachable(String),
    /// HTTP 401 or 403.
    #[error("the server {0}")]
    Unauthorized(String),
    /// HTTP 429.
    #[error("the server {what}")]
    RateLimited { what: String, retry_after_ms: Option<u32> },
    /// The server no longer knows the session. If `is_unread`, it has surely not acted on the request.
    #[error("the server {what}")]
    SessionLost { what: String, is_unread: bool },
}

impl Fault {
    pub fn broke_protocol(error: impl ToString) -> Self {
        Self::Broken(format!("broke the protocol: {}", Clipped(&error.to_string(), 300)))
    }
}
