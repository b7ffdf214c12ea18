//! Sends one request, and reads its response.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use planhost_plan::text::one_line;
use reqwest::{Response, StatusCode, Url};
use serde_json::{Value, json};

use super::provider::Provider;
use super::{anthropic, failure, openai, wrapper};
use crate::{FailureKind, Message, Model, ModelError, Reply, Request};

/// Far more than any model writes in one reply.
const MAX_RESPONSE_BYTES: usize = 8 << 20;
const COMPLETION_TOKENS: &str = "max_completion_tokens";

/// A model behind an OpenAI-compatible or Anthropic server. Replies are not streamed.
#[derive(Clone, Debug)]
pub struct Client {
    pub(super) http: reqwest::Client,
    pub(super) provider: Provider,
    pub(super) url: Url,
    pub(super) key: Option<Key>,
    pub(super) no_key_hint: String,
    pub(super) model: Option<String>,
    pub(super) max_tokens: Option<u32>,
    /// Whether the server wants `max_completion_tokens`. Some other servers know only `max_tokens`.
    pub(super) wants_completion_tokens: Arc<AtomicBool>,
    pub(super) temperature: Option<f64>,
    pub(super) timeout: Duration,
}

/// An API key, which no `Debug` output shows.
#[derive(Clone)]
pub(super) struct Key(pub String);

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[redacted]")
    }
}

impl Client {
    fn body(&self, request: &Request, token_limit_key: &str) -> Value {
        let turn = |message: &Message| json!({"role": message.role, "content": message.text});
        let messages = request.messages.iter().map(turn).collect();
        let schema = request.schema.as_deref().map(wrapper::wrap_schema);
        let mut body = match self.provider {
            Provider::OpenAi => openai::body(&request.system, messages, schema),
            Provider::Anthropic => anthropic::body(&request.system, messages, schema),
        };
        if let Some(tokens) = self.max_tokens {
            body[token_limit_key] = tokens.into();
        }
        if let Some(model) = &self.model {
            body["model"] = json!(model);
        }
        if let Some(temperature) = self.temperature {
            body["temperature"] = json!(temperature);
        }
        body
    }

    async fn send(&self, request: &Request, token_limit_key: &str) -> Result<Reply, ModelError> {
        let body = self.body(request, token_limit_key);
        let sent = self.http.post(self.url.clone()).json(&body).send().await;
        let response =
            sent.map_err(|error| failure::of_transport(error, &self.server(), self.timeout))?;
        let header = |name| response.headers().get(name)?.to_str().ok();
        let request_id = header("x-request-id").or(header("request-id")).map(|id| self.redact(id));
        let retry_after = header("retry-after").and_then(failure::retry_after);
        match self.receive(response, request.schema.is_some()).await {
            Ok(reply) => Ok(Reply { request_id, ..reply }),
            Err(error) => Err(ModelError { request_id, retry_after, ..error }),
        }
    }

    async fn receive(&self, mut response: Response, had_schema: bool) -> Result<Reply, ModelError> {
        let status = response.status();
        let mut bytes = Vec::new();
        loop {
            match response.chunk().await {
                Ok(Some(chunk)) if bytes.len() + chunk.len() <= MAX_RESPONSE_BYTES => {
                    bytes.extend(chunk)
                }
                Ok(Some(_)) => {
                    return Err(ModelError::new(
                        FailureKind::Permanent,
                        "the response is larger than 8 MiB",
                    ));
                }
                Err(error) if status.is_success() => {
                    return Err(failure::of_transport(error, &self.server(), self.timeout));
                }
                // The status of a failure says enough without the rest of its body.
                Ok(None) | Err(_) => break,
            }
        }
        let text = String::from_utf8_lossy(&bytes);
        let body: Value = serde_json::from_str(&text).unwrap_or_default();
        let reply = match self.provider {
            _ if !status.is_success() || failure::reported_in(&body).is_some() => {
                let mut error = failure::of_response(status, &self.redact(&text), had_schema);
                if self.key.is_none()
                    && matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)
                {
                    error.message += &format!("; no API key was sent{}", self.no_key_hint);
                }
                return Err(error);
            }
            Provider::OpenAi => openai::reply(&body),
            Provider::Anthropic => anthropic::reply(&body),
        };
        let reply = reply.ok_or_else(|| {
            let (server, sent) = (self.server(), one_line(&self.redact(&text), 200));
            ModelError::new(
                FailureKind::Permanent,
                format!("{server} does not speak this protocol; it sent: {sent}"),
            )
        })?;
        let response_id = body["id"].as_str().map(|id| self.redact(id));
        let text = if had_schema { wrapper::unwrap_reply(reply.text) } else { reply.text };
        Ok(Reply { text, response_id, ..reply })
    }

    /// Some servers quote the key that they refuse. A short key is a placeholder, and may well be a word.
    fn redact(&self, text: &str) -> String {
        match &self.key {
            Some(Key(key)) if key.len() >= 8 => text.replace(key, "[redacted]"),
            _ => text.into(),
        }
    }

    /// The URL without its credentials and query, which may hold secrets.
    fn server(&self) -> String {
        format!("{}{}", self.url.origin().ascii_serialization(), self.url.path())
    }
}

impl Model for Client {
    async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
        if !self.wants_completion_tokens.load(Relaxed) {
            match self.send(request, "max_tokens").await {
                // Behind a gateway, only the refusal tells which key the model wants.
                Err(error)
                    if self.max_tokens.is_some() && error.message.contains(COMPLETION_TOKENS) => {}
                result => return result,
            }
        }
        let reply = self.send(request, COMPLETION_TOKENS).await?;
        self.wants_completion_tokens.store(true, Relaxed);
        Ok(reply)
    }
}
