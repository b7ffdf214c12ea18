//! The limit on calls in flight, shared fairly between runs.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use planhost_plan::call::Limits;
use smallvec::SmallVec;
use tokio::sync::{Mutex, Semaphore, SemaphorePermit};

/// Under the default limit, these are kept for runs that would otherwise have no call in flight. A limit
/// that the operator has set is never passed.
const RESERVE: usize = 8;
/// How long such a run waits for an ordinary slot first.
const WAIT_BEFORE_RESERVE: Duration = Duration::from_millis(10);

/// The slots of a host, or of a scope.
pub(crate) struct SlotPool {
    shared: Semaphore,
    reserve: Semaphore,
    size: usize,
}

impl SlotPool {
    pub fn new(limits: Limits) -> Arc<Self> {
        let shared = limits.resolved().concurrency as usize;
        let reserve = if limits.sets_concurrency() { 0 } else { RESERVE };
        let size = shared + reserve;
        Arc::new(Self { shared: Semaphore::new(shared), reserve: Semaphore::new(reserve), size })
    }

    /// The most calls in flight.
    pub fn size(&self) -> usize {
        self.size
    }

    async fn acquire(&self, is_starving: bool) -> Option<SemaphorePermit<'_>> {
        let from_reserve = async {
            tokio::time::sleep(WAIT_BEFORE_RESERVE).await;
            self.reserve.acquire().await
        };
        tokio::select! {
            biased;
            permit = self.shared.acquire() => permit.ok(),
            permit = from_reserve, if is_starving => permit.ok(),
        }
    }
}

/// The slot of a call that waits for other runs of the same host. Those may
/// [borrow](crate::Run::borrowing) it, so that they never wait for the call that waits for them.
#[derive(Clone, Debug)]
pub struct SlotLoan(Arc<Semaphore>);

impl Default for SlotLoan {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(1)))
    }
}

impl SlotLoan {
    /// Takes the slot back, when its call ends.
    pub fn end(&self) {
        self.0.close();
    }
}

/// One run's way to the slots.
#[derive(Default)]
pub(crate) struct RunSlots {
    /// Only one call of a run waits at the pools, so that free slots go round the runs in turn.
    queue: Mutex<()>,
    in_flight: AtomicUsize,
    loan: Option<SlotLoan>,
}

/// A place among the calls in flight, until it is dropped.
pub(crate) struct Slot<'a> {
    _permits: SmallVec<[SemaphorePermit<'a>; 2]>,
    in_flight: &'a AtomicUsize,
}

impl RunSlots {
    pub fn new(loan: Option<SlotLoan>) -> Self {
        Self { loan, ..Self::default() }
    }

    /// Takes a slot of each pool, if all have one free.
    pub fn try_acquire<'a>(&'a self, pools: &'a [Arc<SlotPool>]) -> Option<Slot<'a>> {
        let mut permits = SmallVec::new();
        for pool in pools {
            permits.push(pool.shared.try_acquire().ok()?);
        }
        Some(self.slot_with(permits))
    }

    /// Takes a slot of each pool: the last pool's first, so that a tenant waits on its own.
    pub async fn acquire<'a>(&'a self, pools: &'a [Arc<SlotPool>]) -> Slot<'a> {
        let _turn = self.queue.lock().await;
        let from_pools = async {
            let mut permits = SmallVec::new();
            for pool in pools.iter().rev() {
                permits.extend(pool.acquire(self.in_flight.load(Ordering::Relaxed) == 0).await);
            }
            permits
        };
        let borrowed = async { self.loan.as_ref()?.0.acquire().await.ok() };
        self.slot_with(tokio::select! {
            biased;
            Some(permit) = borrowed => SmallVec::from_iter([permit]),
            permits = from_pools => permits,
        })
    }

    fn slot_with<'a>(&'a self, permits: SmallVec<[SemaphorePermit<'a>; 2]>) -> Slot<'a> {
        self.in_flight.fetch_add(1, Ordering::Relaxed);
        Slot { _permits: permits, in_flight: &self.in_flight }
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.in_flight.fetch_sub(1, Ordering::Relaxed);
    }
}
