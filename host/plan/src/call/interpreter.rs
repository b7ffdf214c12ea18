//! What passes between the engine and a script's interpreter.
//!
//! The interpreter is given a [`Turn`], computes, and comes to a [`Pause`]. The same turns give the
//! same pauses, so a fresh interpreter can be brought to any point that another has reached.
//!
//! The code that it runs ([`Script::code`](crate::ir::Script::code)) has the plan's inputs in the dict
//! `_ph_inputs`, and reaches the host through these functions:
//!
//! | Function | Request | Gives |
//! |---|---|---|
//! | `_ph_call(site, inputs, cleanup)` | [`Request::Calls`] | a result, or `None` for [`Answer::Stop`] |
//! | `_ph_calls([(site, inputs), …], keep_going, cleanup)` | [`Request::Calls`] | a list of results, or `None` |
//! | `_ph_sleep(seconds, cleanup)` | [`Request::Sleep`] | `True` for [`Answer::Stop`] |
//! | `_ph_checkpoint(cleanup)` | none: see [`Turn::stop_at`] | `True` if the stop is to be raised here |
//! | `_ph_return(value)` | [`Request::Returned`] | never returns |
//! | `_ph_raised(kind, message, line)` | [`Request::Raised`] | never returns |
//! | `_ph_fail(number)` | [`Request::Failed`] | never returns |
//! | `_ph_stopped()` | [`Request::Stopped`] | never returns |
//!
//! A result is a dict of the outputs, or the tuple `(number, code, message, details, retryable)` of a
//! [`CallError`]. `cleanup` says whether a `finally` block is running.

use serde::{Deserialize, Serialize};

use super::Failure;
use super::exact::{self, Exact, ExactFailure, HasExactForm};
use crate::{Object, Value};

/// What an interpreter goes on with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// To its last request.
    pub answer: Answer,
    /// The checkpoints of this turn, from 1, at which the stop is raised, even inside `finally`.
    pub stop_at: Vec<u64>,
}

/// The answer to a [`Request`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    /// Begins the script, with these inputs.
    Start(#[serde(with = "exact")] Object),
    /// In the order of the calls. Without `keep_going`, the first failure is the last result.
    Results(#[serde(with = "exact")] Vec<Result<Object, CallError>>),
    /// The sleep is over.
    Slept,
    /// To [`Request::Clock`], microseconds since 1970. To [`Request::Seed`], random bits.
    Reading(u64),
    /// Raise the stop that no `except` catches.
    Stop,
}

/// A failed call, which the script raises as `ActionError`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallError {
    /// Names it in [`Request::Failed`].
    pub number: u64,
    /// Why it failed.
    #[serde(with = "exact")]
    pub failure: Box<Failure>,
}

/// Where a turn ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pause {
    /// What the script wants.
    pub request: Request,
    /// What it printed during the turn.
    pub printed: String,
}

/// What a script wants. The last four end it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are described in the module's documentation")]
pub enum Request {
    /// Calls, which may overlap, or the registration of a hook.
    Calls { calls: Vec<SiteCall>, keep_going: bool, cleanup: bool },
    /// To wait.
    Sleep { ms: u64, cleanup: bool },
    /// The time of day.
    Clock,
    /// A seed for `random`.
    Seed,
    /// It ended with this value.
    Returned(#[serde(with = "exact")] Value),
    /// It did not catch the [`CallError`] with this number.
    Failed(u64),
    /// It did not catch another exception. `lines` are those of the traceback, innermost last.
    Raised { kind: String, message: String, lines: Vec<u32> },
    /// The stop has passed through all of its `finally` blocks.
    Stopped,
}

/// One call that a script wants made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SiteCall {
    /// Its index among the program's steps. The interpreter is not trusted, so it may be out of range.
    pub site: usize,
    /// By name, with `_retry` and `_timeout_ms` if the script gave them.
    #[serde(with = "exact")]
    pub inputs: Object,
}

/// What one turn came to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnEnd {
    /// After a failure, such as `out-of-fuel` or `cancelled`, the interpreter is gone.
    #[serde(with = "exact")]
    pub result: Result<Pause, Failure>,
    /// How many checkpoints it passed.
    pub checkpoints: u64,
    /// The fuel that it burnt.
    pub fuel: u64,
}

impl Request {
    /// Whether the script is over.
    pub fn ends_script(&self) -> bool {
        matches!(self, Self::Returned(_) | Self::Failed(_) | Self::Raised { .. } | Self::Stopped)
    }
}

impl HasExactForm for Vec<Result<Object, CallError>> {
    type Form = Vec<Result<Exact, CallError>>;

    fn to_form(&self) -> Self::Form {
        self.iter()
            .map(|result| result.as_ref().map(Object::to_form).map_err(Clone::clone))
            .collect()
    }

    fn from_form(form: Self::Form) -> Self {
        form.into_iter().map(|result| result.map(Object::from_form)).collect()
    }
}

impl HasExactForm for Result<Pause, Failure> {
    type Form = Result<Pause, ExactFailure>;

    fn to_form(&self) -> Self::Form {
        self.as_ref().cloned().map_err(Failure::to_form)
    }

    fn from_form(form: Self::Form) -> Self {
        form.map_err(Failure::from_form)
    }
}
