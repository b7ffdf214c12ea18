//! `OTEL_*` and `TRACEPARENT`: traces of this command's runs. A fault in them never fails it.

use planhost_telemetry::{Exporter, continue_trace};

use crate::render;

/// The exporter that the environment asks for, if any.
pub fn exporter() -> Option<Exporter> {
    Exporter::from_env().inspect_err(|error| render::warning(error)).ok().flatten()
}

/// Puts the runs of `command` into the trace of whoever started this process.
pub fn in_callers_trace<F: Future>(command: F) -> impl Future<Output = F::Output> {
    let [parent, state] = ["TRACEPARENT", "TRACESTATE"].map(|name| std::env::var(name).ok());
    continue_trace(parent.as_deref(), state.as_deref(), command)
}

/// Sends the spans that are left.
pub fn finish(exporter: Option<Exporter>) {
    if let Some(Err(error)) = exporter.map(Exporter::close) {
        render::warning(error);
    }
}
