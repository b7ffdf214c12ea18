//! One budget for the memory of all instances. A call that would exceed it waits.
//!
//! 1. An instance's first [`UNCOUNTED_MIB`] are free, so a small call never waits and takes no lock.
//! 2. Beyond that it takes from the pool as it grows, and gives it all back when it ends.
//! 3. When the pool is empty, one call at a time gets the reserve, which lets it grow to its own
//!    limit. That call waits for no more memory, so calls cannot all wait for each other.

use std::sync::{Arc, OnceLock};

use planhost_plan::call::{Failure, ResolvedLimits, code, mib};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::sys;

const UNCOUNTED_MIB: u64 = 4;

/// For a system that does not tell how much it has.
const ASSUMED_MACHINE_MIB: u64 = 8192;

pub(crate) struct MemoryBudget {
    /// 0 stands for half of the machine's.
    host_memory_mb: u64,
    memory_mb: u64,
    /// Made on first use, since asking the system takes time.
    pool: OnceLock<Pool>,
    reserve: Arc<Semaphore>,
}

struct Pool {
    budget_mib: u64,
    /// One permit for each MiB.
    free: Arc<Semaphore>,
}

/// What one instance holds of the budget.
pub(crate) struct MemoryShare {
    budget: Arc<MemoryBudget>,
    pooled: Option<OwnedSemaphorePermit>,
    reserve: Option<OwnedSemaphorePermit>,
}

impl MemoryBudget {
    pub fn new(host_limits: &ResolvedLimits) -> Self {
        Self {
            host_memory_mb: host_limits.host_memory_mb,
            memory_mb: host_limits.memory_mb,
            pool: OnceLock::new(),
            reserve: Arc::new(Semaphore::new(1)),
        }
    }

    fn pool(&self) -> &Pool {
        self.pool.get_or_init(|| {
            let budget_mib = match self.host_memory_mb {
                0 => sys::memory_limit().map_or(ASSUMED_MACHINE_MIB, |bytes| bytes >> 20) / 2,
                configured => configured,
            };
            // A high `memory_mb` must not leave all other calls to run one by one.
            let pool_mib = budget_mib - self.memory_mb.min(budget_mib / 2);
            Pool { budget_mib, free: Arc::new(Semaphore::new(permits(pool_mib) as usize)) }
        })
    }
}

fn permits(mebibytes: u64) -> u32 {
    u32::try_from(mebibytes).unwrap_or(u32::MAX)
}

impl MemoryShare {
    pub fn new(budget: Arc<MemoryBudget>) -> Self {
        Self { budget, pooled: None, reserve: None }
    }

    /// Whether an instance of this size needs nothing from the budget.
    pub fn is_uncounted(bytes: u64) -> bool {
        bytes <= mib(UNCOUNTED_MIB)
    }

    /// Waits until the share is enough for an instance of this size.
    pub async fn grow_to(&mut self, bytes: u64) -> Result<(), Failure> {
        let pool = self.budget.pool();
        if bytes > mib(pool.budget_mib) {
            let message = format!(
                "the plugin needs more than the {} MiB that the host has for all calls; \
                 raise `host_memory_mb` under [limits] to allow more",
                pool.budget_mib
            );
            return Err(Failure::host(code::OUT_OF_MEMORY, message));
        }
        let held = self.pooled.as_ref().map_or(0, |held| held.num_permits() as u64);
        let lacking = bytes.div_ceil(mib(1)).saturating_sub(UNCOUNTED_MIB + held);
        if lacking == 0 || self.reserve.is_some() {
            return Ok(());
        }
        let from_pool = pool.free.clone().acquire_many_owned(permits(lacking));
        // Unconstrained, or tokio could make a pool that has enough look empty.
        tokio::select! {
            biased;
            more = tokio::task::unconstrained(from_pool) => match (&mut self.pooled, more) {
                (Some(held), Ok(more)) => held.merge(more),
                (none, more) => *none = more.ok(),
            },
            reserve = self.budget.reserve.clone().acquire_owned() => self.reserve = reserve.ok(),
        }
        Ok(())
    }
}
