//! Keeps wasmtime's signal handlers in place.
//!
//! A guest's trap is a signal. `faulthandler.enable()` and `disable()` replace the handlers for those
//! signals, after which a trap would end the process.
#![allow(unsafe_code, reason = "signal handlers have no safe interface")]

use std::ptr;

use libc::{SIGBUS, SIGFPE, SIGILL, SIGSEGV, c_int, sigaction};

/// The handlers as wasmtime has set them. They pass other faults on to the handlers before them.
pub struct TrapHandlers([(c_int, sigaction); 4]);

impl TrapHandlers {
    pub fn install() -> Self {
        // The first engine of a process installs them. If none can be made, no guest will run either.
        wasmtime::Engine::new(&wasmtime::Config::new()).ok();
        Self([SIGBUS, SIGFPE, SIGILL, SIGSEGV].map(|signal| {
            // SAFETY: all zeros are a valid `sigaction`, and without a new action the call only fills it in.
            unsafe {
                let mut current = std::mem::zeroed();
                sigaction(signal, ptr::null(), &raw mut current);
                (signal, current)
            }
        }))
    }

    pub fn restore(&self) {
        for (signal, handler) in &self.0 {
            // SAFETY: the system gave this action for this signal, and Python never unloads a library.
            unsafe { sigaction(*signal, handler, ptr::null_mut()) };
        }
    }
}
