//! What passes between the engine and the scheduler of one plan, be that of steps or of a script.

use std::sync::Arc;

use planhost_plan::Object;
use planhost_plan::call::{Failure, Slots, Trigger};
use planhost_plan::ir::Retry;

use crate::protocol::{Advance, Unit};
use crate::report::{Outcome, StepReport};

/// What a scheduler wants next.
pub(crate) enum Next {
    /// Make this call, and report back with `finish`.
    Start(Start),
    /// The calls in flight after this unit, up to the end of `last_step`, are no longer wanted.
    /// They must still be reported.
    Discard { after: Unit, last_step: usize },
    /// Likewise, the calls in flight for these units.
    DiscardUnits(Vec<Unit>),
    /// Keep this call of a script for the end of the run, and report back with `finish`.
    Register { unit: Unit, inputs: Object, trigger: Trigger, cleanup: bool },
    /// Give the script's interpreter this turn.
    Advance(Arc<Advance>),
    /// Wake the script at this time on the run's clock.
    Sleep { until_us: u64 },
    /// Cut the script's turn or sleep short.
    Interrupt,
    /// This step's status is final.
    StepEnded(usize),
    /// Only async steps remain.
    ForegroundDone(Box<Outcome>),
    /// Every step has ended. What starts from here on is `finally`.
    StepsEnded(Box<Outcome>),
    /// Nothing, until a call in flight has ended.
    Wait,
    /// The plan is over, with its `finally`.
    Done,
}

/// A call whose turn has come.
pub(crate) struct Start {
    pub unit: Unit,
    /// Its inputs, or why they cannot be computed.
    pub inputs: Result<Slots, Failure>,
    /// How much text templates wrote for them.
    pub text_bytes: u64,
    pub terms: Terms,
}

/// How a call is made.
#[derive(Clone, Copy)]
pub(crate) struct Terms {
    pub retry: Option<Retry>,
    /// These two can only lower the action's limits.
    pub fuel: u64,
    pub timeout_ms: u64,
    /// It counts against the budget of cleanup, and is still made once the run has an outcome.
    pub cleanup: bool,
    /// If a crash cuts it off, recovery makes it again.
    pub repeat_if_cut_off: bool,
    /// Its step has an `undo`.
    pub has_undo: bool,
}

impl Default for Terms {
    fn default() -> Self {
        Self {
            retry: None,
            fuel: u64::MAX,
            timeout_ms: u64::MAX,
            cleanup: false,
            repeat_if_cut_off: false,
            has_undo: false,
        }
    }
}

/// The bytes of results that are held, for each of the two budgets.
#[derive(Clone, Copy, Default)]
pub(crate) struct Held {
    pub steps: u64,
    pub cleanup: u64,
}

impl Held {
    /// Takes `old` out of the sum, and puts `new` in.
    pub fn replace(&mut self, old: Self, new: Self) {
        self.steps = self.steps - old.steps + new.steps;
        self.cleanup = self.cleanup - old.cleanup + new.cleanup;
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    /// The most calls in flight.
    pub window: usize,
    /// The most text that one call's templates may write.
    pub max_text: usize,
    /// The most bytes in the plan's outputs.
    pub max_outputs: u64,
    /// Copy each step's outputs into its report.
    pub step_outputs: bool,
    /// The whole plan is cleanup: a `finally` step called it.
    pub cleanup: bool,
    /// Its outputs must fit the ports that the checker found for it.
    pub is_task: bool,
}

/// What a plan came to.
pub(crate) struct Ending {
    pub outcome: Outcome,
    pub steps: Vec<StepReport>,
    pub finally_failed: bool,
    /// What a script's interpreter burnt.
    pub fuel: u64,
}
