//! How a plan ends: its outcome, then `finally`, then its report.

use planhost_plan::Object;

use super::step::StepState;
use super::{Command, Scheduler};
use crate::{Failure, Outcome, Status, StepReport, StepStatus, size};

/// What a plan came to.
pub(crate) struct Ending {
    pub outcome: Outcome,
    pub steps: Vec<StepReport>,
    pub finally_failed: bool,
}

impl Scheduler {
    /// Ends `steps`, with no call in flight, and moves on to `finally`.
    pub(super) fn decide(&mut self) {
        let first_finally = self.program.first_finally;
        if self.cancelled {
            (0..self.end()).for_each(|step| self.conclude_each(step));
        }
        for step in 0..first_finally {
            let state = &self.steps[step];
            let settled = step < self.frontier && state.has_ended();
            let stands = self.fatal == Some(step) && step == self.frontier
                || self.cancelled && state.is(StepStatus::Cancelled);
            if !settled && !stands {
                self.steps[step].discard();
            }
            if !settled {
                self.commands.push_back(Command::Settled(step));
            }
        }
        let outcome = self.outcome_so_far();
        self.commands.push_back(Command::Decided(outcome.clone().into()));
        self.outcome = Some(outcome);
        (self.frontier, self.cancelled, self.foreground_done) = (first_finally, false, true);
        self.ready.clear();
        self.open_gate();
    }

    pub(super) fn outcome_so_far(&self) -> Outcome {
        let (outputs, error) = match self.outputs() {
            Ok(outputs) => (outputs, self.error()),
            Err(failure) => (Object::default(), self.error().or(Some(failure))),
        };
        let status = match &error {
            None => Status::Succeeded,
            Some(failure) if failure.is_host(planhost_plan::call::code::CANCELLED) => {
                Status::Cancelled
            }
            Some(_) => Status::Failed,
        };
        Outcome { status, outputs, error }
    }

    fn error(&self) -> Option<Failure> {
        let blame = |state: &StepState| {
            let mut failure = state.report.error.as_deref()?.clone();
            failure.step = Some(state.report.id.to_string());
            Some(failure)
        };
        if self.fatal == Some(self.frontier) {
            return blame(&self.steps[self.frontier]);
        }
        // A cancel that came too late to cut anything short changes nothing.
        let steps = self.steps[..self.program.first_finally].iter().filter(|_| self.cancelled);
        let cut_short = steps.clone().find(|state| state.is(StepStatus::Cancelled)).and_then(blame);
        cut_short.or_else(|| steps.clone().any(|state| !state.has_ended()).then(Failure::cancelled))
    }

    fn outputs(&self) -> Result<Object, Failure> {
        let Some(declared) = &self.program.outputs else {
            return Ok(self
                .last_succeeded
                .and_then(|step| self.env().result(step))
                .unwrap_or_default());
        };
        let outputs = self.env().outputs(declared)?;
        size::of(outputs.iter().map(|(_, value)| value), self.settings.max_outputs)
            .map_err(|excess| excess.failure("the plan's outputs", "results_mb"))?;
        Ok(outputs)
    }

    /// Once [`next`](Self::next) has nothing left.
    pub fn into_ending(mut self) -> Ending {
        let finally = &self.steps[self.program.first_finally..];
        let finally_failed = finally.iter().any(|state| state.is_fatal() || !state.has_ended());
        // Outputs may name `finally` steps, which had no value when the outcome was decided.
        let late_outputs = if finally.is_empty() { None } else { self.outputs().ok() };
        let mut outcome = self.outcome.take().unwrap_or_else(|| self.outcome_so_far());
        if let Some(outputs) = late_outputs {
            outcome.outputs = outputs;
        }
        Ending {
            outcome,
            finally_failed,
            steps: self.steps.into_iter().map(|state| state.report).collect(),
        }
    }
}
