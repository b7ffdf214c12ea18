//! What a native action can do during a call: log, report progress, defer cleanup.

use std::fmt;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use planhost_plan::call::{Failure, Level, Trigger};
use planhost_plan::{Catalog, CheckOptions};
use planhost_sandbox::CallContext;
use tokio_util::sync::CancellationToken;

pub(crate) type NativeHook = Box<dyn FnOnce() -> BoxFuture<'static, Result<(), Failure>> + Send>;

/// What a native action gets beyond what a plugin does.
pub(crate) trait NativeContext: CallContext {
    fn defer_closure(
        &self,
        action: &Arc<str>,
        label: String,
        trigger: Trigger,
        hook: NativeHook,
    ) -> Result<(), Failure>;

    fn catalog(&self) -> Arc<Catalog>;

    fn check_options(&self) -> CheckOptions;
}

/// What a native action can do during its call. Cheap to clone, and of use only until the call ends.
#[derive(Clone)]
pub struct Context {
    pub(super) call: Arc<dyn NativeContext>,
    pub(super) action: Arc<str>,
    pub(super) stop: CancellationToken,
}

impl Context {
    /// Resolves when the run is cancelled or the call's time is up. The action then has 25 ms to
    /// return before its future is dropped.
    pub async fn cancelled(&self) {
        self.stop.cancelled().await;
    }

    /// Whether [`cancelled`](Self::cancelled) has resolved.
    pub fn is_cancelled(&self) -> bool {
        self.stop.is_cancelled()
    }

    /// Adds a line to the run's events and journal.
    pub fn log(&self, level: Level, message: impl AsRef<str>) {
        self.call.log(level, message.as_ref());
    }

    /// Tells the run's listener how far the call is, from 0 to 1.
    pub fn progress(&self, fraction: f64, message: impl AsRef<str>) {
        self.call.progress(fraction, message.as_ref());
    }

    /// Names this call, and stays the same when it is retried or resumed: an idempotency key.
    pub fn call_key(&self) -> String {
        self.call.call_key()
    }

    /// Has `hook` run when this call fails, or else when the run ends. `label` names it in the report.
    /// Being a closure, it dies with the process. Fails if the run has too many hooks pending.
    pub fn defer<F>(
        &self,
        label: impl Into<String>,
        when: Trigger,
        hook: impl FnOnce() -> F + Send + 'static,
    ) -> Result<(), Failure>
    where
        F: Future<Output = Result<(), Failure>> + Send + 'static,
    {
        self.call.defer_closure(&self.action, label.into(), when, Box::new(move || hook().boxed()))
    }

    /// The actions that the run's scope could see when the run began.
    pub fn catalog(&self) -> Arc<Catalog> {
        self.call.catalog()
    }

    /// How strictly the run's scope checks plans.
    pub fn check_options(&self) -> CheckOptions {
        self.call.check_options()
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("action", &self.action).finish_non_exhaustive()
    }
}
