//! A remote server, over streamable HTTP. rmcp keeps the session; the requests are made here, so that
//! they are never repeated, their answers are mended as over stdio, and no secret is quoted.

mod address;
mod answers;
mod requests;
mod secrets;
mod status;

use std::sync::Arc;
use std::time::Duration;

use rmcp::transport::common::client_side_sse::FixedInterval;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport};
use tokio::sync::Semaphore;

pub use self::address::Address;
pub use self::answers::fault_in_answer;
pub use self::requests::Requests;
use super::fault::Fault;

/// How an answer whose stream broke off is asked for again. That never repeats the call itself.
const TRIES_TO_RESUME: usize = 2;
const PAUSE_TO_RESUME: Duration = Duration::from_millis(250);

pub fn transport(requests: Requests) -> StreamableHttpClientTransport<Requests> {
    let mut resuming = FixedInterval::default();
    (resuming.max_times, resuming.duration) = (Some(TRIES_TO_RESUME), PAUSE_TO_RESUME);
    // rmcp is given neither the URL nor the headers, so that it cannot log them.
    let mut config = StreamableHttpClientTransportConfig::with_uri("")
        .reinit_on_expired_session(false)
        // The host's `concurrency` is the limit.
        .max_concurrent_requests(Semaphore::MAX_PERMITS);
    config.retry_config = Arc::new(resuming);
    StreamableHttpClientTransport::with_client(requests, config)
}

/// The fault for which a request failed, if it was one of this transport.
pub fn fault_in_request(error: &DynamicTransportError) -> Option<Fault> {
    match error.error.downcast_ref::<StreamableHttpError<Fault>>()? {
        StreamableHttpError::Client(fault) => Some(fault.clone()),
        _ => None,
    }
}
