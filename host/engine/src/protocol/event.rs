//! What a driver tells the engine.

use std::sync::Arc;

use planhost_plan::call::{Attempt, Failure, exact};
use serde::{Deserialize, Serialize};

use super::hook::{Hook, HookId};
use super::path::CallPath;
use crate::report::Outcome;

/// Something that happened to a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// A driver took the run on: for the first time, or after the last one died.
    Started {
        /// Whether this driver wants [`Command::Ask`](crate::Command::Ask) before each call.
        approvals: bool,
    },
    /// Someone cancelled the run.
    Cancelled,
    /// The call may be made, and retried, without asking again.
    Approved(CallPath),
    /// The call was not made: it was not approved, its action is disabled, or it was aborted first.
    CallRefused {
        /// Which.
        call: CallPath,
        /// Why.
        #[serde(with = "exact")]
        failure: Box<Failure>,
    },
    /// The call begins. For a task, the engine now runs its plan.
    CallStarted(CallPath),
    /// A call that the driver made is over, and nothing that it began is still going on.
    CallEnded {
        /// Which.
        call: CallPath,
        /// What it came to, after [`Action::vet`](crate::Action::vet).
        #[serde(with = "exact")]
        attempt: Box<Attempt>,
        /// What it logged as warnings.
        warnings: Vec<String>,
    },
    /// Stands for `CallEnded` in a replay: the call succeeded, but its outputs cannot be had any more.
    OutputsLost(CallPath),
    /// A call in flight deferred this hook, which [`Engine::new_hook`](crate::Engine::new_hook) made.
    HookDeferred(Arc<Hook>),
    /// The hook is no longer needed.
    HookDismissed(HookId),
    /// The hook ran.
    HookEnded {
        /// Which.
        hook: HookId,
        /// Why it failed, if it did.
        #[serde(with = "exact")]
        error: Option<Box<Failure>>,
    },
    /// A [`Command::Wait`](crate::Command::Wait) is over.
    TimerFired(Timer),
    /// This is the run's outcome. From here on, only cleanup is commanded.
    Decided(#[serde(with = "exact")] Box<Outcome>),
}

/// What a wait is for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Timer {
    /// The pause after this failed attempt.
    Retry(CallPath),
    /// The run's time limit. A new wait for it replaces the last.
    Deadline,
}

impl Event {
    /// The attempt that the event is about, if it is about one.
    pub fn call(&self) -> Option<&CallPath> {
        match self {
            Self::Approved(call)
            | Self::CallRefused { call, .. }
            | Self::CallStarted(call)
            | Self::CallEnded { call, .. }
            | Self::OutputsLost(call)
            | Self::TimerFired(Timer::Retry(call)) => Some(call),
            _ => None,
        }
    }

    /// [`Event::CallRefused`].
    pub fn refused(call: &CallPath, failure: Failure) -> Self {
        Self::CallRefused { call: call.clone(), failure: failure.into() }
    }
}
