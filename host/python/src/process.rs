//! What all hosts of a process share.

use std::io;
use std::sync::OnceLock;

use tokio::runtime::{Builder, Runtime};

use crate::sys::TrapHandlers;

/// It is made for the first host, and never dropped.
pub struct Process {
    pub runtime: Runtime,
    pub trap_handlers: TrapHandlers,
    id: u32,
}

impl Process {
    pub fn get() -> Result<&'static Self, &'static io::Error> {
        static PROCESS: OnceLock<io::Result<Process>> = OnceLock::new();
        let start = || {
            Ok(Self {
                runtime: Builder::new_multi_thread()
                    .thread_name("planhost")
                    .enable_all()
                    .build()?,
                trap_handlers: TrapHandlers::install(),
                id: std::process::id(),
            })
        };
        PROCESS.get_or_init(start).as_ref()
    }

    /// A forked child has none of the runtime's threads, and any lock may be held for good.
    pub fn is_forked(&self) -> bool {
        self.id != std::process::id()
    }
}
