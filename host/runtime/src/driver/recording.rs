//! What the driver needs of a journal. It is a pair of traits, since the journal is an optional feature.

use std::sync::Arc;
use std::time::SystemTime;

use futures::future::BoxFuture;
use planhost_engine::{Entry, Pending, Report};
use planhost_plan::call::Failure;
use planhost_plan::{ActionList, Object};

use crate::registry::ScopedRegistry;

/// A place that keeps runs.
pub(crate) trait RunStore: Send + Sync {
    /// Opens the record of a new run. On an error the run fails, before any step.
    fn begin<'a>(&'a self, run: RunStart<'a>) -> BoxFuture<'a, Result<Arc<dyn Recorder>, Failure>>;
}

#[cfg_attr(not(feature = "journal"), expect(dead_code, reason = "only a journal reads it"))]
pub(crate) struct RunStart<'a> {
    pub id: &'a str,
    pub list: &'a ActionList,
    /// As given, without the defaults.
    pub inputs: &'a Object,
    pub registry: &'a ScopedRegistry,
    pub step_outputs: bool,
}

/// The record of one run.
pub(crate) trait Recorder: Send + Sync {
    /// Adds an entry without waiting, and returns the position after it.
    fn record(&self, at_us: u64, entry: Entry<'_>) -> u64;

    /// Waits until the entries up to `position` are durable.
    fn sync(&self, position: u64) -> BoxFuture<'_, Result<(), Failure>>;

    /// Lets go of a run that waits for `pending`, once that is durable. After an error the run goes on.
    fn suspend<'a>(
        &'a self,
        at_us: u64,
        pending: &'a [Pending],
        until: SystemTime,
    ) -> BoxFuture<'a, Result<(), Failure>>;

    /// Closes the record. The report reaches the caller after this.
    fn end<'a>(&'a self, end: RunEnd<'a>) -> BoxFuture<'a, Result<(), Failure>>;
}

#[cfg_attr(not(feature = "journal"), expect(dead_code, reason = "only a journal reads it"))]
pub(crate) struct RunEnd<'a> {
    pub at_us: u64,
    pub report: &'a Report,
    /// The entries up to here must be durable.
    pub position: u64,
    pub hooks_left: bool,
    pub finally_left: bool,
}
