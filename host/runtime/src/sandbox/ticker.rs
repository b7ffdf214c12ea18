//! Advances an engine's epoch while guests run, and sleeps while none does.
//!
//! Ticks make a guest yield. Fuel would not do: a loop on slow host calls hardly burns any.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::spares::Spares;

pub(super) const TICK: Duration = Duration::from_millis(1);

/// Ticks go on this long after the last guest, so that a series of calls wakes the thread once.
const LINGER_TICKS: u32 = 50;

pub(super) struct Ticker {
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
pub(super) struct Running<'a>(&'a Shared);

impl Ticker {
    /// Between ticks, its thread works for `spares`.
    pub fn start(engine: &wasmtime::Engine, spares: Arc<Spares>) -> std::io::Result<Self> {
        let shared = Arc::<Shared>::default();
        let (ours, engine) = (shared.clone(), engine.weak());
        let thread = thread::Builder::new()
            .name("planhost-epoch".into())
            .spawn(move || ours.tick(&engine, &spares))?;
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
    fn tick(&self, engine: &wasmtime::EngineWeak, spares: &Spares) {
        let mut idle = 0;
        while !self.stopped.load(SeqCst) {
            let next = Instant::now() + TICK;
            while Instant::now() < next && spares.work() {}
            thread::sleep(next.saturating_duration_since(Instant::now()));
            if let Some(engine) = engine.upgrade() {
                engine.increment_epoch();
            }
            spares.tick();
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
