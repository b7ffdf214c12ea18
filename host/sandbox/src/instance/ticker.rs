//! Advances an engine's epoch while guests run, and sleeps while none does.
//!
//! Ticks make a guest yield. Fuel would not do: a loop on slow host calls hardly burns any.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::{self, Thread};
use std::time::Instant;

use super::warm::WarmInstances;
use crate::store::TICK;

/// Ticks go on this long after the last guest, so that a series of calls wakes the thread once.
const LINGER_TICKS: u32 = 50;

pub(crate) struct Ticker {
    shared: Arc<Shared>,
    thread: Thread,
}

#[derive(Default)]
struct Shared {
    running: AtomicUsize,
    asleep: AtomicBool,
    stopped: AtomicBool,
}

/// Keeps the epoch going until it is dropped.
pub(crate) struct Running<'a>(&'a Shared);

impl Ticker {
    /// Between ticks, its thread makes and destroys warm instances.
    pub fn start(engine: &wasmtime::Engine, warm: Arc<WarmInstances>) -> std::io::Result<Self> {
        let shared = Arc::<Shared>::default();
        let (for_thread, engine) = (shared.clone(), engine.weak());
        let thread = thread::Builder::new()
            .name("planhost-epoch".into())
            .spawn(move || for_thread.tick(&engine, &warm))?;
        Ok(Self { shared, thread: thread.thread().clone() })
    }

    pub fn enter(&self) -> Running<'_> {
        self.shared.running.fetch_add(1, SeqCst);
        if self.shared.asleep.load(SeqCst) {
            self.thread.unpark();
        }
        Running(&self.shared)
    }
}

impl Shared {
    fn tick(&self, engine: &wasmtime::EngineWeak, warm: &WarmInstances) {
        let mut idle = 0;
        while !self.stopped.load(SeqCst) {
            let next = Instant::now() + TICK;
            while Instant::now() < next && warm.work() {}
            thread::sleep(next.saturating_duration_since(Instant::now()));
            if let Some(engine) = engine.upgrade() {
                engine.increment_epoch();
            }
            warm.tick();
            idle = if self.running.load(SeqCst) == 0 { idle + 1 } else { 0 };
            if idle == LINGER_TICKS {
                // In this order, either a guest that enters sees `asleep`, or this thread sees the guest.
                self.asleep.store(true, SeqCst);
                if self.running.load(SeqCst) == 0 {
                    thread::park();
                }
                self.asleep.store(false, SeqCst);
                idle = 0;
            }
        }
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.running.fetch_sub(1, SeqCst);
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.shared.stopped.store(true, SeqCst);
        self.thread.unpark();
    }
}
