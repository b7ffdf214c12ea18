//! OpenTelemetry for a host: [`Exporter`] sends the spans of runs and calls to a collector over OTLP,
//! and [`continue_trace`] puts them into a caller's trace.
//!
//! ```no_run
//! use planhost_telemetry::Exporter;
//! use tracing_subscriber::layer::SubscriberExt;
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! if let Some(exporter) = Exporter::from_env()? {
//!     tracing::subscriber::set_global_default(tracing_subscriber::registry().with(exporter.layer()))?;
//!     // Run plans.
//!     exporter.close()?;
//! }
//! # Ok(()) }
//! ```

mod context;
mod exporter;
mod sender;
mod settings;

pub use context::{continue_trace, current_trace};
pub use exporter::{Error, Exporter};
