//! Posts batches of spans. It runs on the SDK's own thread, so that no run waits for a collector.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use http::{Request, Response, StatusCode};
use opentelemetry_http::{HttpClient, HttpError};
use parking_lot::Mutex;
use planhost_http::root_cause;
use reqwest::{Client, Url};
use tokio::runtime::Runtime;

use crate::settings;

const DEFAULT_TIMEOUT_MS: u64 = 10_000;

#[derive(Debug)]
pub struct Sender {
    url: Url,
    state: Arc<State>,
    /// Made for the first batch, since loading root certificates takes time.
    client: OnceLock<Result<(Client, Runtime), String>>,
}

/// What a [`Sender`] shares with its exporter.
#[derive(Debug, Default)]
pub struct State {
    pub is_closing: AtomicBool,
    /// Why the latest batch did not arrive.
    pub failure: Mutex<Option<String>>,
}

impl Sender {
    pub fn new(url: Url, state: Arc<State>) -> Self {
        Self { url, state, client: OnceLock::new() }
    }

    fn new_client(&self) -> Result<(Client, Runtime), String> {
        let timeout_ms = settings::variable("OTEL_EXPORTER_OTLP_TRACES_TIMEOUT")
            .or_else(|| settings::variable("OTEL_EXPORTER_OTLP_TIMEOUT"))
            .and_then(|ms| ms.parse().ok().filter(|ms| *ms > 0));
        let client = planhost_http::client_for(&self.url)
            .timeout(Duration::from_millis(timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS)))
            // Between batches nothing would notice that the collector has closed a connection.
            .pool_max_idle_per_host(0);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        Ok((client.build().map_err(root_cause)?, runtime.map_err(|error| error.to_string())?))
    }

    /// The answer's status and headers. Its body tells nothing that could be acted on.
    fn post(&self, request: Request<Bytes>) -> Result<Response<Bytes>, String> {
        let (client, runtime) = self.client.get_or_init(|| self.new_client()).as_ref()?;
        let (head, body) = request.into_parts();
        let request = client.post(self.url.clone()).headers(head.headers).body(body);
        let answer = runtime.block_on(async { request.send().await }).map_err(root_cause)?;
        let mut response = Response::new(Bytes::new());
        *response.status_mut() = answer.status();
        *response.headers_mut() = answer.headers().clone();
        Ok(response)
    }
}

#[async_trait::async_trait]
impl HttpClient for Sender {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let response = self.post(request);
        let failure = match &response {
            Ok(response) if response.status().is_success() => None,
            Ok(response) => Some(format!("the collector answered HTTP {}", response.status())),
            Err(cause) => Some(format!("the collector cannot be reached: {cause}")),
        };
        let gives_up = failure.is_some() && self.state.is_closing.load(Ordering::Relaxed);
        if let Some(failure) = &failure {
            tracing::warn!("spans were not sent: {failure}");
        }
        *self.state.failure.lock() = failure;
        if gives_up {
            // The SDK pauses and tries again after any other failure, which would hold up the exit.
            let mut refusal = Response::new(Bytes::new());
            *refusal.status_mut() = StatusCode::BAD_REQUEST;
            return Ok(refusal);
        }
        Ok(response?)
    }
}

/// The SDK may drop it inside the application's runtime, where another runtime must not block.
impl Drop for Sender {
    fn drop(&mut self) {
        if let Some(Ok((_, runtime))) = self.client.take() {
            runtime.shutdown_background();
        }
    }
}
