//! The line that tells how one step or hook ended.

use std::fmt::Display;
use std::time::Duration;

use anstyle::Style;
use planhost::{CleanupReport, Failure, StepReport, StepStatus};

use super::{BAD, DIM, GOOD, WARN, clip, duration, one_line, paint};

/// The width of the word that starts a step's line.
pub(super) const MARGIN: usize = 9;
pub(super) const SHOWN_CHARS: usize = 200;

/// How one step ended. `path` is its id, after those of the tasks around it.
pub fn step_line(path: &str, step: &StepReport) -> String {
    let error =
        step.error.as_deref().filter(|_| step.status == StepStatus::Failed).map(Failure::to_string);
    match error.as_ref().or(step.reason.as_ref()) {
        Some(why) => format!("{} {}", step_facts(path, step), clip(why, SHOWN_CHARS)),
        None => step_facts(path, step),
    }
}

/// As [`step_line`], without the reason.
pub(super) fn step_facts(path: &str, step: &StepReport) -> String {
    let (style, word) = verdict(step.status);
    let mut facts = one_line(&step.action).into_owned();
    if let Some(line) = step.line {
        facts += &format!(", line {line}");
    }
    if step.attempts > 1 {
        facts += &format!(", {} calls", step.attempts);
    }
    if step.attempts > 0 {
        facts += &format!(", {}", duration(Duration::from_micros(step.duration_us)));
    }
    format!("{} {} {}", label(style, word), one_line(path), paint(DIM, format!("({facts})")))
}

/// How one cleanup hook ended.
pub fn cleanup_line(hook: &CleanupReport) -> String {
    let facts = paint(DIM, format!("({}: {})", one_line(&hook.plugin), clip(&hook.token, 60)));
    let step = one_line(&hook.step);
    match &hook.error {
        None => format!("{} {step} {facts}", label(GOOD, "cleaned")),
        Some(error) => {
            format!("{} cleanup of {step} {facts} {}", label(BAD, "failed"), clip(&error.code, 60))
        }
    }
}

/// The word that starts a line, set to the right of the margin.
pub(super) fn label(style: Style, word: &str) -> impl Display {
    paint(style, format!("{word:>MARGIN$}"))
}

pub(super) fn verdict(status: StepStatus) -> (Style, &'static str) {
    match status {
        StepStatus::Succeeded => (GOOD, "ok"),
        StepStatus::Skipped => (DIM, "skipped"),
        StepStatus::Cancelled => (WARN, "cancelled"),
        StepStatus::NotRun => (DIM, "not run"),
        _ => (BAD, "failed"),
    }
}
