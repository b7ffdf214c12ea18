//! When work that never waits should let other tasks have its thread.

use std::time::Duration;

use tokio::runtime::Handle;

/// How often a running guest is interrupted, to see whether it should yield.
pub(crate) const TICK: Duration = Duration::from_millis(1);

/// While every worker is busy.
const SHORT_TURN: Duration = Duration::from_micros(500);
/// An idle worker takes up new tasks, but may leave timers and I/O to this one.
pub(crate) const LONG_TURN: Duration = Duration::from_millis(5);

/// Whether a task that has computed for this long should now yield to tokio.
///
/// Yielding wakes any idle worker. That costs more than a short call, and makes every change to a
/// guest's memory map interrupt the other core. So a task runs longer while a worker is idle.
pub fn should_yield(lasted: Duration) -> bool {
    lasted >= LONG_TURN || lasted >= SHORT_TURN && !has_idle_worker()
}

/// Whether the runtime has a thread with nothing to do, and so most likely a free core.
pub(crate) fn has_idle_worker() -> bool {
    Handle::try_current().is_ok_and(|runtime| {
        let metrics = runtime.metrics();
        // The count is odd while a worker is parked.
        (0..metrics.num_workers()).any(|worker| metrics.worker_park_unpark_count(worker) % 2 == 1)
    })
}
