//! How much memory a run holds.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) use planhost_plan::call::size::{Excess, of};

/// The bytes that one run holds.
#[derive(Default)]
pub(crate) struct Held(Arc<AtomicU64>);

impl Held {
    /// Counts `bytes` until the charge is dropped, unless that would pass `limit`.
    pub fn charge(&self, bytes: u64, limit: u64) -> Result<Charge, Excess> {
        let before = self.0.fetch_add(bytes, Ordering::Relaxed);
        let charge = Charge { held: Some(self.0.clone()), bytes };
        if before.saturating_add(bytes) > limit { Err(Excess::Size) } else { Ok(charge) }
    }
}

#[derive(Default)]
pub(crate) struct Charge {
    held: Option<Arc<AtomicU64>>,
    bytes: u64,
}

impl Charge {
    pub fn absorb(&mut self, mut other: Self) {
        self.bytes += other.bytes;
        self.held = other.held.take().or(self.held.take());
    }

    /// For what stays in the report until the run ends.
    pub fn keep(mut self) {
        self.held = None;
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        if let Some(held) = &self.held {
            held.fetch_sub(self.bytes, Ordering::Relaxed);
        }
    }
}
