//! What decides the calls of an open plan: its steps, or its script.

use crate::protocol::Unit;
use crate::report::StepReport;
use crate::schedule::{Ending, Finished, Held, Next, Scheduler};
use crate::script::ScriptScheduler;

#[expect(clippy::large_enum_variant, reason = "an open plan is in a box already")]
pub(super) enum PlanScheduler {
    Steps(Scheduler),
    Script(ScriptScheduler),
}

impl PlanScheduler {
    pub fn next(&mut self) -> Next {
        match self {
            Self::Steps(steps) => steps.next(),
            Self::Script(script) => script.next(),
        }
    }

    pub fn finish(&mut self, unit: Unit, finished: Finished) {
        match self {
            Self::Steps(steps) => steps.finish(unit, finished),
            Self::Script(script) => script.finish(unit, finished),
        }
    }

    pub fn cancel(&mut self) {
        match self {
            Self::Steps(steps) => steps.cancel(),
            Self::Script(script) => script.cancel(),
        }
    }

    /// Whether the calls that it has in flight are no longer wanted.
    pub fn is_cancelled(&self) -> bool {
        match self {
            Self::Steps(steps) => steps.is_cancelled(),
            Self::Script(script) => script.is_cancelled(),
        }
    }

    /// Whether it has its outcome. For a script, that comes after its `finally` blocks.
    pub fn has_outcome(&self) -> bool {
        match self {
            Self::Steps(steps) => steps.is_in_finally(),
            Self::Script(script) => script.has_ended(),
        }
    }

    pub fn held(&self) -> Held {
        match self {
            Self::Steps(steps) => steps.held(),
            Self::Script(script) => script.held(),
        }
    }

    pub fn report(&self, step: usize) -> &StepReport {
        match self {
            Self::Steps(steps) => steps.report(step),
            Self::Script(script) => script.report(step),
        }
    }

    pub fn into_ending(self) -> Ending {
        match self {
            Self::Steps(steps) => steps.into_ending(),
            Self::Script(script) => script.into_ending(),
        }
    }

    /// The steps as far as they have got.
    pub fn into_reports(self) -> Vec<StepReport> {
        match self {
            Self::Steps(steps) => steps.into_reports(),
            Self::Script(script) => script.into_reports(),
        }
    }

    pub fn script(&mut self) -> Option<&mut ScriptScheduler> {
        if let Self::Script(script) = self { Some(script) } else { None }
    }
}
