//! Why a plugin was not fetched or published.

use planhost_plan::text::Clipped;

const MAX_CHARS: usize = 1000;

/// Why a plugin was not fetched or published. Its message is one line, and quotes no secret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", Clipped(.0, MAX_CHARS))]
pub struct Error(String);

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Returns an [`Error`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::error::Error::new(format!($($message)*)))
    };
}
pub(crate) use refuse;
