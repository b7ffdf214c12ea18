//! What the terminal and the page both say about a run.

use std::time::{Duration, SystemTime};

use anstyle::Style;
use planhost::StepStatus;
use planhost::journal::{CallRecord, HookRecord, HookStatus, RunRecord, RunStatus, StepRecord};

use crate::render::{self, BAD, DIM, GOOD, WARN};

/// What a step's calls add up to.
pub struct Totals {
    /// Of the step's own action, not of the steps inside a task.
    pub calls: usize,
    pub retries: usize,
    pub fuel: u64,
    pub span_us: Option<u64>,
}

pub fn calls<'a>(
    run: &'a RunRecord,
    step: &'a StepRecord,
) -> impl Iterator<Item = &'a CallRecord> + Clone {
    step.calls.iter().filter_map(|&index| run.calls.get(index))
}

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

/// At most `most` of a step's calls, in order, those that did not succeed before all others; and how
/// many are left out.
pub fn telling_calls<'a>(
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

pub fn has_run(hook: &HookRecord) -> bool {
    matches!(hook.status, HookStatus::Succeeded | HookStatus::Failed)
}

/// Such as `read[3], attempt 2`.
pub fn call_name(call: &CallRecord) -> String {
    let element = call.element.map(|index| format!("[{index}]")).unwrap_or_default();
    let attempt =
        if call.attempt > 1 { format!(", attempt {}", call.attempt) } else { String::new() };
    format!("{}{element}{attempt}", call.step)
}

pub fn step_status(run: &RunRecord, step: &StepRecord) -> String {
    step.status.map_or_else(|| unfinished(run).to_owned(), |status| status.to_string())
}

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
    let live = summary.status == RunStatus::Running
        || (summary.duration_us.is_none() && !summary.needs_recovery);
    if live { "running" } else { "interrupted" }
}

/// For the status of a run, step, call or hook.
pub fn style(status: &str) -> Style {
    match status {
        "succeeded" => GOOD,
        "failed" | "rejected" => BAD,
        "skipped" | "not_run" | "dismissed" | "not_needed" => DIM,
        _ => WARN,
    }
}

pub fn time(micros: u64) -> String {
    render::duration(Duration::from_micros(micros))
}

pub fn date(time: SystemTime) -> String {
    jiff::Timestamp::try_from(time)
        .unwrap_or_default()
        .strftime("%Y-%m-%d %H:%M:%S UTC")
        .to_string()
}

/// Such as `1,204,000`.
pub fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}
