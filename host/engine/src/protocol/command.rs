//! What the engine tells its driver.

use std::sync::Arc;

use planhost_plan::Effect;
use planhost_plan::call::{Attempt, Slots, exact};
use planhost_plan::flow::Flow;
use serde::{Deserialize, Serialize};

use super::advance::Advance;
use super::event::{Event, Timer};
use super::hook::Hook;
use crate::path::CallPath;
use crate::report::{CleanupReport, Outcome, StepReport};

/// Something for the driver to do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    /// Ask whether this call may be made. Answer with `Approved` or `CallRefused`. If it
    /// [wants an answer](Call::wants_answer), `CallStarted` and `CallEnded` take the place of `Approved`.
    Ask(Arc<Call>),
    /// Make this call. Answer with `CallRefused`, or with `CallStarted` and then `CallEnded`.
    /// For a task, `CallStarted` is the whole answer.
    Call(Arc<Call>),
    /// Give a script's interpreter a turn. Answer with `Advanced`.
    Advance(Arc<Advance>),
    /// Cut short what is in flight for this call, or for the script that it runs. It must still be answered.
    Abort(CallPath),
    /// Answer with `TimerFired` after `ms`, less a random part of `jitter_ms`.
    Wait {
        /// What for.
        timer: Timer,
        /// The longest time.
        ms: u64,
        /// By how much it may be shorter, so that callers drift apart.
        jitter_ms: u64,
    },
    /// Run this hook of a plugin or a native action. Answer with `HookEnded`.
    RunHook {
        /// Which.
        hook: Arc<Hook>,
        /// Whether its call and the run have both succeeded, so that nothing is being undone.
        after_success: bool,
    },
    /// Answer with this event, before any later command is carried out.
    Record(Box<Event>),
    /// Let no call or hook act until all events so far are durable.
    Sync,
    /// The steps are over. Answer with `Decided`.
    Decide {
        /// What they came to.
        #[serde(with = "exact")]
        outcome: Box<Outcome>,
        /// Whether the outcome must be durable before the answer. If that fails, a success must be
        /// answered as a failure, since recovery would undo it behind the caller's back.
        durable: bool,
    },
    /// A task's call is over.
    TaskEnded {
        /// Which.
        call: Arc<Call>,
        /// What it came to.
        #[serde(with = "exact")]
        attempt: Box<Attempt>,
    },
    /// Only `async` steps remain.
    ForegroundDone(#[serde(with = "exact")] Box<Outcome>),
    /// Tell the run's listener.
    Announce(Notice),
    /// The run is over: take its report with [`Engine::take_report`](crate::Engine::take_report).
    Finish,
}

/// One attempt at a call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// Where it stands in the run.
    pub path: CallPath,
    /// The step's id; inside a task, the ids from the outermost step down, joined by `/`.
    pub step: Arc<str>,
    /// The action's full name.
    pub action: Arc<str>,
    /// The action's effect.
    pub effect: Effect,
    /// Whether the action runs a plan: a task, or `planhost.run`.
    pub task: bool,
    /// Whether the action asks a person.
    pub question: bool,
    /// Whether it is in a `finally`, or in a task that one called.
    pub cleanup: bool,
    /// Validated, by the position of their ports.
    #[serde(with = "exact")]
    pub inputs: Slots,
    /// The most fuel that it may burn; for a task, that each call inside may.
    pub fuel: u64,
    /// The most time that it may take, likewise.
    pub timeout_ms: u64,
    /// The flows for which a rule wants it approved. A question is asked only after that, without them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flows: Vec<Flow>,
}

impl Call {
    /// Whether [`Command::Ask`] wants an answer to it, and not an approval.
    pub fn wants_answer(&self) -> bool {
        self.question && self.flows.is_empty()
    }

    /// Whether the call itself changes something, and not just the calls inside it.
    pub fn writes(&self) -> bool {
        self.effect == Effect::Write && !self.task && !self.question
    }
}

/// News of a step. `step` is as in [`Call::step`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the fields are described above")]
pub enum Notice {
    /// It began: once for all its elements and attempts.
    StepStarted { step: Arc<str>, action: Arc<str> },
    /// Its status is final. The report has no outputs and no nested steps.
    StepFinished {
        step: Arc<str>,
        #[serde(with = "exact")]
        report: Box<StepReport>,
    },
    /// The call that a hook stood for is over.
    HookEnded(#[serde(with = "exact")] Box<CleanupReport>),
}
