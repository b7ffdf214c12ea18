//! Drives an instance until its turn ends, its time is up or it is cancelled.
//!
//! As for a call, a turn's clock counts the time on a core, and no waiting for a core or for memory.

use std::future::poll_fn;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use planhost_plan::call::{Failure, ResolvedLimits};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::failure;
use super::instance::{FUEL_PER_POLL, Instance};
use super::mailbox::Wanted;
use crate::share::Cores;
use crate::store::{LONG_TURN, Pause, should_yield};
use crate::sys;

/// A cancelled script may compute this long, so that it reaches its next `undo` or `finally`.
const GRACE: Duration = Duration::from_millis(50);

/// What a turn knows of the run that it belongs to.
#[derive(Clone, Debug)]
pub struct TurnControl {
    /// Ends a turn that has computed for 50 ms, unless it is in a `finally` block.
    pub cancellation: CancellationToken,
    /// The same for a run and all of its tasks. Cores and memory are shared out between groups.
    pub group: u64,
}

pub(super) struct Supervisor<'a> {
    pub instance: &'a mut Instance,
    pub cores: &'a Cores,
    pub limits: &'a ResolvedLimits,
    pub control: &'a TurnControl,
    /// The fuel burnt up to the last interruption.
    pub burnt: u64,
}

type Outcome = Result<Wanted, Failure>;

impl Supervisor<'_> {
    pub async fn run(&mut self) -> Outcome {
        // Most turns end here, and so pay for no queue or CPU clock.
        let began = Instant::now();
        match self.compute(began) {
            Poll::Ready(outcome) => outcome,
            // Any more than a slice's length is time in which the thread had no core.
            Poll::Pending => Box::pin(self.run_long(began.elapsed().min(LONG_TURN))).await,
        }
    }

    async fn run_long(&mut self, mut spent: Duration) -> Outcome {
        let count = Handle::try_current().map_or(1, |runtime| runtime.metrics().num_workers());
        let mut core = None;
        while spent < self.limits.timeout() {
            if spent >= GRACE && self.control.cancellation.is_cancelled() && !self.is_cleaning_up()
            {
                return Err(Failure::cancelled());
            }
            if self.awaits_memory() {
                core = None;
                if let Some(outcome) = self.wait_for_memory().await {
                    return outcome;
                }
            }
            // Queued before the last core is given up, so that this group competes for that core.
            core.insert(self.cores.request(self.control.group, count)).granted().await;
            tokio::task::yield_now().await;
            let before = sys::thread_cpu_time();
            if let Poll::Ready(outcome) = self.compute(Instant::now()) {
                return outcome;
            }
            spent += sys::thread_cpu_time().saturating_sub(before);
        }
        Err(failure::timeout(self.limits))
    }

    /// Runs the script until it should let other tasks have the thread, or has to wait for memory.
    fn compute(&mut self, began: Instant) -> Poll<Outcome> {
        loop {
            let poll = self.poll(&mut Context::from_waker(Waker::noop()));
            if poll.is_ready() || self.awaits_memory() || should_yield(began.elapsed()) {
                return poll;
            }
        }
    }

    /// `Some` if the turn ends meanwhile. Another run may keep the memory for long, so a cancel counts.
    async fn wait_for_memory(&mut self) -> Option<Outcome> {
        let (control, is_cleaning_up) = (self.control, self.is_cleaning_up());
        let cancelled = async {
            control.cancellation.cancelled().await;
            tokio::time::sleep(GRACE).await;
        };
        let granted = poll_fn(|cx| match self.poll(cx) {
            Poll::Pending if self.awaits_memory() => Poll::Pending,
            Poll::Pending => Poll::Ready(None),
            Poll::Ready(outcome) => Poll::Ready(Some(outcome)),
        });
        tokio::select! {
            biased;
            outcome = granted => outcome,
            () = cancelled, if !is_cleaning_up => Some(Err(Failure::cancelled())),
        }
    }

    fn poll(&mut self, cx: &mut Context) -> Poll<Outcome> {
        if let Poll::Ready(outcome) = self.instance.script.as_mut().poll(cx) {
            return Poll::Ready(outcome);
        }
        if let Some(wanted) = self.instance.mailbox.lock().wanted.take() {
            return Poll::Ready(Ok(wanted));
        }
        if !self.awaits_memory() {
            self.burnt += FUEL_PER_POLL;
        }
        Poll::Pending
    }

    fn awaits_memory(&self) -> bool {
        self.instance.pause.get() == Pause::AwaitingMemory
    }

    fn is_cleaning_up(&self) -> bool {
        self.instance.mailbox.lock().cleanup
    }
}
