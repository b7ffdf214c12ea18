//! What became of a run, for people.

use std::fmt::Display;
use std::io;
use std::time::Duration;

use anstyle::Style;
use planhost::{
    CleanupReport, Diagnostic, Failure, Report, Severity, Status, StepReport, StepStatus,
};

use super::outputs::outputs;
use super::{
    BAD, BOLD, DIM, GOOD, WARN, clip, count, duration, indented, json, note, one_line, paint,
    preview,
};
use crate::options::Shared;

/// The width of the word that starts a step's line.
pub(super) const MARGIN: usize = 9;
/// Failed elements and hooks that are listed when a run has ended.
const MOST_LISTED: usize = 20;
const SHOWN_CHARS: usize = 200;

/// The result on standard output: the report with `--json`, else the outputs, with what went wrong
/// on standard error.
pub fn report(report: &Report, shared: &Shared) -> io::Result<()> {
    if shared.json {
        return json(report);
    }
    if shared.step_outputs {
        step_outputs(&report.steps, "");
    }
    let mut elements = Vec::new();
    failed_elements(&report.steps, "", &mut elements);
    list_some(elements.iter().map(|(path, element)| step_line(path, element)));
    if report.status == Status::Rejected {
        report
            .diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.severity == Severity::Error)
            .for_each(refusal);
    }
    if let Some(failure) = report.error.as_ref().filter(|_| report.status != Status::Cancelled) {
        let step = failure.step.as_deref().map(|step| format!("step `{}`: ", one_line(step)));
        note(error(failure, &step.unwrap_or_default()));
    }
    list_some(report.cleanups.iter().filter_map(|hook| {
        let what =
            format!("cleanup of step `{}` ({}): ", one_line(&hook.step), clip(&hook.token, 80));
        Some(error(hook.error.as_ref()?, &what))
    }));
    super::waiting_for(&report.run_id, &report.pending)?;
    if report.succeeded() { outputs(&report.outputs) } else { Ok(()) }
}

/// The last line of a run that started.
pub fn summary(report: &Report, took: Duration, journaled: bool) {
    let (style, word) = match report.status {
        Status::Rejected => return,
        Status::Succeeded if report.cleanup_failed => (WARN, "Succeeded, but a cleanup failed,"),
        Status::Succeeded => (GOOD, "Succeeded"),
        Status::Cancelled => (WARN, "Cancelled"),
        Status::Suspended => (WARN, "Suspended"),
        _ => (BAD, "Failed"),
    };
    let mut parts = vec![count(report.steps.len(), "step")];
    for status in
        [StepStatus::Failed, StepStatus::Skipped, StepStatus::Cancelled, StepStatus::NotRun]
    {
        let number = report.steps.iter().filter(|step| step.status == status).count();
        parts.extend((number > 0).then(|| format!("{number} {}", verdict(status).1)));
    }
    let warnings = report.steps.iter().map(|step| step.warnings.len()).sum();
    parts.extend((warnings > 0).then(|| count(warnings, "warning")));
    parts.extend((!report.cleanups.is_empty()).then(|| count(report.cleanups.len(), "cleanup")));
    let id = if journaled { format!(" (run {})", one_line(&report.run_id)) } else { String::new() };
    note(format_args!(
        "{} in {}: {}{}",
        paint(style, word),
        duration(took),
        parts.join(", "),
        paint(DIM, id)
    ));
}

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

fn verdict(status: StepStatus) -> (Style, &'static str) {
    match status {
        StepStatus::Succeeded => (GOOD, "ok"),
        StepStatus::Skipped => (DIM, "skipped"),
        StepStatus::Cancelled => (WARN, "cancelled"),
        StepStatus::NotRun => (DIM, "not run"),
        _ => (BAD, "failed"),
    }
}

fn error(failure: &Failure, subject: &str) -> String {
    let details =
        failure.details.as_ref().map(|details| format!("\n  details: {}", preview(details, 1000)));
    let message = indented(&failure.message, 2);
    format!("{}: {subject}{message}{}", heading(&failure.code), details.unwrap_or_default())
}

/// A diagnostic about a single call, where the user wrote no plan whose line could be shown.
fn refusal(diagnostic: &Diagnostic) {
    note(format_args!("{}: {}", heading(&diagnostic.code), one_line(&diagnostic.message)));
    if !diagnostic.candidates.is_empty() {
        note(format_args!(
            "  nearest names: {}",
            one_line(&diagnostic.candidates[..diagnostic.candidates.len().min(4)].join(", "))
        ));
    }
}

fn heading(code: &str) -> impl Display {
    paint(BAD, format!("error[{}]", clip(code, 60)))
}

/// Elements that failed without failing their step, which no event tells of.
fn failed_elements<'a>(
    steps: &'a [StepReport],
    outer: &str,
    found: &mut Vec<(String, &'a StepReport)>,
) {
    for step in steps.iter().filter(|step| !step.steps.is_empty()) {
        let survived =
            |inner: &&StepReport| inner.id.ends_with(']') && step.status == StepStatus::Succeeded;
        found.extend(
            step.steps
                .iter()
                .filter(survived)
                .map(|element| (format!("{outer}{}", element.id), element)),
        );
        failed_elements(&step.steps, &format!("{outer}{}/", step.id), found);
    }
}

fn step_outputs(steps: &[StepReport], outer: &str) {
    for step in steps {
        let path = format!("{outer}{}", step.id);
        step_outputs(&step.steps, &format!("{path}/"));
        for (name, value) in step.outputs.iter().flat_map(|outputs| outputs.iter()) {
            let name = paint(BOLD, format!("{}.{}", one_line(&path), one_line(name)));
            note(format_args!("{name} = {}", preview(value, SHOWN_CHARS)));
        }
    }
}

fn list_some(mut lines: impl Iterator<Item = String>) {
    lines.by_ref().take(MOST_LISTED).for_each(note);
    if let more @ 1.. = lines.count() {
        note(format_args!("{} and {more} more; --json lists them all", label(DIM, "…")));
    }
}
