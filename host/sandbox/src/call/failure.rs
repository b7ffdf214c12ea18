//! Names the cause when a call does not succeed.

use planhost_plan::call::{Failure, FailureSource, ResolvedLimits, code};
use planhost_plan::text::shorten;
use wasmtime::component::ResourceTableError;
use wasmtime::{PoolConcurrencyLimitError, Trap, WasmBacktrace, WasmCoreDump};
use wasmtime_wasi::I32Exit;

use super::state::CallState;
use crate::backtrace::Backtrace;

/// What the guest returned, unless the call was cut short.
pub(crate) type Outcome<T> = wasmtime::Result<Result<T, Failure>>;

/// The call's result. A plugin that fails right after a refused access has failed with `denied`.
pub(crate) fn conclude<T>(outcome: Outcome<T>, call: &CallState) -> Result<T, Failure> {
    let stderr_tail = call.console.close();
    let failure = match outcome {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(failure)) => failure,
        Err(error) => {
            error.downcast().unwrap_or_else(|error| explain(&error, &call.limits, &stderr_tail))
        }
    };
    let caused_by_plugin = failure.source == FailureSource::Plugin || failure.is_host(code::TRAP);
    Err(match call.take_refusal().filter(|_| caused_by_plugin) {
        Some(reason) => {
            let own = shorten(&failure.to_string(), 512);
            let mut denied =
                Failure::denied(format_args!("{reason} (the plugin then failed with {own})"));
            denied.details = Backtrace::of(&failure).map(Backtrace::into_details);
            denied
        }
        None => failure,
    })
}

pub(crate) fn check_time(call: &CallState) -> Result<(), Failure> {
    if call.is_time_up() { Err(timeout(&call.limits)) } else { Ok(()) }
}

pub(crate) fn timeout(limits: &ResolvedLimits) -> Failure {
    let ms = limits.timeout_ms;
    Failure::host(
        code::TIMEOUT,
        format_args!("the call took over {ms} ms; raise `timeout_ms` (--timeout-ms) to allow more"),
    )
}

pub(crate) fn too_much_output(limits: &ResolvedLimits) -> Failure {
    Failure::over_limit(
        format_args!("the call handed the host more than {} MiB", limits.output_mb),
        "output_mb",
    )
}

/// The error's text, without the backtrace and the core dump that wasmtime wraps around it.
fn causes(error: &wasmtime::Error) -> String {
    let wrappers =
        usize::from(error.is::<WasmCoreDump>()) + usize::from(error.is::<WasmBacktrace>());
    error.chain().skip(wrappers).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

fn explain(error: &wasmtime::Error, limits: &ResolvedLimits, stderr_tail: &[u8]) -> Failure {
    if matches!(error.downcast_ref(), Some(Trap::OutOfFuel)) {
        let message = format_args!(
            "the call used up its {} fuel; raise `fuel` (--fuel) to allow more",
            limits.fuel
        );
        return Failure::host(code::OUT_OF_FUEL, message);
    }
    if error.is::<PoolConcurrencyLimitError>() {
        return Failure::over_limit("too many instances are alive at once", "concurrency");
    }
    // wasmtime has no public error type for these limits, so its text has to tell.
    let text = causes(error);
    if matches!(error.downcast_ref(), Some(ResourceTableError::Full))
        || text.contains("store handle limit exceeded")
    {
        return Failure::over_limit(
            format_args!("the call holds more than {} open handles", limits.handles),
            "handles",
        );
    }
    if text.contains("fuel allocated for hostcalls") {
        return too_much_output(limits);
    }
    if text.contains("count too high") || text.contains("mmap failed") {
        return Failure::host(code::OUT_OF_MEMORY, text);
    }
    let cause = match (error.downcast_ref::<Trap>(), error.downcast_ref()) {
        (Some(Trap::StackOverflow), _) => "the plugin overflowed its stack".to_owned(),
        (_, Some(I32Exit(status))) => format!("the plugin exited with status {status}"),
        _ => format!("the plugin crashed: {}", shorten(&text, 512)),
    };
    match String::from_utf8_lossy(stderr_tail).trim() {
        "" => Failure::host(code::TRAP, cause),
        printed => Failure::host(code::TRAP, format_args!("{cause}; it last printed: {printed}")),
    }
}
