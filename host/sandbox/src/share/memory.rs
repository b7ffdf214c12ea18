//! One budget for the memory of all instances. A call that would exceed it waits.
//!
//! 1. An instance's first [`UNCOUNTED_MIB`] are free, so a small call never waits and takes no lock.
//! 2. Beyond that it takes from the pool as it grows, and gives it all back when it ends.
//! 3. When the pool is empty, one call at a time gets the reserve, which lets it grow to its own
//!    limit. That call waits for no more memory, so calls cannot all wait for each other.
//! 4. A script keeps its memory while it waits for calls, so it never gets the reserve. When the
//!    pool is empty it takes a [loan](super::loans).

use std::fmt;
use std::sync::{Arc, OnceLock};

use planhost_plan::call::{Failure, ResolvedLimits, code, mib};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::loans::{Lender, Loan};
use crate::sys;

const UNCOUNTED_MIB: u64 = 4;
/// The interpreter's tables and stack, which a script shares or hardly touches.
const INTERPRETER_MIB: u64 = 4;

/// For a system that does not tell how much it has.
const ASSUMED_MACHINE_MIB: u64 = 8192;

pub(crate) struct MemoryBudget {
    /// 0 stands for half of the machine's.
    host_memory_mb: u64,
    memory_mb: u64,
    /// Made on first use, since asking the system takes time.
    pool: OnceLock<Pool>,
    reserve: Arc<Semaphore>,
    lender: Lender,
}

struct Pool {
    budget_mib: u64,
    /// One permit for each MiB.
    free: Arc<Semaphore>,
}

/// What an instance runs.
#[derive(Clone, Copy)]
pub(crate) enum Holder {
    Call,
    Script { group: u64 },
}

/// What one instance holds of the budget.
pub(crate) struct MemoryShare {
    pub holder: Holder,
    budget: Arc<MemoryBudget>,
    pooled: Option<OwnedSemaphorePermit>,
    reserve: Option<OwnedSemaphorePermit>,
    loan: Option<Loan>,
}

impl MemoryBudget {
    pub fn new(host_limits: &ResolvedLimits) -> Self {
        Self {
            host_memory_mb: host_limits.host_memory_mb,
            memory_mb: host_limits.memory_mb,
            pool: OnceLock::new(),
            reserve: Arc::new(Semaphore::new(1)),
            lender: Lender::default(),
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

fn over_budget(what: impl fmt::Display) -> Failure {
    let message = format_args!("{what}; raise `host_memory_mb` under [limits] to allow more");
    Failure::host(code::OUT_OF_MEMORY, message)
}

fn permits(mebibytes: u64) -> u32 {
    u32::try_from(mebibytes).unwrap_or(u32::MAX)
}

impl Holder {
    fn uncounted_mib(self) -> u64 {
        match self {
            Self::Call => UNCOUNTED_MIB,
            Self::Script { .. } => UNCOUNTED_MIB + INTERPRETER_MIB,
        }
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Call => "the plugin",
            Self::Script { .. } => "the script",
        })
    }
}

impl MemoryShare {
    pub fn new(budget: Arc<MemoryBudget>, holder: Holder) -> Self {
        Self { holder, budget, pooled: None, reserve: None, loan: None }
    }

    /// Whether an instance of this size needs nothing from the budget.
    pub fn is_uncounted(&self, bytes: u64) -> bool {
        bytes <= mib(self.holder.uncounted_mib())
    }

    /// Waits until the share is enough for an instance of this size.
    pub async fn grow_to(&mut self, bytes: u64) -> Result<(), Failure> {
        let pool = self.budget.pool();
        if bytes > mib(pool.budget_mib) {
            return Err(over_budget(format_args!(
                "{} needs more than the {} MiB that the host has for all calls",
                self.holder, pool.budget_mib
            )));
        }
        let held = self.pooled.as_ref().map_or(0, |held| held.num_permits() as u64)
            + self.loan.as_ref().map_or(0, Loan::mib);
        let lacking = bytes.div_ceil(mib(1)).saturating_sub(self.holder.uncounted_mib() + held);
        if lacking == 0 || self.reserve.is_some() {
            return Ok(());
        }
        let from_pool = pool.free.clone().acquire_many_owned(permits(lacking));
        let from_elsewhere = async {
            match self.holder {
                Holder::Call => {
                    self.reserve = self.budget.reserve.clone().acquire_owned().await.ok();
                }
                Holder::Script { group } => {
                    let loan = self.loan.get_or_insert_with(|| self.budget.lender.loan(group));
                    if !loan.raise(lacking, pool.budget_mib / 2).await {
                        return Err(over_budget(
                            "the scripts of this run need more memory than the host has left",
                        ));
                    }
                }
            }
            Ok(())
        };
        // Unconstrained, or tokio could make a pool that has enough look empty.
        tokio::select! {
            biased;
            more = tokio::task::unconstrained(from_pool) => match (&mut self.pooled, more) {
                (Some(held), Ok(more)) => held.merge(more),
                (none, more) => *none = more.ok(),
            },
            result = from_elsewhere => result?,
        }
        Ok(())
    }
}
