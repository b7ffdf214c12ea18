//! A model behind an HTTP server.

mod anthropic;
mod builder;
mod failure;
mod openai;
mod wrapper;

use std::fmt;
use std::time::Duration;

use reqwest::{Response, Url};
use serde_json::{Value, json};

pub use self::builder::{ClientBuilder, SetupError};
use crate::text::one_line;
use crate::{FailureKind, Message, Model, ModelError, Reply, Request};

/// Far more than any model writes in one reply.
const MAX_RESPONSE_BYTES: usize = 8 << 20;

/// The protocol that a server speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Provider {
    /// Chat completions, as served by OpenAI, Ollama, llama.cpp and vLLM.
    OpenAi,
    /// Anthropic's messages.
    Anthropic,
}

/// A model behind an OpenAI-compatible or Anthropic server. Replies are not streamed.
#[derive(Clone, Debug)]
pub struct Client {
    http: reqwest::Client,
    provider: Provider,
    url: Url,
    key: Option<Key>,
    model: Option<String>,
    max_tokens: Option<u32>,
    temperature: Option<f64>,
    timeout: Duration,
}

/// An API key, which no `Debug` output shows.
#[derive(Clone)]
struct Key(String);

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[redacted]")
    }
}

impl Client {
    /// Starts a client that speaks `provider`'s protocol.
    pub fn builder(provider: Provider) -> ClientBuilder {
        ClientBuilder::new(provider)
    }

    fn body(&self, request: &Request) -> Value {
        let turn = |message: &Message| json!({"role": message.role, "content": message.text});
        let messages = request.messages.iter().map(turn).collect();
        let schema = request.schema.as_deref().map(wrapper::wrap_schema);
        let mut body = match self.provider {
            Provider::OpenAi => openai::body(self, &request.system, messages, schema),
            Provider::Anthropic => anthropic::body(self, &request.system, messages, schema),
        };
        if let Some(model) = &self.model {
            body["model"] = json!(model);
        }
        if let Some(temperature) = self.temperature {
            body["temperature"] = json!(temperature);
        }
        body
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
                    return Err(failure::of_transport(error, self));
                }
                // The status of a failure says enough without the rest of its body.
                Ok(None) | Err(_) => break,
            }
        }
        let text = String::from_utf8_lossy(&bytes);
        let body: Value = serde_json::from_str(&text).unwrap_or_default();
        let reply = match self.provider {
            _ if !status.is_success() || !body["error"].is_null() => {
                return Err(failure::of_response(status, &self.redact(&text), had_schema));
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
        Ok(Reply { text: wrapper::unwrap_reply(reply.text), response_id, ..reply })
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
        let sent = self.http.post(self.url.clone()).json(&self.body(request)).send().await;
        let response = sent.map_err(|error| failure::of_transport(error, self))?;
        let header = |name| response.headers().get(name)?.to_str().ok();
        let request_id = header("x-request-id").or(header("request-id")).map(|id| self.redact(id));
        let retry_after = header("retry-after").and_then(failure::retry_after);
        match self.receive(response, request.schema.is_some()).await {
            Ok(reply) => Ok(Reply { request_id, ..reply }),
            Err(error) => Err(ModelError { request_id, retry_after, ..error }),
        }
    }
}
