//! What the planner needs from a language model.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

/// A language model. The planner does the retrying, so an implementation makes one request per call.
pub trait Model: Send + Sync {
    /// The model's next turn in the conversation.
    fn complete(&self, request: &Request)
    -> impl Future<Output = Result<Reply, ModelError>> + Send;
}

/// A conversation that waits for the model's turn.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// The rules and the catalog.
    pub system: String,
    /// The turns so far. They alternate, begin and end with the user's, and none is empty.
    pub messages: Vec<Message>,
    /// A JSON Schema for the reply. A model may ignore it, or fail with [`FailureKind::SchemaRefused`].
    pub schema: Option<Arc<Value>>,
}

impl Request {
    /// Adds the model's reply, and what is said to it in turn.
    pub(crate) fn send_back(&mut self, reply: Reply, feedback: String) {
        // Servers refuse a turn without text.
        let said = if reply.text.trim().is_empty() { "(no answer)".into() } else { reply.text };
        self.messages.push(Message { role: Role::Assistant, text: said });
        self.messages.push(Message { role: Role::User, text: feedback });
    }
}

/// One turn of a conversation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Message {
    /// Who speaks.
    pub role: Role,
    /// What is said.
    pub text: String,
}

/// Who speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Role {
    /// The planner.
    User,
    /// The model.
    Assistant,
}

/// What the model said.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reply {
    /// The text; may be empty.
    pub text: String,
    /// Why it ends.
    pub ending: Ending,
    /// The server's id for the request.
    pub request_id: Option<String>,
    /// The response's own id.
    pub response_id: Option<String>,
    /// The tokens read.
    pub input_tokens: Option<u64>,
    /// The tokens written.
    pub output_tokens: Option<u64>,
}

impl Reply {
    /// A complete reply, without ids or token counts.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

/// Why a reply ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// The model had finished.
    #[default]
    Complete,
    /// It ran into a token limit.
    CutOff,
    /// The model or a content filter declined.
    Refused,
}

/// A request that gave no reply.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct ModelError {
    /// What the planner should do about it.
    pub kind: FailureKind,
    /// What went wrong. It is logged, so it must hold no secret.
    pub message: String,
    /// The server's id for the request.
    pub request_id: Option<String>,
    /// How long the server asked to be left alone.
    pub retry_after: Option<Duration>,
}

impl ModelError {
    /// A failure without a request id or a delay.
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), request_id: None, retry_after: None }
    }
}

/// What can be done about a failed request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FailureKind {
    /// The same request may succeed later.
    Transient,
    /// Retrying cannot mend it.
    Permanent,
    /// It may succeed without its schema.
    SchemaRefused,
}
