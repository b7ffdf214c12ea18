//! Takes a trace over from a caller, and passes it on, as W3C Trace Context.

use std::collections::HashMap;

use opentelemetry::context::FutureExt as _;
use opentelemetry::propagation::TextMapPropagator as _;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing_opentelemetry::OpenTelemetrySpanExt as _;

/// Makes the runs that `work` starts children of the caller's span. They must be started on the
/// task that polls `work`. A value that is missing or malformed is ignored.
pub fn continue_trace<F: Future>(
    traceparent: Option<&str>,
    tracestate: Option<&str>,
    work: F,
) -> impl Future<Output = F::Output> + use<F> {
    let mut fields = HashMap::new();
    for (name, value) in [("traceparent", traceparent), ("tracestate", tracestate)] {
        if let Some(value) = value {
            fields.insert(name.to_owned(), value.to_owned());
        }
    }
    work.with_context(TraceContextPropagator::new().extract(&fields))
}

/// `traceparent`, and perhaps `tracestate`, for a request that the current call makes.
/// Empty if the call is not traced.
pub fn current_trace() -> HashMap<String, String> {
    let mut fields = HashMap::new();
    TraceContextPropagator::new().inject_context(&tracing::Span::current().context(), &mut fields);
    fields.retain(|_, value: &mut String| !value.is_empty());
    fields
}
