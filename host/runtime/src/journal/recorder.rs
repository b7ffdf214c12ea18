//! Turns what the executor tells into lines.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use foldhash::HashMap;
use futures::FutureExt;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use planhost_plan::Effect;

use super::Journal;
use super::history::History;
use super::line::{Line, StepEnd};
use super::replay::Replay;
use super::tape::{Ending, Tape};
use super::values::Packed;
use crate::call::Attempt;
use crate::record::{CallInfo, Entry, Recorder};
use crate::{Failure, Outcome, Report, Trigger};

/// How many bytes of one call's values are kept. Inputs, and a task's outputs, are only ever shown.
const ROOM_TO_SHOW: u64 = 4 << 10;
/// Larger outputs are computed again, which is likely to cost less than keeping them.
const ROOM_FOR_PURE: u64 = 256 << 10;
const ROOM_FOR_EFFECTS: u64 = 16 << 20;

pub(super) struct RunRecorder {
    journal: Journal,
    tape: Arc<Tape>,
    /// When this life of the run began, and the run's clock then.
    born: (Instant, u64),
    replay: Option<Replay>,
    /// The tape's position after the outcome of the last write.
    last_write: AtomicU64,
    /// The hooks that have not succeeded, and whether each is owed even if the run succeeds.
    hooks: Mutex<HashMap<u64, bool>>,
}

impl RunRecorder {
    pub fn new(journal: Journal, tape: Arc<Tape>) -> Self {
        let (last_write, hooks) = Default::default();
        Self { journal, tape, born: (Instant::now(), 0), replay: None, last_write, hooks }
    }

    /// For a later life of the run.
    pub fn revived(
        journal: Journal,
        tape: Arc<Tape>,
        history: &History,
        replay: Option<Replay>,
    ) -> Self {
        let recorder =
            Self { born: (Instant::now(), history.clock), replay, ..Self::new(journal, tape) };
        let hooks =
            history.pending_hooks().map(|hook| (hook.id, hook.orphaned || !hook.on_failure));
        recorder.hooks.lock().extend(hooks);
        recorder.append(Line::Revived { at: history.clock });
        recorder
    }

    /// Journals an outcome that the executor is yet to be told.
    pub async fn foreclose(&self, outcome: &Outcome) -> Result<(), Failure> {
        self.append(Line::decided(self.now(), outcome));
        self.flush().await
    }

    fn now(&self) -> u64 {
        self.born.1.saturating_add(self.born.0.elapsed().as_micros().try_into().unwrap_or(u64::MAX))
    }

    fn append(&self, line: Line<'_>) {
        self.tape.append(&self.journal.writer, |_| Some(line));
    }

    fn started(&self, at: u64, call: &CallInfo, inputs: Packed) {
        let action = &call.action;
        self.append(Line::Call {
            at,
            place: call.place.to_string(),
            step: (&*call.step).into(),
            action: (&*action.name).into(),
            effect: action.effect,
            idempotent: action.effect == Effect::Write && action.is_annotated("idempotent"),
            task: !call.leaf,
            cleanup: call.cleanup,
            inputs,
        });
    }

    fn finished(&self, at: u64, call: &CallInfo, attempt: &Attempt) {
        let position = self.tape.append(&self.journal.writer, |crowded| {
            let room = match call.action.effect {
                _ if crowded || !call.leaf => ROOM_TO_SHOW,
                Effect::Pure => ROOM_FOR_PURE,
                _ => ROOM_FOR_EFFECTS,
            };
            let result = attempt.result.as_ref();
            let outputs =
                result.ok().map(|outputs| Packed::of_slots(&call.action.outputs, outputs, room));
            let error = result.err().map(Into::into);
            Some(Line::Return {
                at,
                place: call.place.to_string(),
                fuel: attempt.fuel,
                outputs,
                error,
            })
        });
        if call.action.effect == Effect::Write {
            self.last_write.fetch_max(position, Ordering::Relaxed);
        }
    }

    async fn close(&self, report: &Report) -> Result<(), Failure> {
        let settled = self.hooks.lock().values().all(|owed| !owed && report.succeeded());
        if !report.steps.is_empty() {
            let steps = report.steps.iter().map(|step| StepEnd {
                status: step.status,
                reason: step.reason.clone(),
                error: step.error.as_deref().map(Into::into),
            });
            self.append(Line::Steps(steps.collect()));
        }
        // Only a write's outcome needs a sync. Should the rest be lost, hooks merely run again.
        let ending = Ending { duration_us: self.now(), settled, retention: self.journal.retention };
        self.tape
            .commit(&self.journal.writer, self.last_write.load(Ordering::Relaxed), Some(ending))
            .await
    }
}

impl Recorder for RunRecorder {
    fn replay(&self, call: &CallInfo) -> Option<Attempt> {
        self.replay.as_ref()?.answer(call)
    }

    fn record(&self, entry: Entry<'_>) {
        let at = self.now();
        match entry {
            Entry::CallStarted { call, inputs } => {
                self.started(at, call, Packed::of_slots(&call.action.inputs, inputs, ROOM_TO_SHOW));
            }
            Entry::CallFinished { call, attempt } => self.finished(at, call, attempt),
            Entry::Log { call, level, message } => {
                let line = || Line::Log {
                    at,
                    place: call.place.to_string(),
                    level,
                    message: message.into(),
                };
                self.tape.append(&self.journal.writer, |crowded| (!crowded).then(line));
            }
            Entry::HookDeferred { id, call, plugin, token, trigger } => {
                let (place, on_failure) = (call.place.to_string(), trigger == Trigger::OnFailure);
                self.hooks.lock().insert(id, !on_failure);
                self.append(Line::Defer {
                    at,
                    hook: id,
                    place,
                    plugin: plugin.into(),
                    token: token.into(),
                    on_failure,
                });
            }
            Entry::HookDismissed { id } => {
                self.hooks.lock().remove(&id);
                self.append(Line::Dismiss { at, hook: id });
            }
            Entry::HookFinished { id, report } => {
                match report.error {
                    None => self.hooks.lock().remove(&id),
                    Some(_) => self.hooks.lock().insert(id, true),
                };
                self.append(Line::Hook {
                    at,
                    hook: id,
                    error: report.error.as_ref().map(Into::into),
                });
            }
            Entry::Decided(outcome) => self.append(Line::decided(at, outcome)),
        }
    }

    fn flush(&self) -> BoxFuture<'_, Result<(), Failure>> {
        self.tape.commit(&self.journal.writer, u64::MAX, None).boxed()
    }

    fn end<'a>(&'a self, report: &'a Report) -> BoxFuture<'a, ()> {
        async move {
            if let Err(failure) = self.close(report).await {
                tracing::warn!(
                    "the end of run {} was not journaled: {}",
                    report.run_id,
                    failure.message
                );
            }
            self.tape.release();
        }
        .boxed()
    }
}
