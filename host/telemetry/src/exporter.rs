//! From `tracing` spans to a collector.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use opentelemetry::trace::TracerProvider as _;
use opentelemetry_otlp::{Protocol, SpanExporter, WithExportConfig as _, WithHttpConfig as _};
use opentelemetry_sdk::error::OTelSdkError;
use opentelemetry_sdk::trace::{BatchSpanProcessor, SdkTracerProvider};
use tracing::{Level, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::registry::LookupSpan;

use crate::sender::{Sender, State};
use crate::settings;

/// The target of the host's spans that follow the GenAI conventions.
const TARGET: &str = "planhost::gen_ai";
/// The most that a slow collector can add to a command.
const TIME_TO_CLOSE: Duration = Duration::from_secs(1);

/// Sends spans to the collector that the standard `OTEL_*` variables name, in the background.
#[derive(Debug)]
pub struct Exporter {
    provider: SdkTracerProvider,
    sender: Arc<State>,
}

/// Why spans do not reach the collector.
#[derive(Debug, thiserror::Error)]
#[error("spans were not sent: {0}")]
pub struct Error(String);

impl Exporter {
    /// `None` unless a variable asks for traces. It connects to nothing yet.
    pub fn from_env() -> Result<Option<Self>, Error> {
        let Some(url) = settings::endpoint(settings::variable).map_err(Error)? else {
            return Ok(None);
        };
        let sender = Arc::new(State::default());
        let exporter = SpanExporter::builder()
            .with_http()
            .with_protocol(Protocol::HttpBinary)
            .with_endpoint(url.as_str())
            .with_http_client(Sender::new(url, sender.clone()))
            .build()
            .map_err(|error| Error(error.to_string()))?;
        let batches = BatchSpanProcessor::builder(exporter).with_batch_config(settings::batches());
        let provider = SdkTracerProvider::builder()
            .with_resource(settings::resource())
            .with_span_processor(batches.build())
            .build();
        Ok(Some(Self { provider, sender }))
    }

    /// The layer that feeds it. It takes the spans of runs and calls, and no log line.
    pub fn layer<S>(&self) -> impl Layer<S> + use<S>
    where
        S: Subscriber + for<'span> LookupSpan<'span>,
    {
        tracing_opentelemetry::layer()
            .with_tracer(self.provider.tracer("planhost"))
            .with_location(false)
            .with_threads(false)
            .with_target(false)
            .with_tracked_inactivity(false)
            .with_filter(Targets::new().with_target(TARGET, Level::TRACE))
    }

    /// Sends the spans that are left. It blocks for a second at most.
    pub fn close(self) -> Result<(), Error> {
        self.sender.is_closing.store(true, Ordering::Relaxed);
        let closed = self.provider.shutdown_with_timeout(TIME_TO_CLOSE);
        match (self.sender.failure.lock().take(), closed) {
            (Some(failure), _) => Err(Error(failure)),
            (None, Ok(()) | Err(OTelSdkError::AlreadyShutdown)) => Ok(()),
            (None, Err(_)) => Err(Error("the collector did not take them within a second".into())),
        }
    }
}
