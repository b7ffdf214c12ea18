//! Why a suite, a case or a call failed.

use std::io;
use std::path::PathBuf;

use planhost::{Backtrace, Failure};

/// Why a suite could not run at all. A faulty case is a failed [`Outcome`](crate::Outcome) instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A plugin could not be loaded.
    #[error(transparent)]
    Load(#[from] planhost::Error),
    /// A file or folder of cases could not be read.
    #[error("cannot read the cases at {}", path.display())]
    #[non_exhaustive]
    Cases {
        /// The file or folder.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// No case or check was selected, so passing would say nothing.
    #[error("{0}")]
    NothingToRun(String),
    /// A recorded call could not be made into a case.
    #[error("cannot make a case of the call: {0}")]
    Recorded(String),
    /// The system refused the threads that run plugins.
    #[error("cannot start the harness")]
    Start(#[source] io::Error),
}

/// Why one case or check could not be carried out, for its author.
#[derive(Debug)]
pub(crate) struct Problem(pub String);

impl<E: std::error::Error> From<E> for Problem {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

impl Problem {
    /// Names the key or the file that the problem is about.
    pub fn at(self, place: impl std::fmt::Display) -> Self {
        Self(format!("{place}: {}", self.0))
    }
}

/// A call's failure, with a line below it for each frame of its backtrace.
pub(crate) fn explained(failure: &Failure) -> String {
    let backtrace = Backtrace::of(failure);
    let frames = backtrace.iter().flat_map(Backtrace::frames);
    frames.fold(failure.to_string(), |text, frame| format!("{text}\n  {frame}"))
}

/// Returns a [`Problem`] with this message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::error::Problem(format!($($message)*)))
    };
}
pub(crate) use refuse;
