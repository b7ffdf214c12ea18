//! Reports and refusals as the results of tool calls.

use planhost::{Report, Status, StepReport};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value as Json, json};

use crate::agent::{self, Budget};

const MOST_FAILED_CALLS: usize = 5;

/// What the caller is told of a run.
#[derive(Clone, Copy)]
pub enum Shape {
    WholeReport,
    ShortReport(Budget),
    /// For an action that is offered as a tool.
    Outputs,
}

impl Shape {
    pub fn result(self, mut report: Report, plan: &str) -> CallToolResult {
        let is_good = matches!(report.status, Status::Succeeded | Status::Suspended);
        match self {
            Self::ShortReport(budget) => structured(agent::report(&report, plan, budget), is_good),
            Self::WholeReport => {
                abridge_call_sites(&mut report.steps);
                structured(json!(report), is_good)
            }
            Self::Outputs => action_result(&report),
        }
    }
}

/// Of the calls at a script's call sites, keeps only the first few that failed. The others would fill
/// a model's context and tell it nothing.
fn abridge_call_sites(steps: &mut [StepReport]) {
    for step in steps {
        if step.line.is_some() {
            step.steps.retain(has_failure);
            step.steps.truncate(MOST_FAILED_CALLS);
        }
        abridge_call_sites(&mut step.steps);
    }
}

fn has_failure(step: &StepReport) -> bool {
    step.error.is_some() || step.steps.iter().any(has_failure)
}

/// A failure has no `structuredContent`, since clients validate that against the `outputSchema`.
fn action_result(report: &Report) -> CallToolResult {
    let mut result = match &report.error {
        _ if report.succeeded() => structured(json!(report.outputs), true),
        _ if report.status == Status::Suspended => {
            failed(format!("run {} waits for a person: see `planhost show`", report.run_id))
        }
        Some(error) => failed(error.to_string()),
        None => failed(report.diagnostics.iter().map(|fault| format!("{fault}\n")).collect()),
    };
    for warning in report.steps.iter().flat_map(|step| &step.warnings) {
        result.content.push(ContentBlock::text(format!("warning: {warning}")));
    }
    result
}

pub fn structured(content: Json, succeeded: bool) -> CallToolResult {
    if succeeded {
        CallToolResult::structured(content)
    } else {
        CallToolResult::structured_error(content)
    }
}

pub fn text(text: String) -> CallToolResult {
    CallToolResult::success(vec![ContentBlock::text(text)])
}

pub fn failed(text: String) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(text)])
}
