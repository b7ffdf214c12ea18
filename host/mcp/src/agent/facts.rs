//! What a model may be told of a run, from its report or from the journal, before it is cut to size.

use std::collections::BTreeMap;
use std::sync::Arc;

use planhost::journal::{HookStatus, RunRecord, RunStatus};
use planhost::{
    Diagnostic, Failure, Flow, Level, Object, Pending, PendingKind, Report, Severity, Status,
    StepReport, StepStatus, Value,
};
use planhost_plan::text::{one_line, shorten};
use serde_json::{Value as Json, json};

use super::masking::{MASK, Masker};

const MAX_WARNINGS: usize = 5;
const MAX_FLOWS: usize = 3;
const MAX_NAME_BYTES: usize = 64;

#[derive(Default)]
pub struct Facts<'a> {
    pub run_id: &'a str,
    pub status: String,
    pub outputs: Vec<(&'a str, &'a Value)>,
    /// The outputs that were too large for the journal.
    pub lost_outputs: Vec<&'a str>,
    pub error: Option<Json>,
    /// Questions first.
    pub pending: Vec<Json>,
    /// Errors first.
    pub diagnostics: Vec<Diagnostic>,
    pub writes: BTreeMap<Arc<str>, u64>,
    pub in_doubt: BTreeMap<Arc<str>, u64>,
    pub warnings: Vec<Json>,
    pub cleanup_failed: bool,
    /// Whether something is left out because it may be data.
    pub is_masked: bool,
}

/// A step's id, action and line.
type Place<'a> = (&'a str, &'a str, Option<u32>);

impl<'a> Facts<'a> {
    pub fn of_report(report: &'a Report, plan: &str) -> Self {
        let mut facts = Self {
            run_id: &report.run_id,
            status: report.status.to_string(),
            outputs: shown_outputs(&report.outputs, report.succeeded()),
            diagnostics: report.diagnostics.clone(),
            writes: report.writes.clone(),
            in_doubt: report.in_doubt.clone(),
            cleanup_failed: report.cleanup_failed,
            ..Self::default()
        };
        facts.diagnostics.sort_by_key(|diagnostic| diagnostic.severity != Severity::Error);
        for diagnostic in &mut facts.diagnostics {
            // The message says the same in fewer tokens.
            diagnostic.flow = None;
        }
        let masker = Masker::new(plan);
        match &report.error {
            // Nothing ran, so it can quote only what the caller sent.
            Some(error) if report.status == Status::Rejected => {
                let message = one_line(&error.message, 400);
                facts.error = Some(json!({"code": error.code, "message": message}));
            }
            Some(error) => {
                let places = report.steps.iter().map(|it| (&*it.id, &*it.action, it.line));
                facts.set_error(error, places, &masker);
            }
            None => {}
        }
        facts.set_pending(&report.pending, &masker);
        for step in &report.steps {
            facts.add_warnings_below(&step.id, step, &masker);
        }
        facts
    }

    pub fn of_record(record: &'a RunRecord) -> Self {
        let succeeded = record.summary.status == RunStatus::Succeeded;
        let hook_failed = record.cleanups.iter().any(|hook| hook.status == HookStatus::Failed);
        let finally_failed =
            record.steps.iter().any(|it| it.finally && it.status == Some(StepStatus::Failed));
        let lost = record.outputs.too_large.iter().filter(|_| succeeded);
        let mut facts = Self {
            run_id: &record.summary.run_id,
            status: record.summary.status.to_string(),
            outputs: shown_outputs(&record.outputs.kept, succeeded),
            lost_outputs: lost.map(|output| &*output.name).collect(),
            writes: record.writes(),
            in_doubt: record.in_doubt(),
            cleanup_failed: hook_failed || finally_failed,
            ..Self::default()
        };
        let masker = Masker::new(&record.plan);
        if let Some(error) = &record.error {
            let places = record.steps.iter().map(|it| (&*it.id, &*it.action, it.line));
            facts.set_error(error, places, &masker);
        }
        facts.set_pending(&record.pending, &masker);
        for call in &record.calls {
            for log in call.logs.iter().filter(|log| log.level == Level::Warn) {
                facts.add_warning(outermost(&call.step), &log.message, &masker);
            }
        }
        facts
    }

    fn set_error<'p>(
        &mut self,
        failure: &Failure,
        mut places: impl Iterator<Item = Place<'p>>,
        masker: &Masker<'_>,
    ) {
        let message = masker.failure(failure);
        self.is_masked |= message.contains(MASK);
        let is_code = failure.code.len() <= MAX_NAME_BYTES
            && failure.code.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it));
        let code = if is_code { failure.code.as_str() } else { "failed" };
        let mut error = json!({"code": code, "message": message});
        if let Some(step) = failure.step.as_deref().map(outermost) {
            error["step"] = shorten(step, MAX_NAME_BYTES).into();
            let id = step.split('[').next().unwrap_or(step);
            if let Some((_, action, line)) = places.find(|place| place.0 == id) {
                error["action"] = shorten(action, MAX_NAME_BYTES).into();
                if let Some(line) = line {
                    error["line"] = line.into();
                }
            }
        }
        if failure.retryable {
            error["retryable"] = true.into();
        }
        self.error = Some(error);
    }

    /// A question is meant to be read. Of a call to approve, only what the plan spells out is shown.
    fn set_pending(&mut self, pending: &[Pending], masker: &Masker<'_>) {
        let mut calls: Vec<_> = pending.iter().collect();
        calls.sort_by_key(|call| call.kind != PendingKind::Question);
        for call in calls {
            let is_shown = |value: &Value| match value {
                _ if call.kind == PendingKind::Question => true,
                Value::Text(text) => masker.spells(text),
                Value::Array(_) | Value::Object(_) | Value::Bytes(_) => false,
                scalar => masker.spells(&scalar.to_string()),
            };
            let shown = call.inputs.iter().filter(|(_, value)| is_shown(value));
            let inputs: Object = shown.map(|(name, value)| (name, value.clone())).collect();
            self.is_masked |= inputs.len() < call.inputs.len();
            let Pending { id, kind, step, action, .. } = call;
            let step = outermost(step);
            let mut shown =
                json!({"id": id, "kind": kind, "step": step, "action": action, "inputs": inputs});
            // Without their hops, which may quote a nested plan, and that is data.
            if !call.flows.is_empty() {
                shown["flows"] = call.flows.iter().take(MAX_FLOWS).map(Flow::summary).collect();
            }
            self.pending.push(shown);
        }
    }

    fn add_warnings_below(&mut self, id: &str, step: &StepReport, masker: &Masker<'_>) {
        for warning in &step.warnings {
            self.add_warning(id, warning, masker);
        }
        for inner in &step.steps {
            self.add_warnings_below(id, inner, masker);
        }
    }

    fn add_warning(&mut self, step: &str, message: &str, masker: &Masker<'_>) {
        if self.warnings.len() < MAX_WARNINGS {
            let message = masker.mask(message);
            self.is_masked |= message.contains(MASK);
            let warning = json!({"step": step, "message": message});
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
    }
}

/// A run that did not succeed may have an earlier step's outputs as its own, which are data between steps.
pub fn shown_outputs(outputs: &Object, succeeded: bool) -> Vec<(&str, &Value)> {
    outputs.iter().filter(|(name, _)| succeeded || *name == "printed").collect()
}

/// The plan's own step. The ids inside a nested plan are data.
fn outermost(step: &str) -> &str {
    step.split('/').next().unwrap_or(step)
}
