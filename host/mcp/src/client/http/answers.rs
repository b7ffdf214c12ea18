//! Reads the body of an HTTP answer: one message, or a stream of events that each hold one.

use std::sync::Arc;

use bytes::Bytes;
use futures::stream::BoxStream;
use futures::{Stream, StreamExt as _, TryStreamExt as _};
use planhost_plan::text::{Clipped, one_line};
use reqwest::Response;
use rmcp::model::{ErrorData, RequestId, ServerJsonRpcMessage};
use serde_json::json;
use sse_stream::{Sse, SseStream};

use super::address::Endpoint;
use crate::client::fault::Fault;
use crate::client::message::{self, Line};
use crate::client::warning::{Quirk, Warnings};
use crate::protocol::MAX_MESSAGE_BYTES;

/// Marks an error that stands in for an unreadable answer, since rmcp has no other way to end the wait for one.
const UNREADABLE: &str = "planhost/unreadable";
/// How much of an error's body is read.
const MAX_ERROR_BYTES: usize = 64 << 10;

pub type Events = BoxStream<'static, Result<Sse, sse_stream::Error>>;

#[derive(Clone)]
pub struct Reader {
    pub endpoint: Arc<Endpoint>,
    pub warnings: Warnings,
}

#[derive(Debug, thiserror::Error)]
enum BodyError {
    #[error("sent an answer of more than {} MiB", MAX_MESSAGE_BYTES >> 20)]
    TooLarge,
    #[error("broke off its answer: {0}")]
    BrokenOff(String),
}

impl Reader {
    /// The one message of a JSON body.
    pub async fn message(&self, response: Response) -> Result<ServerJsonRpcMessage, Fault> {
        let whole = chunks(response).try_fold(Vec::new(), async |mut body, chunk| {
            body.extend_from_slice(&chunk);
            Ok(body)
        });
        let body = whole.await.map_err(|error| Fault::Broken(error.to_string()))?;
        match self.read(&body) {
            Line::Message(message) => Ok(*message),
            Line::Log | Line::Garbled => Err(Fault::Broken(self.unreadable(&body))),
        }
    }

    /// The events of a stream that answers `request`.
    pub fn events(&self, response: Response, request: Option<RequestId>) -> Events {
        let reader = self.clone();
        let events = SseStream::from_bytes_stream(chunks(response)).map(move |event| {
            let (event, what) = match event {
                Ok(mut event) => match reader.mend(&mut event) {
                    Ok(()) => return Ok(event),
                    Err(what) => (event, what),
                },
                // rmcp asks for the rest of such a stream, if the server allows that.
                Err(sse_stream::Error::Body(error))
                    if !matches!(error.downcast_ref(), Some(BodyError::TooLarge)) =>
                {
                    return Err(sse_stream::Error::Body(error));
                }
                Err(sse_stream::Error::Body(error)) => (Sse::default(), error.to_string()),
                Err(error) => (Sse::default(), format!("sent an unreadable event: {error}")),
            };
            let error = ErrorData::internal_error(what, Some(json!({(UNREADABLE): true})));
            let stand_in = ServerJsonRpcMessage::error(error, request.clone());
            Ok(Sse { data: Some(json!(stand_in).to_string()), ..event })
        });
        events.boxed()
    }

    /// The start of a body that only an error will quote.
    pub async fn error_text(&self, mut response: Response) -> String {
        let mut body = Vec::new();
        while body.len() < MAX_ERROR_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            body.extend_from_slice(&chunk);
        }
        self.endpoint.secrets.hide(&String::from_utf8_lossy(&body))
    }

    fn mend(&self, event: &mut Sse) -> Result<(), String> {
        let is_message = matches!(event.event.as_deref(), None | Some("" | "message"));
        let Some(data) = event.data.take().filter(|_| is_message) else { return Ok(()) };
        match self.read(data.as_bytes()) {
            Line::Message(message) => event.data = serde_json::to_string(&message).ok(),
            Line::Log => {}
            Line::Garbled => return Err(self.unreadable(data.as_bytes())),
        }
        Ok(())
    }

    fn read(&self, text: &[u8]) -> Line {
        message::read_and_edit(text, &self.warnings, &|message| {
            if self.endpoint.secrets.hide_in_message(message) {
                let fault = "sent one of its credentials back in a result, where it is hidden";
                self.warnings.send_once(Quirk::EchoedSecret, fault);
            }
        })
    }

    fn unreadable(&self, body: &[u8]) -> String {
        let start = String::from_utf8_lossy(&body[..body.len().min(MAX_ERROR_BYTES)]);
        format!("sent an unreadable answer: {}", one_line(&self.endpoint.secrets.hide(&start), 200))
    }
}

/// The fault that `error` stands in for, if it does.
pub fn fault_in_answer(error: &ErrorData) -> Option<Fault> {
    error.data.as_ref()?.get(UNREADABLE)?;
    Some(Fault::Broken(Clipped(&error.message, 300).to_string()))
}

/// The body, which ends with an error once it is larger than a message may be.
fn chunks(response: Response) -> impl Stream<Item = Result<Bytes, BodyError>> + Send {
    let announced = response.content_length().unwrap_or(0);
    futures::stream::try_unfold((response, 0), move |(mut response, total)| async move {
        if announced > MAX_MESSAGE_BYTES as u64 || total > MAX_MESSAGE_BYTES {
            return Err(BodyError::TooLarge);
        }
        let chunk = response.chunk().await;
        let chunk =
            chunk.map_err(|error| BodyError::BrokenOff(planhost_http::root_cause(error)))?;
        Ok(chunk.map(|chunk| {
            let total = total + chunk.len();
            (chunk, (response, total))
        }))
    })
}
