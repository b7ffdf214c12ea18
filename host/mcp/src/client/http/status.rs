//! What an HTTP status other than success means for a request.

use std::time::{Duration, SystemTime};

use http::header::{LOCATION, RETRY_AFTER};
use http::{HeaderMap, StatusCode};
use planhost_plan::text::one_line;
use rmcp::model::{ErrorData, RequestId};
use serde_json::Value as Json;

use crate::client::fault::Fault;

const QUOTED_CHARS: usize = 200;

pub struct Refusal<'a> {
    pub status: StatusCode,
    pub headers: &'a HeaderMap,
    /// The start of the body, without secrets.
    pub body: String,
    pub request: Option<&'a RequestId>,
    pub had_session: bool,
}

impl Refusal<'_> {
    pub fn fault(&self) -> Fault {
        let json: Json = serde_json::from_str(&self.body).unwrap_or_default();
        let error: Option<ErrorData> = serde_json::from_value(json["error"].clone()).ok();
        let words = error.as_ref().map_or(self.body.as_str(), |error| &*error.message);
        let what = match one_line(words, QUOTED_CHARS) {
            words if words.is_empty() => format!("answered HTTP {}", self.status),
            words => format!("answered HTTP {} ({words})", self.status),
        };
        // A server that names the request has read it, and so may have run the tool.
        let names_request =
            self.request.is_some_and(|id| json["id"] == id.clone().into_json_value());
        let lowercase = words.to_lowercase();
        let is_about_session =
            ["session", "not initialized"].iter().any(|it| lowercase.contains(it));

        match self.status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                Fault::Unauthorized(format!("{what}; check the token in its `headers`"))
            }
            StatusCode::TOO_MANY_REQUESTS => {
                let wait = self.retry_after();
                let advice = wait.map(|wait| format!("; it asks to wait {} s", wait.as_secs()));
                Fault::RateLimited {
                    what: what + &advice.unwrap_or_default(),
                    retry_after_ms: wait.map(|it| it.as_millis().try_into().unwrap_or(u32::MAX)),
                }
            }
            StatusCode::NOT_FOUND if self.had_session && !names_request => {
                Fault::SessionLost { what, is_unread: true }
            }
            // The protocol asks for 404, but widely copied example servers answer 400.
            StatusCode::NOT_FOUND | StatusCode::BAD_REQUEST
                if self.had_session && is_about_session =>
            {
                Fault::SessionLost { what, is_unread: !names_request }
            }
            status if status.is_redirection() => Fault::Broken(format!(
                "answered HTTP {status}, a redirect{}, which is not followed; give the final `url`",
                self.redirected_host().map(|host| format!(" to {host}")).unwrap_or_default()
            )),
            status => match error {
                Some(error) if status.is_client_error() => Fault::Refused(error),
                _ if matches!(status, StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED) => {
                    Fault::Broken(format!(
                        "{what}; its `url` must be that of streamable HTTP, which usually ends in /mcp"
                    ))
                }
                _ => Fault::Broken(what),
            },
        }
    }

    fn retry_after(&self) -> Option<Duration> {
        let value = self.headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
        if let Ok(seconds) = value.parse() {
            return Some(Duration::from_secs(seconds));
        }
        let time = httpdate::parse_http_date(value).ok()?;
        Some(time.duration_since(SystemTime::now()).unwrap_or_default())
    }

    /// Without the path and the query, which may repeat a key.
    fn redirected_host(&self) -> Option<String> {
        let target = reqwest::Url::parse(self.headers.get(LOCATION)?.to_str().ok()?).ok()?;
        Some(target.origin().ascii_serialization())
    }
}
