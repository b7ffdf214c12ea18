//! OpenTelemetry for a host.

mod context;

pub use context::{continue_trace, current_trace};
