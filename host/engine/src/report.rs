//! What became of a run.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use planhost_plan::call::{Failure, code};
use planhost_plan::text::shorten;
use planhost_plan::{Diagnostic, Object, Rejected};
use serde::{Deserialize, Serialize};

use crate::pending::Pending;

/// The `run_id` of a plan that was rejected before it became a run.
const UNUSED_ID: &str = "0000000000000000";
/// The most warnings that a step keeps, and the most bytes of each.
const MAX_WARNINGS: usize = 8;
const MAX_WARNING_BYTES: usize = 512;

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
    /// What a suspended run waits for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pending: Vec<Pending>,
    /// How many calls that write have succeeded, by action. Those that were undone are among them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub writes: BTreeMap<Arc<str>, u64>,
    /// Likewise, the writes that were cut short by a cancel, a timeout or a crash, and may have taken effect.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub in_doubt: BTreeMap<Arc<str>, u64>,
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    /// It has not ended: it is in the journal, and waits for a person.
    Suspended,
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StepReport {
    /// The step's id; for an element of a `for_each`, with its index, as in `read[3]`.
    pub id: Arc<str>,
    /// The action's full name.
    pub action: Arc<str>,
    /// For a script's call site, its line in the plan's text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// How it ended.
    pub status: StepStatus,
    /// Why it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Box<Failure>>,
    /// Why it was skipped, or when the hook that a script registered here is due.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The first few different lines that its calls logged as warnings.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// How often the action was called, over all elements.
    pub attempts: u64,
    /// The fuel that those calls burnt.
    pub fuel: u64,
    /// From the start of its first call to the end of its last.
    pub duration_us: u64,
    /// Its outputs, if the run was asked to keep them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outputs: Option<Box<Object>>,
    /// A task's steps, the failed elements of a `for_each`, or the first calls at a script's call site.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<StepReport>,
}

/// What became of one cleanup hook.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CleanupReport {
    /// The plugin or the native action that deferred it, or the action that it calls.
    pub plugin: Arc<str>,
    /// The step in which it did.
    pub step: Arc<str>,
    /// The plugin's token, the native hook's label, or the action's inputs as JSON.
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
    pub fn unstarted(run_id: String, status: Status, error: Option<Failure>) -> Self {
        Self {
            run_id,
            status,
            outputs: Object::default(),
            error,
            pending: Vec::new(),
            writes: BTreeMap::new(),
            in_doubt: BTreeMap::new(),
            diagnostics: Vec::new(),
            steps: Vec::new(),
            cleanups: Vec::new(),
            cleanup_failed: false,
        }
    }

    /// The report of a plan whose inputs were refused.
    pub fn rejected(failure: Failure) -> Self {
        Self::unstarted(UNUSED_ID.to_owned(), Status::Rejected, Some(failure))
    }
}

/// The report of a plan that never ran, for callers that answer in one shape.
impl From<&Rejected> for Report {
    fn from(rejected: &Rejected) -> Self {
        let unstarted = Self::unstarted(UNUSED_ID.to_owned(), Status::Rejected, None);
        Self { diagnostics: rejected.diagnostics().to_vec(), ..unstarted }
    }
}

impl Outcome {
    /// An outcome without outputs.
    pub fn new(status: Status, error: Option<Failure>) -> Self {
        Self { status, outputs: Object::default(), error }
    }
}

impl StepReport {
    /// The report of a step whose turn has not come.
    pub fn not_run(id: Arc<str>, action: Arc<str>) -> Self {
        Self {
            id,
            action,
            line: None,
            status: StepStatus::NotRun,
            error: None,
            reason: None,
            warnings: Vec::new(),
            attempts: 0,
            fuel: 0,
            duration_us: 0,
            outputs: None,
            steps: Vec::new(),
        }
    }
}

impl Status {
    /// The status of a plan that ended with this error, or with none.
    pub(crate) fn after(error: Option<&Failure>) -> Self {
        match StepStatus::after(error) {
            StepStatus::Succeeded => Self::Succeeded,
            StepStatus::Cancelled => Self::Cancelled,
            _ => Self::Failed,
        }
    }
}

impl StepStatus {
    /// The status of a step that ended with this error, or with none.
    pub fn after(error: Option<&Failure>) -> Self {
        match error {
            None => Self::Succeeded,
            Some(failure) if failure.is_host(code::CANCELLED) => Self::Cancelled,
            Some(_) => Self::Failed,
        }
    }
}

/// Adds a line to a step's warnings, unless it is there already or they are full.
pub fn add_warning(warnings: &mut Vec<String>, line: &str) {
    if warnings.len() < MAX_WARNINGS {
        let line = shorten(line, MAX_WARNING_BYTES);
        if !warnings.contains(&line) {
            warnings.push(line);
        }
    }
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
