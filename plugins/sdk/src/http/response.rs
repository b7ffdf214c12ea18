//! A server's answer, and the ways to read it.

use std::io::Read;
use std::time::{Duration, SystemTime};

use flate2::read::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use serde::de::DeserializeOwned;

use crate::{Error, Result, json};

/// How many bytes of the body an `http-status` error carries.
const EXCERPT: usize = 4096;
const COMPRESSIONS: [&str; 6] = ["br", "compress", "deflate", "gzip", "x-gzip", "zstd"];
pub const NOT_REPEATED: &str =
    "The request may have had its effect, so it is not retried without an `Idempotency-Key` header";

/// A server's answer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Response {
    /// The address that answered, after any redirects.
    pub url: String,
    /// The status code.
    pub status: u16,
    /// The headers, with names in lower case.
    pub headers: Vec<(String, String)>,
    /// The body.
    pub body: Vec<u8>,
    /// Whether sending the request again would do no harm.
    pub(super) repeatable: bool,
}

impl Response {
    /// The first header called `name`, in any case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(other, _)| other.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    /// How the body is still compressed, if it is: unpacking was turned off, or did not succeed.
    pub fn compression(&self) -> Option<&'static str> {
        let outermost = self.header("content-encoding")?.rsplit(',').next()?.trim();
        let known = COMPRESSIONS.into_iter().find(|name| name.eq_ignore_ascii_case(outermost));
        known.filter(|_| !self.body.is_empty())
    }

    /// Fails with `http-status` from 400 up.
    ///
    /// 408, 429 and 5xx are retryable, after any `Retry-After`, if the request is safe to repeat.
    pub fn error_for_status(self) -> Result<Self> {
        let Self { status, url, body, .. } = &self;
        if *status < 400 {
            return Ok(self);
        }
        let excerpt = String::from_utf8_lossy(body.get(..EXCERPT).unwrap_or(body));
        let temporary = matches!(status, 408 | 429 | 500..);
        let mut message = format!("{url} answered with status {status}");
        if temporary && !self.repeatable {
            message = format!("{message}. {NOT_REPEATED}");
        }
        let error = Error::new("http-status", message)
            .details(json!({"status": status, "url": url, "body": excerpt}));
        Err(match (temporary && self.repeatable, self.retry_after()) {
            (true, Some(delay)) => error.retry_after(delay),
            (true, None) => error.retryable(),
            (false, _) => error,
        })
    }

    /// The body as UTF-8 text. Fails with `invalid-response`.
    pub fn text(self) -> Result<String> {
        String::from_utf8(self.body).map_err(|error| unreadable(&self.url, &error))
    }

    /// The body as JSON. Fails with `invalid-response`.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(|error| unreadable(&self.url, &error))
    }

    /// Undoes gzip or deflate. A body that does not unpack stays as it came, for the request has had its effect.
    pub(super) fn unpack(&mut self) {
        let packed = self.body.as_slice();
        let read = |reader: &mut dyn Read| {
            let mut body = Vec::new();
            reader.read_to_end(&mut body).ok().map(|_| body)
        };
        let has_one_layer =
            self.header("content-encoding").is_some_and(|names| !names.contains(','));
        let unpacked = match self.compression().filter(|_| has_one_layer) {
            Some("gzip" | "x-gzip") => read(&mut MultiGzDecoder::new(packed)),
            // Some servers leave out the zlib wrapper that `deflate` should have.
            Some("deflate") => read(&mut ZlibDecoder::new(packed))
                .or_else(|| read(&mut DeflateDecoder::new(packed))),
            _ => None,
        };
        if let Some(body) = unpacked {
            self.body = body;
            self.headers.retain(|(name, _)| name != "content-encoding" && name != "content-length");
        }
    }

    fn retry_after(&self) -> Option<Duration> {
        let value = self.header("retry-after")?.trim();
        let until = |date: SystemTime| date.duration_since(SystemTime::now()).unwrap_or_default();
        value
            .parse()
            .map(Duration::from_secs)
            .ok()
            .or_else(|| httpdate::parse_http_date(value).map(until).ok())
    }
}

fn unreadable(url: &str, cause: &dyn std::fmt::Display) -> Error {
    Error::new(
        "invalid-response",
        format!("the answer from {url} is not what was expected: {cause}"),
    )
}
