//! A callee's line to its run.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::hooks::Job;
use super::state::RunState;
use crate::record::{CallInfo, Entry};
use crate::{Event, Failure, Level, Trigger};

/// Bounds what a listener's backlog can hold.
const MAX_EVENT_TEXT: usize = 16 << 10;

/// A callee's line to its run.
#[derive(Clone)]
pub(crate) struct Link(pub(super) Arc<Line>);

pub(super) struct Line {
    pub run: Arc<RunState>,
    pub info: CallInfo,
    pub cancellation: CancellationToken,
}

impl Link {
    /// Fires when the result is no longer wanted. Never for a hook.
    pub fn cancellation(&self) -> &CancellationToken {
        &self.0.cancellation
    }

    /// The same for every attempt at this call, in every life of the run.
    pub fn call_key(&self) -> String {
        format!("{}/{:#}", self.0.run.id, self.0.info.place)
    }

    /// The caller keeps to `log_mb`.
    pub fn log(&self, level: Level, message: &str) {
        let Line { run, info, .. } = &*self.0;
        tracing::debug!(step = &*info.step, ?level, text = ?message, "log");
        run.record(Entry::Log { call: info, level, message });
        run.emit(|| Event::Log { step: info.step.clone(), level, message: shortened(message) });
    }

    pub fn progress(&self, fraction: f64, message: &str) {
        let fraction = if fraction.is_nan() { 0.0 } else { fraction.clamp(0.0, 1.0) };
        let Line { run, info, .. } = &*self.0;
        run.emit(|| Event::Progress { step: info.step.clone(), fraction, message: shortened(message) });
    }

    /// Has the plugin's `cleanup` called later, and returns once that is durable. Keeps to the token
    /// size and to `tokens`. The caller sees to it that only a `write` action's `invoke` gets here.
    pub async fn defer(&self, plugin: &str, token: String, trigger: Trigger) -> Result<(), Failure> {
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
    pub fn defer_native(&self, label: String, trigger: Trigger, hook: super::NativeHook) -> Result<(), Failure> {
        self.0.run.hooks.push(self, Job::Native(hook), label, trigger)
    }
}

fn shortened(message: &str) -> String {
    match message.floor_char_boundary(MAX_EVENT_TEXT) {
        end if end < message.len() => format!("{}…", &message[..end]),
        _ => message.to_owned(),
    }
}
