//! What a call came to, as the scheduler is told it.

use planhost_plan::call::{Failure, Slots};
use planhost_plan::{Object, Value};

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

/// For a call that took no attempt.
impl From<Result<Slots, Failure>> for Finished {
    fn from(result: Result<Slots, Failure>) -> Self {
        Self { result, tally: Tally::default(), nested: Vec::new(), bytes: 0 }
    }
}

impl StepReport {
    /// Takes in everything but the outputs, which it hands back.
    pub(crate) fn conclude(
        &mut self,
        result: Result<Slots, Failure>,
        tally: Tally,
        nested: Vec<Self>,
    ) -> Slots {
        self.take_tally(tally);
        self.steps = nested;
        self.status = StepStatus::after(result.as_ref().err());
        result.unwrap_or_else(|failure| {
            self.error = Some(failure.into());
            Slots::new()
        })
    }

    pub(crate) fn take_tally(&mut self, tally: Tally) {
        (self.attempts, self.fuel, self.warnings) = (tally.attempts, tally.fuel, tally.warnings);
        self.duration_us = tally.span.map_or(0, |(start, end)| end.saturating_sub(start));
    }
}

/// A failure as `$error` shows it.
pub(super) fn error_value(failure: &Failure) -> Value {
    let details = failure.details.clone().unwrap_or_default();
    Object::from_iter([
        ("code", failure.code.as_str().into()),
        ("message", failure.message.as_str().into()),
        ("details", details),
    ])
    .into()
}
