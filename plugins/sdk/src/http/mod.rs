//! Outgoing HTTP, to the origins that the plugin asks for and the operator grants.
//!
//! ```no_run
//! # fn main() -> planhost_sdk::Result<()> {
//! use planhost_sdk::{Json, http};
//!
//! let user: Json = http::get("https://example.com/user").send()?.error_for_status()?.json()?;
//! # Ok(()) }
//! ```

mod transport;
mod url;

use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::url::Url;
pub use self::url::encode;
use crate::{Error, Result, json};

const MAX_REDIRECTS: usize = 10;
const CREDENTIALS: [&str; 4] = ["authorization", "cookie", "proxy-authorization", "x-api-key"];
/// How many bytes of the body an `http-status` error carries.
const EXCERPT: usize = 4096;

/// Starts a `GET` request.
pub fn get(url: impl Into<String>) -> Request {
    request("GET", url)
}

/// Starts a `POST` request.
pub fn post(url: impl Into<String>) -> Request {
    request("POST", url)
}

/// Starts a request with any method. A `read` action may use only `GET` and `HEAD`.
pub fn request(method: &str, url: impl Into<String>) -> Request {
    Request {
        method: method.to_ascii_uppercase(),
        url: url.into(),
        headers: Vec::new(),
        body: Vec::new(),
    }
}

/// A request that is not sent yet.
#[derive(Clone, Debug)]
#[must_use = "a request does nothing until it is sent"]
pub struct Request {
    method: String,
    url: String,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
}

impl Request {
    /// Sets a header, in place of any with that name.
    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        let name = name.to_ascii_lowercase();
        self.headers.retain(|(other, _)| *other != name);
        self.headers.push((name, value.into()));
        self
    }

    /// Sets the body.
    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.body = body.into();
        self
    }

    /// Sets the body to JSON, and the content type to match.
    pub fn json(self, body: impl Serialize) -> Result<Self> {
        Ok(self.header("content-type", "application/json").body(serde_json::to_vec(&body)?))
    }

    /// Sends the request and reads the whole response, whatever its status.
    ///
    /// Follows up to ten redirects. Each needs a grant of its own, and credentials never go to another origin.
    pub fn send(mut self) -> Result<Response> {
        let mut url = Url::parse(&self.url)?;
        for _ in 0..=MAX_REDIRECTS {
            let response = transport::exchange(&self, &url)?;
            let (301..=303 | 307 | 308, Some(location)) =
                (response.status, response.header("location"))
            else {
                return Ok(response);
            };
            let next = url.join(location)?;
            if !next.same_origin(&url) {
                self.headers.retain(|(name, _)| !CREDENTIALS.contains(&name.as_str()));
            }
            if (response.status == 303 && self.method != "HEAD")
                || (response.status < 303 && self.method == "POST")
            {
                self.headers.retain(|(name, _)| !name.starts_with("content-"));
                (self.method, self.body) = ("GET".into(), Vec::new());
            }
            url = next;
        }
        Err(Error::new(
            "too-many-redirects",
            format!("{} redirects more than {MAX_REDIRECTS} times", self.url),
        ))
    }
}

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
}

impl Response {
    /// The first header called `name`, in any case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(other, _)| other.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    /// Fails with `http-status` from 400 up. 408, 429 and 5xx are retryable, after `Retry-After` if there is one.
    pub fn error_for_status(self) -> Result<Self> {
        let Self { status, url, body, .. } = &self;
        if *status < 400 {
            return Ok(self);
        }
        let excerpt = String::from_utf8_lossy(body.get(..EXCERPT).unwrap_or(body));
        let error = Error::new("http-status", format!("{url} answered with status {status}"))
            .details(json!({"status": status, "url": url, "body": excerpt}));
        Err(match (status, self.retry_after()) {
            (408 | 429 | 500.., Some(delay)) => error.retry_after(delay),
            (408 | 429 | 500.., None) => error.retryable(),
            _ => error,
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
