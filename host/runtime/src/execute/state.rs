//! What all calls of one run share.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use tokio::sync::{SemaphorePermit, watch};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::clock::Clock;
use super::hooks::Hooks;
use crate::event::Observer;
use crate::record::{Entry, Recorder};
use crate::size::Held;
use crate::view::View;
use crate::{Event, Failure, Outcome};
use planhost_plan::call::ResolvedLimits;

pub(super) struct RunState {
    pub id: String,
    pub view: Arc<View>,
    pub quotas: ResolvedLimits,
    pub step_outputs: bool,
    pub observer: Option<Observer>,
    pub foreground: Option<watch::Sender<Option<Outcome>>>,
    /// The plan only stands for one call, whose foreground is then the run's.
    pub is_one_call: bool,
    pub recorder: Option<Arc<dyn Recorder>>,
    pub hooks: Hooks,
    pub held: Held,
    pub clock: Clock,
    pub steps_budget: Budget,
    /// For `finally`, wherever it stands.
    pub cleanup_budget: Budget,
    pub finally_failed: AtomicBool,
    /// How many `write` calls have ended, and how many of those outcomes are durable.
    writes_ended: AtomicU64,
    writes_durable: AtomicU64,
    began: Instant,
}

/// The calls that steps may make, and why they were stopped if the host did that.
#[derive(Default)]
pub(super) struct Budget {
    pub cancellation: CancellationToken,
    pub exhausted: OnceLock<Failure>,
    calls: AtomicU64,
}

impl Budget {
    /// Stops the steps; no fallback handles this.
    pub fn exhaust(&self, failure: Failure) {
        if !self.cancellation.is_cancelled() {
            self.exhausted.get_or_init(|| failure);
            self.cancellation.cancel();
        }
    }

    pub fn spend_call(&self, limit: u64) -> Result<(), Failure> {
        if self.calls.fetch_add(1, Ordering::Relaxed) < limit {
            return Ok(());
        }
        let failure =
            Failure::over_limit(format_args!("the run needs more than {limit} calls"), "calls");
        self.exhaust(failure.clone());
        Err(failure)
    }
}

impl RunState {
    pub fn new(id: String, view: Arc<View>, cancellation: CancellationToken) -> Self {
        Self {
            id,
            quotas: view.policy.limits().resolved(),
            view,
            step_outputs: false,
            observer: None,
            foreground: None,
            is_one_call: false,
            recorder: None,
            hooks: Hooks::default(),
            held: Held::default(),
            clock: Clock::default(),
            steps_budget: Budget { cancellation, ..Budget::default() },
            cleanup_budget: Budget::default(),
            finally_failed: AtomicBool::new(false),
            writes_ended: AtomicU64::new(0),
            writes_durable: AtomicU64::new(0),
            began: Instant::now(),
        }
    }

    pub fn budget(&self, cleanup: bool) -> &Budget {
        if cleanup { &self.cleanup_budget } else { &self.steps_budget }
    }

    pub fn micros(&self) -> u64 {
        self.began.elapsed().as_micros() as u64
    }

    pub fn emit(&self, event: impl FnOnce() -> Event) {
        if let Some(observer) = &self.observer {
            observer(event());
        }
    }

    /// Only the first outcome counts.
    pub fn foreground_done(&self, outcome: &Outcome) {
        if let Some(foreground) =
            self.foreground.as_ref().filter(|foreground| foreground.borrow().is_none())
        {
            foreground.send_replace(Some(outcome.clone()));
        }
    }

    pub fn record(&self, entry: Entry<'_>) {
        if let Some(recorder) = &self.recorder {
            recorder.record(entry);
        }
    }

    pub async fn flush(&self) -> Result<(), Failure> {
        let Some(recorder) = &self.recorder else { return Ok(()) };
        let ended = self.writes_ended.load(Ordering::Acquire);
        recorder.flush().await?;
        self.writes_durable.fetch_max(ended, Ordering::Release);
        Ok(())
    }

    pub fn write_ended(&self) {
        self.writes_ended.fetch_add(1, Ordering::Release);
    }

    pub fn has_written(&self) -> bool {
        self.writes_ended.load(Ordering::Acquire) > 0
    }

    /// Whether a write's outcome could still be lost, so that nothing may build on it yet.
    pub fn has_unsynced_write(&self) -> bool {
        self.writes_ended.load(Ordering::Acquire) > self.writes_durable.load(Ordering::Acquire)
    }

    /// A place among the calls in flight: the scope's first, so that a tenant waits on its own.
    pub async fn slot(&self) -> [Option<SemaphorePermit<'_>>; 2] {
        let mut permits = [None, None];
        for (permit, slots) in permits.iter_mut().zip(self.view.policy.slots.iter().rev()) {
            *permit = slots.acquire().await.ok();
        }
        permits
    }
}
