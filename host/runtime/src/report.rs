//! What became of a run.

use std::fmt;
use std::sync::Arc;

use planhost_plan::{Diagnostic, Object, Rejected};
use serde::{Deserialize, Serialize};

use crate::Failure;

/// What became of a run. It serializes as the JSON that `planhost run --json` prints.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// Names the run, in the journal too.
    pub run_id: String,
    /// How the steps ended. Cleanup does not change it.
    pub status: Status,
    /// The plan's outputs; those of its last step that succeeded if it declares none.
    pub outputs: Object,
    /// Why the run did not succeed. A plan that the checker rejected has `diagnostics` instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
    /// The checker's errors and warnings.
    pub diagnostics: Vec<Diagnostic>,
    /// Every step that calls an action, in plan order, `finally` last.
    pub steps: Vec<StepReport>,
    /// The cleanup hooks, in the order they ran.
    pub cleanups: Vec<CleanupReport>,
    /// Whether a hook or a `finally` step failed, inside a task too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cleanup_failed: bool,
}

/// How a run's steps ended, before any cleanup.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    /// As in [`Report::status`].
    pub status: Status,
    /// As in [`Report::outputs`]; one that needs a step which has not ended is `null`.
    pub outputs: Object,
    /// As in [`Report::error`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// Every failure, if there was one, was handled.
    Succeeded,
    /// A step failed, or the run met one of its limits.
    Failed,
    /// It was cancelled.
    Cancelled,
    /// The plan or its inputs were refused, and nothing ran.
    Rejected,
}

/// How a step or a hook ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StepStatus {
    /// It gave its outputs.
    Succeeded,
    /// See its error.
    Failed,
    /// Its `when` did not hold, or it needs a step that did not succeed.
    Skipped,
    /// It had begun when the run was stopped.
    Cancelled,
    /// The run ended before its turn.
    NotRun,
}

/// What became of one step.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StepReport {
    /// The step's id; for an element of a `for_each`, with its index, as in `read[3]`.
    pub id: Arc<str>,
    /// The action's full name.
    pub action: Arc<str>,
    /// How it ended.
    pub status: StepStatus,
    /// Why it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Box<Failure>>,
    /// Why it was skipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// How often the action was called, over all elements.
    pub attempts: u64,
    /// The fuel that those calls burnt.
    pub fuel: u64,
    /// From the start of its first call to the end of its last.
    pub duration_us: u64,
    /// Its outputs, if the run was asked to keep them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outputs: Option<Box<Object>>,
    /// A task's steps, or the failed elements of a `for_each`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<StepReport>,
}

/// What became of one cleanup hook.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CleanupReport {
    /// The plugin, or the native action, that deferred it.
    pub plugin: Arc<str>,
    /// The step in which it did.
    pub step: Arc<str>,
    /// The plugin's token, or the native hook's label.
    pub token: String,
    /// Succeeded or failed.
    pub status: StepStatus,
    /// Why it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
}

impl Report {
    /// Whether the steps succeeded; see also [`cleanup_failed`](Self::cleanup_failed).
    pub fn succeeded(&self) -> bool {
        self.status == Status::Succeeded
    }

    /// The step with this id, not looking inside tasks.
    pub fn step(&self, id: &str) -> Option<&StepReport> {
        self.steps.iter().find(|step| &*step.id == id)
    }

    /// The report of a run that ended before its first step.
    pub(crate) fn unstarted(run_id: String, status: Status, error: Option<Failure>) -> Self {
        let (diagnostics, steps, cleanups) = Default::default();
        Self {
            run_id,
            status,
            outputs: Object::default(),
            error,
            diagnostics,
            steps,
            cleanups,
            cleanup_failed: false,
        }
    }
}

/// The report of a plan that never ran, for callers that answer in one shape.
impl From<&Rejected> for Report {
    fn from(rejected: &Rejected) -> Self {
        let unstarted = Self::unstarted(crate::run::new_id(), Status::Rejected, None);
        Self { diagnostics: rejected.diagnostics().to_vec(), ..unstarted }
    }
}

/// The report of a run whose inputs were refused.
pub fn rejected_inputs(failure: Failure) -> Report {
    Report::unstarted(crate::run::new_id(), Status::Rejected, Some(failure))
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for StepStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
