//! What lies inside a report's steps: elements, a script's calls, and the steps of tasks.

use planhost::{StepReport, StepStatus};

use super::step::{SHOWN_CHARS, label, step_line};
use super::{BOLD, DIM, note, one_line, paint, preview};

/// How many calls of one call site are shown.
const MOST_CALLS: usize = 3;

/// A line for each element or call that failed without failing its step, which no event tells of.
pub(super) fn survived_failures(steps: &[StepReport], outer: &str, lines: &mut Vec<String>) {
    for step in steps.iter().filter(|step| !step.steps.is_empty()) {
        let is_site = step.line.is_some();
        let survived = |inner: &&StepReport| {
            let has_failed = !is_site || inner.status == StepStatus::Failed;
            inner.id.ends_with(']') && has_failed && step.status == StepStatus::Succeeded
        };
        let mut failed = step.steps.iter().filter(survived);
        let shown = failed.by_ref().take(if is_site { MOST_CALLS } else { usize::MAX });
        lines.extend(shown.map(|inner| step_line(&format!("{outer}{}", inner.id), inner)));
        lines.extend(failed.next().map(|_| more_calls(step, "failed")));
        survived_failures(&step.steps, &path_inside(step, outer), lines);
    }
}

/// The start of each output of each step, on standard error.
pub(super) fn step_outputs(steps: &[StepReport], outer: &str) {
    for step in steps {
        if step.line.is_some() {
            let (shown, others) = step.steps.split_at(step.steps.len().min(MOST_CALLS));
            step_outputs(shown, outer);
            if !others.is_empty() {
                note(more_calls(step, "were made"));
            }
            continue;
        }
        step_outputs(&step.steps, &path_inside(step, outer));
        for (name, value) in step.outputs.iter().flat_map(|outputs| outputs.iter()) {
            let name = format!("{}{}.{}", one_line(outer), one_line(&step.id), one_line(name));
            note(format_args!("{} = {}", paint(BOLD, name), preview(value, SHOWN_CHARS)));
        }
    }
}

/// The ids of a site's calls hold the site's already.
fn path_inside(step: &StepReport, outer: &str) -> String {
    if step.line.is_some() { outer.to_owned() } else { format!("{outer}{}/", step.id) }
}

fn more_calls(site: &StepReport, what: &str) -> String {
    format!("{} more calls of {} {what}; --json lists them", label(DIM, "…"), one_line(&site.id))
}
