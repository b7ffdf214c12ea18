//! A callee's line to its run.

use std::sync::Arc;

use futures::future::BoxFuture;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::hooks::Job;
use super::state::RunState;
use crate::record::{CallInfo, Entry};
use crate::{Event, Failure, Level, Trigger};
use planhost_plan::call::MAX_SHORT_TEXT;
use planhost_plan::text::shorten;

/// A callee's line to its run.
#[derive(Clone)]
pub(crate) struct Link(pub(super) Arc<Line>);

pub(super) struct Line {
    pub run: Arc<RunState>,
    pub info: CallInfo,
    cancellation: CancellationToken,
    /// The ids of the call's hooks; `None` once it has ended.
    pub deferred: Mutex<Option<Vec<u64>>>,
}

impl Link {
    pub(super) fn new(run: Arc<RunState>, info: CallInfo, cancellation: CancellationToken) -> Self {
        Self(Arc::new(Line { run, info, cancellation, deferred: Mutex::new(Some(Vec::new())) }))
    }

    /// Ends the call, and returns the ids of the hooks that it deferred.
    pub(super) fn close(self) -> Vec<u64> {
        self.0.deferred.lock().take().unwrap_or_default()
    }

    /// Fires when the result is no longer wanted. Never for a hook.
    pub fn cancellation(&self) -> &CancellationToken {
        &self.0.cancellation
    }

    /// The same for every attempt at this call, in every life of the run.
    pub fn call_key(&self) -> String {
        format!("{}/{:#}", self.0.run.id, self.0.info.place)
    }

    pub fn view(&self) -> &crate::view::View {
        &self.0.run.view
    }

    /// The caller keeps to `log_mb`.
    pub fn log(&self, level: Level, message: &str) {
        let Line { run, info, .. } = &*self.0;
        tracing::debug!(step = &*info.step, ?level, text = ?message, "log");
        run.record(Entry::Log { call: info, level, message });
        run.emit(|| Event::Log {
            step: info.step.clone(),
            level,
            message: shorten(message, MAX_SHORT_TEXT),
        });
    }

    pub fn progress(&self, fraction: f64, message: &str) {
        let fraction = if fraction.is_nan() { 0.0 } else { fraction.clamp(0.0, 1.0) };
        let Line { run, info, .. } = &*self.0;
        run.emit(|| Event::Progress {
            step: info.step.clone(),
            fraction,
            message: shorten(message, MAX_SHORT_TEXT),
        });
    }

    /// Has the plugin's `cleanup` called later, and returns once that is durable. Keeps to the token
    /// size and to `tokens`. The caller sees to it that only a `write` action's `invoke` gets here.
    pub async fn defer(
        &self,
        plugin: &str,
        token: String,
        trigger: Trigger,
    ) -> Result<(), Failure> {
        let job = Job::for_plugin(&self.0.run, plugin)?;
        self.0.run.hooks.push(self, job, token, trigger)?;
        self.0.run.flush().await
    }

    /// Withdraws the newest such token of this plugin, if there is one, and returns once that is durable.
    pub async fn dismiss(&self, plugin: &str, token: &str) -> Result<(), Failure> {
        let Some(id) = self.0.run.hooks.dismiss(plugin, token) else { return Ok(()) };
        self.0.run.record(Entry::HookDismissed { id });
        self.0.run.flush().await
    }

    /// As [`defer`](Self::defer), for a native action's closure.
    pub fn defer_native(
        &self,
        label: String,
        trigger: Trigger,
        hook: super::NativeHook,
    ) -> Result<(), Failure> {
        self.0.run.hooks.push(self, Job::Native(hook), label, trigger)
    }
}

impl planhost_sandbox::CallContext for Link {
    fn cancellation(&self) -> &CancellationToken {
        Link::cancellation(self)
    }

    fn call_key(&self) -> String {
        Link::call_key(self)
    }

    fn log(&self, level: Level, message: &str) {
        Link::log(self, level, message);
    }

    fn progress(&self, fraction: f64, message: &str) {
        Link::progress(self, fraction, message);
    }

    fn defer<'a>(
        &'a self,
        plugin: &'a str,
        token: String,
        trigger: Trigger,
    ) -> BoxFuture<'a, Result<(), Failure>> {
        Box::pin(Link::defer(self, plugin, token, trigger))
    }

    fn dismiss<'a>(
        &'a self,
        plugin: &'a str,
        token: &'a str,
    ) -> BoxFuture<'a, Result<(), Failure>> {
        Box::pin(Link::dismiss(self, plugin, token))
    }

    fn group(&self) -> u64 {
        Arc::as_ptr(&self.0.run).addr() as u64
    }
}
