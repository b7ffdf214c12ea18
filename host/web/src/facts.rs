//! Totals and statuses that are worked out from the record of a run.

use planhost::journal::{CallRecord, HookRecord, HookStatus, RunRecord, RunStatus, StepRecord};
use planhost::{Failure, StepStatus, Value};
use planhost_plan::call::code;
use planhost_plan::reply;

/// What a step's calls add up to.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Totals {
    /// Calls of the step's own action, without those of the steps inside a task.
    pub calls: usize,
    /// Calls that were not a first attempt.
    pub retries: usize,
    /// The fuel that all calls used.
    pub fuel: u64,
    /// From the start of the first call to the end of the last.
    pub span_us: Option<u64>,
}

pub(crate) fn calls<'a>(
    run: &'a RunRecord,
    step: &'a StepRecord,
) -> impl Iterator<Item = &'a CallRecord> + Clone {
    step.calls.iter().filter_map(|&index| run.calls.get(index))
}

/// Adds up the calls of `step`.
pub fn totals(run: &RunRecord, step: &StepRecord) -> Totals {
    let calls = calls(run, step);
    let start = calls.clone().map(|call| call.started_us).min();
    let end = calls.clone().filter_map(|call| call.ended_us).max();
    Totals {
        calls: calls.clone().filter(|call| *call.step == *step.id).count(),
        retries: calls.clone().filter(|call| call.attempt > 1).count(),
        fuel: calls.filter(|call| !call.task).fold(0, |sum, call| sum.saturating_add(call.fuel)),
        span_us: end.zip(start).map(|(end, start)| end.saturating_sub(start)),
    }
}

/// At most `most` of a step's calls, in order, and how many are left out. Calls that succeeded are
/// left out first.
pub fn calls_to_show<'a>(
    run: &'a RunRecord,
    step: &'a StepRecord,
    most: usize,
) -> (Vec<&'a CallRecord>, usize) {
    let mut calls: Vec<_> = calls(run, step).enumerate().collect();
    calls.sort_by_key(|(_, call)| call.ended_us.is_some() && call.error.is_none());
    calls.truncate(most);
    calls.sort_by_key(|(order, _)| *order);
    (calls.into_iter().map(|(_, call)| call).collect(), step.calls.len().saturating_sub(most))
}

pub(crate) fn has_run(hook: &HookRecord) -> bool {
    matches!(hook.status, HookStatus::Succeeded | HookStatus::Failed)
}

/// Such as `read[3], attempt 2`.
pub fn call_name(call: &CallRecord) -> String {
    let element = call.element.map(|index| format!("[{index}]")).unwrap_or_default();
    let attempt =
        if call.attempt > 1 { format!(", attempt {}", call.attempt) } else { String::new() };
    format!("{}{element}{attempt}", call.step)
}

/// Whether the run's plan is a script.
pub fn is_script(run: &RunRecord) -> bool {
    match run.steps.first() {
        Some(step) => step.line.is_some(),
        None => reply::script(&(&run.plan).into()).is_some(),
    }
}

/// The line of a script at which its run failed. `line_of` gives that of a call site, by its id.
pub fn failed_line(error: &Failure, line_of: impl Fn(&str) -> Option<u32>) -> Option<u32> {
    match &error.step {
        // A `script-error` from there is a task's, and its line is one of that task.
        Some(step) => line_of(step.split(['/', '[']).next()?),
        None if error.is_host(code::SCRIPT_ERROR) => {
            error.details.as_ref()?.as_object()?.get("line")?.as_i64()?.try_into().ok()
        }
        None => None,
    }
}

/// A line of a plan's text, from 1, without the space around it.
pub fn line_text(plan: &str, line: u32) -> Option<&str> {
    plan.lines().nth(usize::try_from(line).ok()?.checked_sub(1)?).map(str::trim)
}

/// A failure's `details`, unless its message or its backtrace says all that they do.
pub fn further_details(error: &Failure) -> Option<Value> {
    planhost::Backtrace::other_details(error).filter(|_| !error.is_host(code::SCRIPT_ERROR))
}

/// How the step ended, or else `running`, `suspended` or `interrupted`. A script's `defer` or `undo`
/// whose call has not been made is `registered`.
pub fn step_status(run: &RunRecord, step: &StepRecord) -> String {
    if step.line.is_some() && step.status == Some(StepStatus::Succeeded) && step.calls.is_empty() {
        return "registered".into();
    }
    step.status.map_or_else(|| unfinished(run).to_owned(), |status| status.to_string())
}

/// `succeeded`, `failed`, `running`, `suspended` or `interrupted`.
pub fn call_status(run: &RunRecord, call: &CallRecord) -> String {
    match (&call.error, call.ended_us) {
        (Some(_), _) => StepStatus::Failed.to_string(),
        (None, Some(_)) => StepStatus::Succeeded.to_string(),
        (None, None) if run.revived_us.iter().any(|&revived| revived >= call.started_us) => {
            "interrupted".into()
        }
        (None, None) => unfinished(run).into(),
    }
}

fn unfinished(run: &RunRecord) -> &'static str {
    let summary = &run.summary;
    if summary.status == RunStatus::Suspended {
        return "suspended";
    }
    let live = summary.status == RunStatus::Running
        || (summary.duration_us.is_none() && !summary.needs_recovery);
    if live { "running" } else { "interrupted" }
}
