//! Stops the compiler at a deadline.
//!
//! wasmtime has no way to cancel a compilation. But Cranelift tells its thread's profiler of each
//! pass that it begins on a function, and a profiler can unwind the thread.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::time::Instant;

use cranelift_codegen::timing::{Pass, Profiler, set_thread_profiler};

struct StopAt(Instant);

struct TimeIsUp;

impl Profiler for StopAt {
    fn start_pass(&self, _: Pass) -> Box<dyn Any> {
        // In a program that is built to abort on a panic, unwinding would end the process.
        if cfg!(panic = "unwind") && Instant::now() >= self.0 {
            // Unlike a panic, this prints nothing.
            panic::resume_unwind(Box::new(TimeIsUp));
        }
        Box::new(())
    }
}

/// Runs `compile` on threads of its own, which wasmtime then uses too. `None` if it was stopped.
pub(super) fn run_until<T: Send>(
    deadline: Option<Instant>,
    threads: usize,
    compile: impl FnOnce() -> T + Send,
) -> Result<Option<T>, String> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .thread_name(|_| "planhost-compile".into())
        .start_handler(move |_| {
            if let Some(deadline) = deadline {
                set_thread_profiler(Box::new(StopAt(deadline)));
            }
        })
        .build()
        .map_err(|error| format!("cannot start the compiler's threads: {error}"))?;
    match panic::catch_unwind(AssertUnwindSafe(|| pool.install(compile))) {
        Ok(compiled) => Ok(Some(compiled)),
        Err(cause) if cause.is::<TimeIsUp>() => Ok(None),
        Err(_) => Err("the compiler crashed on it".into()),
    }
}
