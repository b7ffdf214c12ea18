//! What the scheduler knows about one step.

use planhost_plan::Value;
use planhost_plan::call::{Failure, Slots};
use planhost_plan::ir::{Program, Step};

use super::each::Each;
use crate::report::{StepReport, StepStatus, add_warning};

/// What all attempts at one call came to.
pub(crate) struct Finished {
    pub result: Result<Slots, Failure>,
    pub tally: Tally,
    /// A task's steps.
    pub nested: Vec<StepReport>,
    /// How much memory the result takes.
    pub bytes: u64,
}

/// What some attempts add up to.
#[derive(Clone, Default)]
pub(crate) struct Tally {
    pub attempts: u64,
    pub fuel: u64,
    /// Start and end, in microseconds since the run began.
    pub span: Option<(u64, u64)>,
    pub warnings: Vec<String>,
}

impl Tally {
    pub fn add(&mut self, other: Self) {
        self.attempts += other.attempts;
        self.fuel = self.fuel.saturating_add(other.fuel);
        self.span = match (self.span, other.span) {
            (Some(own), Some(other)) => Some((own.0.min(other.0), own.1.max(other.1))),
            (own, other) => own.or(other),
        };
        for line in &other.warnings {
            add_warning(&mut self.warnings, line);
        }
    }
}

impl From<Failure> for Finished {
    fn from(failure: Failure) -> Self {
        Self { result: Err(failure), tally: Tally::default(), nested: Vec::new(), bytes: 0 }
    }
}

impl StepReport {
    /// Takes in everything but the outputs, which it hands back.
    pub(super) fn conclude(
        &mut self,
        result: Result<Slots, Failure>,
        tally: Tally,
        nested: Vec<Self>,
    ) -> Slots {
        (self.attempts, self.fuel, self.steps) = (tally.attempts, tally.fuel, nested);
        self.duration_us = tally.span.map_or(0, |(start, end)| end.saturating_sub(start));
        self.warnings = tally.warnings;
        self.status = StepStatus::after(result.as_ref().err());
        result.unwrap_or_else(|failure| {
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
    /// How much memory `outputs` takes.
    bytes: u64,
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
            bytes: 0,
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
        self.bytes = finished.bytes;
    }

    /// Forgets what the step had begun or come to: one by one, it would not have run. Returns the
    /// bytes that this frees.
    pub fn discard(&mut self) -> u64 {
        self.report = StepReport::not_run(self.report.id.clone(), self.report.action.clone());
        self.failed_elements = None;
        self.free_outputs() + self.each.take().map_or(0, |each| each.bytes)
    }

    /// One reader is done. Returns the bytes that this frees.
    pub fn release(&mut self) -> u64 {
        self.readers -= 1;
        if self.readers == 0 { self.free_outputs() } else { 0 }
    }

    fn free_outputs(&mut self) -> u64 {
        self.outputs = Slots::new();
        std::mem::take(&mut self.bytes)
    }
}
