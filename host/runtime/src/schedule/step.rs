//! What the scheduler knows about one step.

use planhost_plan::Value;
use planhost_plan::ir::{Program, Step};

use super::each::Each;
use crate::call::Slots;
use crate::size::Charge;
use crate::{Failure, StepReport, StepStatus};
use planhost_plan::call::code;

/// What all attempts at one call came to.
pub(crate) struct Finished {
    pub result: Result<Slots, Failure>,
    pub tally: Tally,
    /// A task's steps.
    pub nested: Vec<StepReport>,
    /// The result's share of what the run may hold.
    pub charge: Charge,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub attempts: u64,
    pub fuel: u64,
    /// Start and end, in microseconds since the run began.
    pub span: Option<(u64, u64)>,
}

impl Tally {
    pub fn add(&mut self, other: Self) {
        self.attempts += other.attempts;
        self.fuel = self.fuel.saturating_add(other.fuel);
        self.span =
            self.span.into_iter().chain(other.span).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    }
}

impl From<Failure> for Finished {
    fn from(failure: Failure) -> Self {
        Self {
            result: Err(failure),
            tally: Tally::default(),
            nested: Vec::new(),
            charge: Charge::default(),
        }
    }
}

impl StepReport {
    pub(crate) fn not_run(id: std::sync::Arc<str>, action: std::sync::Arc<str>) -> Self {
        let (error, reason, outputs, steps) = Default::default();
        Self {
            id,
            action,
            status: StepStatus::NotRun,
            error,
            reason,
            attempts: 0,
            fuel: 0,
            duration_us: 0,
            outputs,
            steps,
        }
    }

    /// Takes in everything but the outputs, which it hands back.
    pub(super) fn conclude(
        &mut self,
        result: Result<Slots, Failure>,
        tally: Tally,
        nested: Vec<Self>,
    ) -> Slots {
        (self.attempts, self.fuel, self.steps) = (tally.attempts, tally.fuel, nested);
        self.duration_us = tally.span.map_or(0, |(start, end)| end.saturating_sub(start));
        self.status = StepStatus::Succeeded;
        result.unwrap_or_else(|failure| {
            self.status = if failure.is_host(code::CANCELLED) {
                StepStatus::Cancelled
            } else {
                StepStatus::Failed
            };
            self.error = Some(failure.into());
            Slots::new()
        })
    }
}

pub(super) struct StepState {
    /// `not_run` until the step has ended.
    pub report: StepReport,
    /// The steps that it names and that have not ended, and one more until its gate opens.
    pub waits: usize,
    /// Those who may still read its outputs; at zero they are freed.
    pub readers: usize,
    /// Its failure does not end the run.
    pub handled: bool,
    pub each: Option<Box<Each>>,
    /// `$failed`.
    pub failed_elements: Option<Value>,
    outputs: Slots,
    charge: Charge,
}

impl StepState {
    pub fn new(program: &Program, step: &Step) -> Self {
        Self {
            report: StepReport::not_run(step.id.clone(), program.actions[step.action].name.clone()),
            waits: 1,
            readers: 1,
            handled: step.continue_on_error,
            each: None,
            failed_elements: None,
            outputs: Slots::new(),
            charge: Charge::default(),
        }
    }

    pub fn is(&self, status: StepStatus) -> bool {
        self.report.status == status
    }

    pub fn has_ended(&self) -> bool {
        !self.is(StepStatus::NotRun)
    }

    /// Whether no later step may count.
    pub fn is_fatal(&self) -> bool {
        self.is(StepStatus::Cancelled) || (self.is(StepStatus::Failed) && !self.handled)
    }

    pub fn outputs(&self) -> Option<&Slots> {
        self.is(StepStatus::Succeeded).then_some(&self.outputs)
    }

    pub fn conclude(&mut self, finished: Finished) {
        self.outputs = self.report.conclude(finished.result, finished.tally, finished.nested);
        self.charge = finished.charge;
    }

    /// Forgets what the step had begun or come to: one by one, it would not have run.
    pub fn discard(&mut self) {
        self.report = StepReport::not_run(self.report.id.clone(), self.report.action.clone());
        (self.each, self.failed_elements, self.outputs, self.charge) = Default::default();
    }

    pub fn release(&mut self) {
        self.readers -= 1;
        if self.readers == 0 {
            (self.outputs, self.charge) = Default::default();
        }
    }
}
