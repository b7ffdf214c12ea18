//! Names the cause when a call does not succeed.

use wasmtime::component::ResourceTableError;
use wasmtime::{PoolConcurrencyLimitError, Trap};
use wasmtime_wasi::I32Exit;

use super::excerpt;
use super::instance::Outcome;
use super::permit::Permit;
use crate::{Failure, FailureSource};
use planhost_plan::call::ResolvedLimits;
use planhost_plan::call::code;

pub(super) fn judge<T>(
    outcome: Outcome<T>,
    permit: &Permit,
    last_words: &[u8],
) -> Result<T, Failure> {
    let failure = match outcome {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(failure)) => failure,
        Err(error) => {
            error.downcast().unwrap_or_else(|error| explain(&error, &permit.quotas, last_words))
        }
    };
    let own_doing = failure.source == FailureSource::Plugin || failure.is_host(code::TRAP);
    Err(match permit.take_refusal().filter(|_| own_doing) {
        Some(reason) => {
            let own = excerpt(&failure.to_string(), 512);
            Failure::host(
                code::DENIED,
                format_args!("{reason} (the plugin then failed with {own})"),
            )
        }
        None => failure,
    })
}

pub(super) fn timeout(quotas: &ResolvedLimits) -> Failure {
    let ms = quotas.timeout_ms;
    Failure::host(
        code::TIMEOUT,
        format_args!("the call took over {ms} ms; raise `timeout_ms` (--timeout-ms) to allow more"),
    )
}

pub(super) fn too_much_output(quotas: &ResolvedLimits) -> Failure {
    Failure::over_limit(
        format_args!("the call handed the host more than {} MiB", quotas.output_mb),
        "output_mb",
    )
}

fn explain(error: &wasmtime::Error, quotas: &ResolvedLimits, last_words: &[u8]) -> Failure {
    if matches!(error.downcast_ref(), Some(Trap::OutOfFuel)) {
        let message = format_args!(
            "the call used up its {} fuel; raise `fuel` (--fuel) to allow more",
            quotas.fuel
        );
        return Failure::host(code::OUT_OF_FUEL, message);
    }
    if error.is::<PoolConcurrencyLimitError>() {
        return Failure::over_limit("too many instances are alive at once", "concurrency");
    }
    // wasmtime has no public type for the limits that are known here by their text.
    let text = format!("{error:#}");
    if matches!(error.downcast_ref(), Some(ResourceTableError::Full))
        || text.contains("store handle limit exceeded")
    {
        return Failure::over_limit(
            format_args!("the call holds more than {} open handles", quotas.handles),
            "handles",
        );
    }
    if text.contains("fuel allocated for hostcalls") {
        return too_much_output(quotas);
    }
    if text.contains("count too high") || text.contains("mmap failed") {
        return Failure::host(code::OUT_OF_MEMORY, text);
    }
    let cause = match (error.downcast_ref::<Trap>(), error.downcast_ref()) {
        (Some(Trap::StackOverflow), _) => "the plugin overflowed its stack".to_owned(),
        (_, Some(I32Exit(status))) => format!("the plugin exited with status {status}"),
        _ => format!("the plugin crashed: {}", excerpt(&text, 512)),
    };
    match String::from_utf8_lossy(last_words).trim() {
        "" => Failure::host(code::TRAP, cause),
        printed => Failure::host(code::TRAP, format_args!("{cause}; it last printed: {printed}")),
    }
}
