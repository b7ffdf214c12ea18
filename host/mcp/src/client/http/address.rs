//! Where a remote server is, and the headers that it gets.

use std::collections::BTreeMap;
use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue};
use planhost::expand_variables;
use planhost_plan::text::Clipped;
use reqwest::redirect::Policy;
use reqwest::{Client, StatusCode, Url};

use super::secrets::Secrets;

const TIME_TO_CONNECT: Duration = Duration::from_secs(10);
/// Common servers close an idle connection after five seconds. A call that met that would be in doubt.
const MOST_IDLE_TIME: Duration = Duration::from_secs(4);
const MOST_REDIRECTS: usize = 3;
/// The protocol sets these.
const RESERVED_HEADERS: [&str; 7] = [
    "accept",
    "content-length",
    "content-type",
    "last-event-id",
    "mcp-protocol-version",
    "mcp-session-id",
    "transfer-encoding",
];

/// As the config has it, with each `${NAME}` still to be filled.
#[derive(Clone)]
pub struct Address {
    pub url: String,
    pub headers: BTreeMap<String, String>,
}

/// An [`Address`] that is ready for requests.
pub struct Endpoint {
    pub url: Url,
    /// It adds the headers.
    pub client: Client,
    pub secrets: Secrets,
}

impl Address {
    /// An error quotes neither the URL nor a header's value.
    pub(super) fn resolve(&self) -> Result<Endpoint, String> {
        let mut secrets = Secrets::default();
        let url = filled(&self.url).map_err(|cause| format!("`url`: {cause}"))?;
        let url = Url::parse(&url)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or("`url` must be a URL that starts with https:// or http://")?;
        secrets.add_url(&self.url, &url);

        let mut headers = HeaderMap::new();
        for (name, template) in &self.headers {
            // A name that is not one may be a whole header line, with its secret.
            let key = HeaderName::from_bytes(name.as_bytes()).map_err(|_| {
                "a key of `headers` is no header's name; write { Authorization = \"Bearer ${TOKEN}\" }"
            })?;
            let fault = |cause: &str| format!("`headers.{}`: {cause}", Clipped(name, 100));
            if RESERVED_HEADERS.contains(&key.as_str()) {
                return Err(fault("planhost sets this header itself"));
            }
            let text = filled(template).map_err(|cause| fault(&cause))?;
            let mut value = HeaderValue::from_str(&text)
                .map_err(|_| fault("its value has a line break or another control character"))?;
            value.set_sensitive(true);
            secrets.add_header(name, template, &text);
            if headers.insert(key, value).is_some() {
                return Err(fault("it is given twice"));
            }
        }

        let client = planhost_http::client_for(&url)
            .default_headers(headers)
            .redirect(within_origin(&url))
            .referer(false)
            .retry(reqwest::retry::never())
            .connect_timeout(TIME_TO_CONNECT)
            .pool_idle_timeout(MOST_IDLE_TIME);
        Ok(Endpoint { client: client.build().map_err(planhost_http::root_cause)?, url, secrets })
    }
}

/// Without the line break that a token from a file often ends in.
fn filled(template: &str) -> Result<String, String> {
    let filled = expand_variables(template).map_err(|error| error.to_string())?;
    Ok(filled.to_str().ok_or("a variable in it is not UTF-8")?.trim().to_owned())
}

/// Follows `/mcp` to `/mcp/`, and never to where the headers do not belong. Only these two statuses
/// say that the request was not acted on.
fn within_origin(url: &Url) -> Policy {
    let origin = url.origin();
    Policy::custom(move |attempt| {
        let asks_to_repeat = matches!(
            attempt.status(),
            StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT
        );
        if asks_to_repeat
            && attempt.url().origin() == origin
            && attempt.previous().len() <= MOST_REDIRECTS
        {
            attempt.follow()
        } else {
            attempt.stop()
        }
    })
}
