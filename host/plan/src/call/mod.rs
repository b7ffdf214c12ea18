//! The terms of one call of an action: its values, its limits, and how it can fail.
//!
//! The engine decides on calls and the sandbox makes them. Neither knows the other, so what they
//! both speak of is here.

pub mod exact;
mod failure;
pub mod interpreter;
mod limits;
pub mod size;
mod slots;
mod typed_output;

use serde::{Deserialize, Serialize};

pub use self::failure::{Failure, FailureSource, MAX_SHORT_TEXT, code};
pub use self::limits::{Limits, ResolvedLimits, mib};
pub use self::slots::{Attempt, Slots, bind, by_name, by_port, sort_inputs, validate};
pub use self::typed_output::{TypedOutput, given_schema, hold_to_given_schema};

/// How much a log line matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Level {
    /// For the action's author.
    Debug,
    /// What is going on.
    Info,
    /// Something is odd.
    Warn,
    /// Something went wrong.
    Error,
}

/// When a cleanup hook runs. Either kind runs at once if the call that deferred it fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Trigger {
    /// When the run ends, however it ends.
    Always,
    /// Only if the run does not succeed: an undo.
    OnFailure,
}
