//! What the scheduler knows about one step.

use planhost_plan::Value;
use planhost_plan::call::Slots;
use planhost_plan::ir::{Program, Step};

use super::each::Each;
use super::finished::Finished;
use crate::report::{StepReport, StepStatus};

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
