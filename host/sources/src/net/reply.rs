//! Reads a server's answer.

use std::time::Duration;

use planhost_http::root_cause;
use planhost_plan::text::one_line;
use reqwest::header::{HeaderName, LOCATION};
use reqwest::{Response, StatusCode};
use url::Url;

use crate::error::{Error, Result, refuse};
use crate::limit::Limit;

/// How long a server may send nothing.
pub(super) const MAX_SILENCE: Duration = Duration::from_secs(30);

/// An answer whose body has not been read.
pub(crate) struct Reply(pub(super) Response);

impl Reply {
    pub fn status(&self) -> StatusCode {
        self.0.status()
    }

    /// Who answered, after any redirects.
    pub fn url(&self) -> &Url {
        self.0.url()
    }

    pub fn headers(&self, name: HeaderName) -> impl Iterator<Item = &str> {
        self.0.headers().get_all(name).into_iter().filter_map(|value| value.to_str().ok())
    }

    pub fn location(&self) -> Result<Url> {
        match self.headers(LOCATION).next().and_then(|location| self.url().join(location).ok()) {
            Some(url) => Ok(url),
            None => refuse!("the server answered {} without a valid Location", self.status()),
        }
    }

    /// The answer if its status is a success, and otherwise what the server said.
    pub async fn success(self) -> Result<Self> {
        if self.status().is_success() { Ok(self) } else { Err(Error::new(self.complaint().await)) }
    }

    /// The status, with the message of a registry's error.
    pub async fn complaint(self) -> String {
        let server = self.url().origin().ascii_serialization();
        let answered = format!("{server} answered {}", self.status());
        let body = self.read(Limit::ANSWER).await.unwrap_or_default();
        let json: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
        match json["errors"][0]["message"].as_str() {
            Some(message) => format!("{answered} ({})", one_line(message, 200)),
            None => answered,
        }
    }

    /// The body of a success, or `None` for 404.
    pub async fn found(self, limit: Limit) -> Result<Option<Vec<u8>>> {
        if self.status() == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        self.success().await?.read(limit).await.map(Some)
    }

    pub async fn read(mut self, limit: Limit) -> Result<Vec<u8>> {
        let announced = self.0.content_length().unwrap_or_default();
        limit.check(announced)?;
        let mut body = Vec::with_capacity(announced as usize);
        let cause = loop {
            match tokio::time::timeout(MAX_SILENCE, self.0.chunk()).await {
                Ok(Ok(Some(chunk))) => {
                    limit.check((body.len() + chunk.len()) as u64)?;
                    body.extend_from_slice(&chunk);
                }
                Ok(Ok(None)) => return Ok(body),
                Ok(Err(error)) => break root_cause(error),
                Err(_) => break format!("nothing came for {} s", MAX_SILENCE.as_secs()),
            }
        };
        refuse!("the download of {} was cut short after {} bytes: {cause}", limit.what, body.len())
    }
}
