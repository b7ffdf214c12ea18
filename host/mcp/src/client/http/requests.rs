//! The HTTP requests of one session.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt as _;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderName, HeaderValue, Method, StatusCode};
use reqwest::{RequestBuilder, Response};
use rmcp::model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse,
};
use serde_json::json;
use tokio_util::sync::CancellationToken;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::address::Address;
use super::answers::{Events, Reader};
use super::status::Refusal;
use crate::client::fault::Fault;
use crate::client::warning::Warnings;

const EVENT_STREAM: &str = "text/event-stream";
/// For telling a server that a call or the session is over, which an exit waits for.
const TIME_TO_TAKE_LEAVE: Duration = Duration::from_secs(1);

/// The headers that the protocol asks for.
type Headers = HashMap<HeaderName, HeaderValue>;
type Error = StreamableHttpError<Fault>;

#[derive(Clone)]
pub struct Requests {
    reader: Reader,
    stop: CancellationToken,
    /// Has `Servers::close` wait until rmcp has ended the session and dropped this.
    running: TaskTrackerToken,
}

impl Requests {
    pub fn new(
        address: &Address,
        warnings: Warnings,
        stop: CancellationToken,
        running: TaskTrackerToken,
    ) -> Result<Self, String> {
        Ok(Self { reader: Reader { endpoint: address.resolve()?.into(), warnings }, stop, running })
    }

    fn request(&self, method: Method, session: Option<&str>, headers: Headers) -> RequestBuilder {
        let endpoint = &self.reader.endpoint;
        let request = endpoint.client.request(method, endpoint.url.clone());
        let request = request
            .headers(headers.into_iter().collect())
            .header(ACCEPT, "application/json, text/event-stream");
        match session {
            Some(session) => request.header("mcp-session-id", session),
            None => request,
        }
    }

    /// An answer whose status is success.
    async fn send(
        &self,
        request: RequestBuilder,
        id: Option<&RequestId>,
        had_session: bool,
    ) -> Result<Response, Fault> {
        let response = request.send().await.map_err(|error| {
            let is_unsent = error.is_connect();
            let cause = self.reader.endpoint.secrets.hide(&planhost_http::root_cause(error));
            if is_unsent {
                Fault::Unreachable(format!("cannot be reached: {cause}"))
            } else {
                Fault::Broken(format!("gave no answer: {cause}"))
            }
        })?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let headers = &response.headers().clone();
        let body = self.reader.error_text(response).await;
        Err(Refusal { status, headers, body, request: id, had_session }.fault())
    }

    async fn ask(
        &self,
        request: RequestBuilder,
        id: RequestId,
        had_session: bool,
    ) -> Result<StreamableHttpPostResponse, Fault> {
        let response = match self.send(request, Some(&id), had_session).await {
            Err(Fault::Refused(error)) => {
                let answer = ServerJsonRpcMessage::error(error, Some(id));
                return Ok(StreamableHttpPostResponse::Json(answer, None));
            }
            other => other?,
        };
        let session = header(&response, "mcp-session-id").map(str::to_owned);
        if matches!(response.status(), StatusCode::ACCEPTED | StatusCode::NO_CONTENT) {
            return Err(Fault::Broken(format!("gave only HTTP {}", response.status())));
        }
        if is_event_stream(&response) {
            return Ok(StreamableHttpPostResponse::Sse(self.events(response, Some(id)), session));
        }
        // Whatever id it bears, it is the answer to this request.
        let answer = match self.reader.message(response).await? {
            ServerJsonRpcMessage::Response(it) => ServerJsonRpcMessage::response(it.result, id),
            ServerJsonRpcMessage::Error(it) => ServerJsonRpcMessage::error(it.error, Some(id)),
            _ => return Err(Fault::broke_protocol("it sent a message that is no answer")),
        };
        Ok(StreamableHttpPostResponse::Json(answer, session))
    }

    fn events(&self, response: Response, id: Option<RequestId>) -> Events {
        self.reader.events(response, id).take_until(self.stop.clone().cancelled_owned()).boxed()
    }

    /// rmcp does not give up a handshake by itself.
    async fn until_stopped<T>(
        &self,
        work: impl Future<Output = Result<T, Fault>>,
    ) -> Result<T, Error> {
        match self.stop.run_until_cancelled(work).await {
            Some(result) => result.map_err(Error::Client),
            None => Err(Error::TransportChannelClosed),
        }
    }
}

impl StreamableHttpClient for Requests {
    type Error = Fault;

    async fn post_message(
        &self,
        _url: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _token: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, Error> {
        let body = json!(message);
        let mut request = self.request(Method::POST, session.as_deref(), headers).json(&body);
        // Gateways and servers that trace HTTP do not look into the message.
        for name in ["traceparent", "tracestate"] {
            if let Some(Ok(value)) =
                body["params"]["_meta"][name].as_str().map(HeaderValue::from_str)
            {
                request = request.header(name, value);
            }
        }
        if let ClientJsonRpcMessage::Request(call) = message {
            return self.until_stopped(self.ask(request, call.id, session.is_some())).await;
        }
        if body["method"] == "notifications/cancelled" {
            // On its own task, as the session often ends right after.
            self.running.task_tracker().spawn(request.timeout(TIME_TO_TAKE_LEAVE).send());
        } else {
            self.until_stopped(self.send(request, None, session.is_some())).await?;
        }
        Ok(StreamableHttpPostResponse::Accepted)
    }

    async fn delete_session(
        &self,
        _url: Arc<str>,
        session: Arc<str>,
        _token: Option<String>,
        headers: Headers,
    ) -> Result<(), Error> {
        let request = self.request(Method::DELETE, Some(&session), headers);
        // A server that does not hear of it lets the session expire.
        request.timeout(TIME_TO_TAKE_LEAVE).send().await.ok();
        Ok(())
    }

    /// Only the rest of an answer is asked for: planhost has no use for a server's other news.
    async fn get_stream(
        &self,
        _url: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _token: Option<String>,
        headers: Headers,
    ) -> Result<Events, Error> {
        let last_event = last_event.ok_or(Error::ServerDoesNotSupportSse)?;
        let request = self.request(Method::GET, session.as_deref(), headers);
        let request = request.header("last-event-id", last_event);
        match self.until_stopped(self.send(request, None, session.is_some())).await {
            Ok(response) if is_event_stream(&response) => Ok(self.events(response, None)),
            Err(unreachable @ Error::Client(Fault::Unreachable(_))) => Err(unreachable),
            // This error has rmcp give up at once.
            _ => Err(Error::ServerDoesNotSupportSse),
        }
    }
}

fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

fn is_event_stream(response: &Response) -> bool {
    header(response, CONTENT_TYPE.as_str())
        .is_some_and(|kind| kind.to_ascii_lowercase().starts_with(EVENT_STREAM))
}
