//! Names the cause when a script's turn is cut short.

use planhost_plan::call::{Failure, ResolvedLimits, code};
use planhost_plan::text::shorten;
use wasmtime::Trap;

pub(super) fn explain(error: wasmtime::Error, limits: &ResolvedLimits) -> Failure {
    let error = match error.downcast::<Failure>() {
        Ok(failure) => return failure,
        Err(error) => error,
    };
    let text = format!("{error:#}");
    match error.downcast_ref() {
        Some(Trap::OutOfFuel) => Failure::host(
            code::OUT_OF_FUEL,
            format_args!(
                "the script used up its {} fuel between two calls; \
                 unless a loop never ends, raise `fuel` (--fuel) to allow more",
                limits.fuel
            ),
        ),
        // The part of the stack that is in the guest's memory comes first there, and grows down.
        Some(Trap::StackOverflow | Trap::MemoryOutOfBounds) => {
            Failure::host(code::TRAP, "the script overflowed the interpreter's stack")
        }
        // wasmtime has no public error type for these limits, so its text has to tell.
        _ if text.contains("fuel allocated for hostcalls") => too_much_output(limits),
        _ if text.contains("mmap failed") => Failure::host(code::OUT_OF_MEMORY, text),
        _ => crashed(&text),
    }
}

pub(super) fn crashed(cause: &str) -> Failure {
    Failure::host(code::TRAP, format_args!("the interpreter crashed: {}", shorten(cause, 512)))
}

pub(super) fn timeout(limits: &ResolvedLimits) -> Failure {
    let message = format_args!(
        "the script computed for over {} ms between two calls; \
         raise `timeout_ms` (--timeout-ms) to allow more",
        limits.timeout_ms
    );
    Failure::host(code::TIMEOUT, message)
}

pub(super) fn too_much_output(limits: &ResolvedLimits) -> Failure {
    let what =
        format_args!("the script handed the host more than {} MiB at once", limits.output_mb);
    Failure::over_limit(what, "output_mb")
}

pub(super) fn too_much_input(memory_mb: u64) -> Failure {
    let message = format_args!(
        "the script is to be given more than its {memory_mb} MiB of memory; \
         raise `memory_mb` (--memory-mb) to allow more"
    );
    Failure::host(code::OUT_OF_MEMORY, message)
}
