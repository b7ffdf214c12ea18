//! The stored format: a run is a sequence of JSON lines. A change that an older version could not
//! read needs a new schema version.
//!
//! `at` is microseconds on the run's clock, which stands still while the run is dead.

use std::borrow::Cow;
use std::ops::Not;
use std::sync::Arc;

use planhost_plan::{CheckOptions, Effect};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::values::{Exact, Packed};
use crate::{Failure, Level, Limits, Outcome, Status, StepStatus, size};
use planhost_sandbox::StoredGrants;

/// For a failure's details, and for a run's outputs.
const MAX_RESULT_BYTES: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Line<'a> {
    Begin(Box<Header>),
    Call {
        at: u64,
        place: String,
        step: Cow<'a, str>,
        action: Cow<'a, str>,
        effect: Effect,
        #[serde(default, skip_serializing_if = "Not::not")]
        idempotent: bool,
        #[serde(default, skip_serializing_if = "Not::not")]
        task: bool,
        #[serde(default, skip_serializing_if = "Not::not")]
        cleanup: bool,
        inputs: Packed,
    },
    Return {
        at: u64,
        place: String,
        fuel: u64,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        outputs: Option<Packed>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        error: Option<StoredFailure>,
    },
    Log {
        at: u64,
        place: String,
        level: Level,
        message: Cow<'a, str>,
    },
    Defer {
        at: u64,
        hook: u64,
        place: String,
        plugin: Cow<'a, str>,
        token: Cow<'a, str>,
        on_failure: bool,
    },
    Dismiss {
        at: u64,
        hook: u64,
    },
    Hook {
        at: u64,
        hook: u64,
        error: Option<StoredFailure>,
    },
    /// The first one holds.
    Decided {
        at: u64,
        status: Status,
        outputs: Packed,
        error: Option<StoredFailure>,
    },
    /// Another process took the run over, to resume or recover it.
    Revived {
        at: u64,
    },
    /// One for each of the header's steps.
    Steps(Vec<StepEnd>),
}

/// All that is needed to run the plan again, and to draw it without doing so.
#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub plan: Text,
    pub inputs: Exact,
    pub options: CheckOptions,
    pub limits: Limits,
    pub plugins: Vec<StoredPlugin>,
    pub plugin_limits: Vec<(Arc<str>, Limits)>,
    pub tasks: Vec<(Arc<str>, Text)>,
    /// Each with its `ActionDef`, which is read only on revival: a schema that no longer parses must
    /// not hide the hooks.
    pub natives: Vec<(Arc<str>, Box<RawValue>)>,
    pub nested_actions: Option<Vec<Arc<str>>>,
    pub steps: Vec<Outline>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Text {
    pub name: String,
    pub text: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredPlugin {
    pub name: Arc<str>,
    pub sha256: String,
    pub grants: StoredGrants,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Outline {
    pub id: Arc<str>,
    pub action: Arc<str>,
    pub effect: Effect,
    pub stage: usize,
    pub needs: Vec<usize>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub background: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub finally: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StepEnd {
    pub status: StepStatus,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<StoredFailure>,
}

/// A failure with its details apart, since they need the exact form. They are a list of one or none,
/// since an option would read `null` as none.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredFailure {
    failure: Box<Failure>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    details: Vec<Exact>,
}

impl From<&Failure> for StoredFailure {
    fn from(failure: &Failure) -> Self {
        let mut failure = Box::new(failure.clone());
        let details =
            failure.details.take().filter(|details| size::of([details], MAX_RESULT_BYTES).is_ok());
        Self { failure, details: details.map(Exact).into_iter().collect() }
    }
}

impl From<StoredFailure> for Failure {
    fn from(StoredFailure { mut failure, mut details }: StoredFailure) -> Self {
        failure.details = details.pop().map(|details| details.0);
        *failure
    }
}

impl Line<'_> {
    pub fn decided(at: u64, Outcome { status, outputs, error }: &Outcome) -> Self {
        let outputs = Packed::new(outputs.iter(), MAX_RESULT_BYTES);
        Self::Decided { at, status: *status, outputs, error: error.as_ref().map(Into::into) }
    }

    pub fn write_to(&self, text: &mut Vec<u8>) -> serde_json::Result<()> {
        serde_json::to_writer(&mut *text, self)?;
        text.push(b'\n');
        Ok(())
    }
}
