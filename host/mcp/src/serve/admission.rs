//! When a tenant's request may go on.
//!
//! 1. A run takes a place, or is refused. There are `max_runs` and `max_queued_runs` places together.
//! 2. It waits, in order, until it is one of the `max_runs`.
//! 3. It waits for a turn, which it keeps only for its first few milliseconds. While other tenants are
//!    active, a tenant has no more turns than its share of the cores. So a flood of short runs leaves
//!    cores to the others, and a run that waits for the network holds up no other.
//! 4. Checks and look-ups have a queue of their own, so that they work while the runs' is full.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::error::Refusal;

/// How long a run keeps its turn.
pub const TURN: Duration = Duration::from_millis(10);
/// The turns of a tenant that has the machine to itself.
const TURNS_PER_CORE: usize = 16;
/// How long after its last run began a tenant counts as active.
const ACTIVE_FOR: Duration = Duration::from_secs(2);
/// Keeps a client that retries at once from using up a core.
const PAUSE_BEFORE_REFUSAL: Duration = Duration::from_millis(100);
const LOOKUPS_AT_ONCE: usize = 2;
const MAX_WAITING_LOOKUPS: usize = 1024;

/// What the tenants of one server have in common.
pub struct Common {
    /// Cancelled once the server takes no more runs.
    pub draining: CancellationToken,
    /// The runs that have been let in, or wait for that.
    pub runs: TaskTracker,
    last_active: Mutex<Vec<Option<Instant>>>,
    cores: usize,
}

impl Common {
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            draining: CancellationToken::new(),
            runs: TaskTracker::new(),
            last_active: Mutex::default(),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
        })
    }

    /// Marks `tenant` as active, and gives how many of its permits one turn now takes.
    fn price_of_turn(&self, tenant: usize) -> usize {
        let (now, mut last_active) = (Instant::now(), self.last_active.lock());
        if let Some(last) = last_active.get_mut(tenant) {
            *last = Some(now);
        }
        let is_active = |last: &&Instant| now.duration_since(**last) < ACTIVE_FOR;
        match last_active.iter().flatten().filter(is_active).count() {
            0 | 1 => 1,
            active => self.cores * TURNS_PER_CORE / (self.cores / active).max(1),
        }
    }
}

/// One tenant's queues.
pub struct Admission {
    pub common: Arc<Common>,
    tenant: usize,
    places: Arc<Semaphore>,
    running: Arc<Semaphore>,
    turns: Arc<Semaphore>,
    /// Only the first in line works out the price of its turn, so that the price is never stale.
    first_in_line: tokio::sync::Mutex<()>,
    lookup_places: Semaphore,
    lookups: Arc<Semaphore>,
}

/// Lets one run go on.
pub struct Ticket {
    /// To be dropped after [`TURN`].
    pub turn: Option<OwnedSemaphorePermit>,
    _place: OwnedSemaphorePermit,
    _running: OwnedSemaphorePermit,
    _tracked: TaskTrackerToken,
}

impl Admission {
    pub fn new(common: &Arc<Common>, max_runs: usize, max_queued_runs: usize) -> Self {
        let mut last_active = common.last_active.lock();
        last_active.push(None);
        Self {
            common: common.clone(),
            tenant: last_active.len() - 1,
            places: Semaphore::new(max_runs + max_queued_runs).into(),
            running: Semaphore::new(max_runs).into(),
            turns: Semaphore::new(common.cores * TURNS_PER_CORE).into(),
            first_in_line: tokio::sync::Mutex::new(()),
            lookup_places: Semaphore::new(MAX_WAITING_LOOKUPS),
            lookups: Semaphore::new(LOOKUPS_AT_ONCE).into(),
        }
    }

    /// For the only client of a server, which has nobody to share with.
    pub fn unbounded() -> Self {
        Self::new(&Common::new(), Semaphore::MAX_PERMITS, 0)
    }

    /// Waits until a run may begin.
    pub async fn admit(&self) -> Result<Ticket, Refusal> {
        let tracked = self.track()?;
        let Some(place) = self.place() else {
            return Err(too_many("runs are going on or queued (`max_queued_runs`)").await);
        };
        let waiting = async {
            let running = self.running.clone().acquire_owned().await.ok()?;
            let _first = self.first_in_line.lock().await;
            let price = u32::try_from(self.common.price_of_turn(self.tenant)).ok()?;
            let turn = self.turns.clone().acquire_many_owned(price).await.ok();
            Some(Ticket { turn, _place: place, _running: running, _tracked: tracked })
        };
        self.common.draining.run_until_cancelled(waiting).await.flatten().ok_or_else(stopping)
    }

    /// A place in the queue, if one is free.
    pub fn place(&self) -> Option<OwnedSemaphorePermit> {
        self.places.clone().try_acquire_owned().ok()
    }

    /// Has the server wait for some work before it stops.
    pub fn track(&self) -> Result<TaskTrackerToken, Refusal> {
        // In this order, so that work is either waited for or refused.
        let tracked = self.common.runs.token();
        if self.common.draining.is_cancelled() { Err(stopping()) } else { Ok(tracked) }
    }

    /// Does work that computes or reads the disk, on a thread where it holds up no other request.
    pub async fn look_up<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Refusal> {
        let Ok(_place) = self.lookup_places.try_acquire() else {
            return Err(too_many("requests are waiting").await);
        };
        let permit = self.lookups.clone().acquire_owned().await;
        blocking(move || (work(), permit).0).await
    }
}

/// Does `work` off the threads that serve requests.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Refusal> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Refusal::Invalid(error.to_string()))
}

async fn too_many(what: &str) -> Refusal {
    tokio::time::sleep(PAUSE_BEFORE_REFUSAL).await;
    Refusal::Busy(format!("busy: too many {what}. Nothing was done; try again later"))
}

fn stopping() -> Refusal {
    Refusal::Busy("busy: the server is shutting down. Nothing was done; try again later".into())
}
