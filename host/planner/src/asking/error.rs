//! Why a question got no answer.

use crate::Error;

/// Why [`Planner::ask`](crate::Planner::ask) gave up.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AskError {
    /// The server gave no reply.
    #[error("{}", .0.message)]
    Request(Error),
    /// The model or a content filter declined.
    #[error("the model refused to answer")]
    Refused,
    /// The reply ran into a token limit.
    #[error("the answer was cut off at the token limit")]
    CutOff,
    /// The last reply was still empty, or did not fit the schema, for this reason.
    #[error("the model's last answer cannot be used: {0}")]
    Misfit(String),
}
