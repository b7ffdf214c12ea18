//! Keeps all of an instance's memories and tables, taken together, within `memory_mb` and the host's budget.

use planhost_plan::call::{Failure, code, mib};

use super::pause::{Pause, PauseCell};
use crate::share::MemoryShare;

pub(crate) const MAX_CORE_INSTANCES: u32 = 256;
pub(crate) const MAX_TABLE_ELEMENTS: usize = 1 << 20;
const MAX_MEMORIES: usize = 16;
const MAX_TABLES: usize = 256;

pub(crate) struct Limiter {
    memory_mb: u64,
    used: u64,
    share: MemoryShare,
    pause: PauseCell,
}

impl Limiter {
    pub fn new(memory_mb: u64, share: MemoryShare, pause: PauseCell) -> Self {
        Self { memory_mb, used: 0, share, pause }
    }

    /// An error ends the call. A guest that was merely refused would mostly abort, and hide the cause.
    pub fn take(&mut self, bytes: usize) -> Result<(), Failure> {
        self.used = self.used.saturating_add(bytes as u64);
        if self.used > mib(self.memory_mb) {
            return Err(out_of_memory(format_args!(
                "{} needs more than {} MiB of memory",
                self.share.holder, self.memory_mb
            )));
        }
        Ok(())
    }

    pub fn set_limit(&mut self, memory_mb: u64) {
        self.memory_mb = memory_mb;
    }

    pub fn used(&self) -> u64 {
        self.used
    }

    pub fn release(&mut self, bytes: usize) {
        self.used = self.used.saturating_sub(bytes as u64);
    }
}

fn out_of_memory(what: std::fmt::Arguments) -> Failure {
    Failure::host(
        code::OUT_OF_MEMORY,
        format_args!("{what}; raise `memory_mb` (--memory-mb) to allow more"),
    )
}

#[wasmtime_wasi::async_trait]
impl wasmtime::ResourceLimiterAsync for Limiter {
    async fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let bytes = desired.saturating_sub(current);
        self.take(bytes)?;
        if maximum.is_some_and(|maximum| desired > maximum) {
            self.release(bytes);
            return Ok(false);
        }
        if !self.share.is_uncounted(self.used) {
            self.pause.set(Pause::AwaitingMemory);
            let grown = self.share.grow_to(self.used).await;
            self.pause.set(Pause::Blocked);
            grown?;
        }
        Ok(true)
    }

    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        Err(Failure::host(
            code::OUT_OF_MEMORY,
            format_args!("{}'s memory cannot grow: {error:#}", self.share.holder),
        )
        .into())
    }

    async fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let in_bytes = |elements: usize| elements.saturating_mul(size_of::<usize>());
        let allowed = self
            .memory_growing(in_bytes(current), in_bytes(desired), maximum.map(in_bytes))
            .await?;
        if desired > MAX_TABLE_ELEMENTS {
            let message = format_args!("a table may have at most {MAX_TABLE_ELEMENTS} elements");
            return Err(Failure::host(code::OUT_OF_MEMORY, message).into());
        }
        Ok(allowed)
    }

    fn instances(&self) -> usize {
        MAX_CORE_INSTANCES as usize
    }

    fn tables(&self) -> usize {
        MAX_TABLES
    }

    fn memories(&self) -> usize {
        MAX_MEMORIES
    }
}
