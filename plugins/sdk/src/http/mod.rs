//! Outgoing HTTP, to the origins that the plugin asks for and the operator grants.
//!
//! ```no_run
//! # fn main() -> planhost_sdk::Result<()> {
//! use planhost_sdk::{Json, http};
//!
//! let user: Json = http::get("https://example.com/user").send()?.error_for_status()?.json()?;
//! # Ok(()) }
//! ```

mod response;
mod transport;
mod url;

use serde::Serialize;

pub use self::response::Response;
use self::url::Url;
pub use self::url::{encode, resolve};
use crate::{Error, Level, Result, log};

const MAX_REDIRECTS: usize = 10;
const CREDENTIALS: [&str; 4] = ["authorization", "cookie", "proxy-authorization", "x-api-key"];
const IDEMPOTENT_METHODS: [&str; 6] = ["DELETE", "GET", "HEAD", "OPTIONS", "PUT", "TRACE"];
const IDEMPOTENCY_KEYS: [&str; 2] = ["idempotency-key", "x-idempotency-key"];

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
        query: Vec::new(),
        unpacks: true,
        repeatable: false,
        may_have_arrived: false,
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
    query: Vec<(String, String)>,
    unpacks: bool,
    /// Whether the request, as it was first sent, does no harm if it arrives twice.
    repeatable: bool,
    /// Whether a server took the request, and redirected it to a `GET`.
    may_have_arrived: bool,
}

impl Request {
    /// Sets a header, in place of any with that name.
    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        let name = name.to_ascii_lowercase();
        self.headers.retain(|(other, _)| *other != name);
        self.headers.push((name, value.into()));
        self
    }

    /// Adds a parameter to the URL's query, percent-encoded.
    pub fn query(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.query.push((name.into(), value.into()));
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

    /// Leaves a compressed body as the server sent it. So does setting `Accept-Encoding`.
    pub fn keep_compressed(mut self) -> Self {
        self.unpacks = false;
        self
    }

    /// Sends the request and reads the whole response, whatever its status. Unpacks gzip and deflate.
    ///
    /// Follows up to ten redirects. Each needs a grant of its own, and credentials never go to another origin.
    /// If a write is answered with 303 and what that points to cannot be fetched, the 303 is the response.
    ///
    /// Once the request may have arrived, a failure is retryable only if the request is safe to repeat: its method
    /// is idempotent, or it has an `Idempotency-Key` header.
    pub fn send(mut self) -> Result<Response> {
        let mut url = Url::parse(&self.url)?;
        for (name, value) in &self.query {
            url.add_to_query(name, value);
        }
        self.repeatable = IDEMPOTENT_METHODS.contains(&self.method.as_str())
            || IDEMPOTENCY_KEYS.iter().any(|name| self.has_header(name));

        let mut see_other = None;
        let result = self.follow_redirects(url, &mut see_other);
        let mut response = match (result, see_other) {
            (Err(error), Some(done)) => without_result(done, &error.to_string()),
            (Ok(last), Some(done)) if last.status >= 400 => {
                without_result(done, &format!("{} answered with status {}", last.url, last.status))
            }
            (result, _) => result?,
        };
        if self.unpacks && !self.has_header("accept-encoding") {
            response.unpack();
        }
        Ok(response)
    }

    /// Leaves in `see_other` the 303 with which a server said that a write is done.
    fn follow_redirects(
        &mut self,
        mut url: Url,
        see_other: &mut Option<Response>,
    ) -> Result<Response> {
        for _ in 0..=MAX_REDIRECTS {
            let response = transport::exchange(self, &url)?;
            let (301..=303 | 307 | 308, Some(location)) =
                (response.status, response.header("location"))
            else {
                return Ok(response);
            };
            if response.status == 303 && !matches!(self.method.as_str(), "GET" | "HEAD") {
                *see_other = Some(response.clone());
            }
            let next = url.join(location)?;
            if !next.same_origin(&url) {
                self.headers.retain(|(name, _)| !CREDENTIALS.contains(&name.as_str()));
            }
            if (response.status == 303 && self.method != "HEAD")
                || (response.status < 303 && self.method == "POST")
            {
                self.headers.retain(|(name, _)| !name.starts_with("content-"));
                (self.method, self.body) = ("GET".into(), Vec::new());
                self.may_have_arrived = true;
            }
            url = next;
        }
        Err(Error::new(
            "too-many-redirects",
            format!("{} redirects more than {MAX_REDIRECTS} times", self.url),
        ))
    }

    fn has_header(&self, name: &str) -> bool {
        self.headers.iter().any(|(other, value)| other == name && !value.is_empty())
    }
}

fn without_result(see_other: Response, cause: &str) -> Response {
    log(
        Level::Warn,
        format!("the request succeeded with status 303, but its result was not fetched: {cause}"),
    );
    see_other
}
