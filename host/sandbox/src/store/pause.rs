//! Why a guest is suspended, which decides whether its clock runs.

use std::sync::Arc;

use parking_lot::Mutex;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Pause {
    /// It sleeps, or waits for a file, the network or its caller.
    #[default]
    Blocked,
    /// It has used up its turn on a core.
    Yielded,
    /// It waits for the host's memory budget.
    AwaitingMemory,
}

/// Set from inside the store, and read by the code that polls the guest while the store is borrowed.
#[derive(Clone, Default)]
pub(crate) struct PauseCell(Arc<Mutex<Pause>>);

impl PauseCell {
    pub fn get(&self) -> Pause {
        *self.0.lock()
    }

    pub fn set(&self, pause: Pause) {
        *self.0.lock() = pause;
    }
}
