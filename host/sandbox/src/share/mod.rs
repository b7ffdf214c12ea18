//! The cores and the memory that all calls of one host share.

mod cores;
mod loans;
mod memory;

use std::sync::Arc;

use planhost_plan::call::Limits;

pub(crate) use self::cores::Cores;
pub(crate) use self::memory::{Holder, MemoryBudget, MemoryShare};

pub(crate) struct Shared {
    pub cores: Cores,
    pub memory: Arc<MemoryBudget>,
}

impl Shared {
    pub fn new(host_limits: Limits) -> Arc<Self> {
        let memory = Arc::new(MemoryBudget::new(&host_limits.resolved()));
        Arc::new(Self { cores: Cores::default(), memory })
    }
}
