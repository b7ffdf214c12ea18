//! What every request must pass, whichever page or tool it is for.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{CONTENT_LENGTH, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse as _, Response};

use crate::serve::settings::ServeSettings;

/// A probe is sent with whatever `Host` its sender knows, and learns nothing.
pub const HEALTH_PATH: &str = "/healthz";

pub async fn check(
    State(settings): State<Arc<ServeSettings>>,
    request: Request,
    next: Next,
) -> Response {
    if request.uri().path() != HEALTH_PATH
        && let Err(refusal) = check_headers(request.headers(), &settings)
    {
        return refusal.into_response();
    }
    next.run(request).await
}

fn check_headers(
    headers: &HeaderMap,
    settings: &ServeSettings,
) -> Result<(), (StatusCode, &'static str)> {
    let is_listed = |name: &str| settings.hosts.iter().any(|it| it.eq_ignore_ascii_case(name));
    let host = only(headers, HOST).and_then(authority);
    let Some(host) = host.filter(|it| is_listed(it.host()) || needs_no_lookup(it.host())) else {
        let why = "this Host is not served here: its name must be in `hosts` under [serve]\n";
        return Err((StatusCode::FORBIDDEN, why));
    };
    if headers.contains_key(ORIGIN) {
        let origin = only(headers, ORIGIN).and_then(|origin| {
            authority(origin.strip_prefix("http://").or(origin.strip_prefix("https://"))?)
        });
        // A proxy may have replaced the Host that the browser sent.
        let is_through_proxy =
            |it: &Authority| is_listed(it.host()) && needs_no_lookup(host.host());
        if !origin.is_some_and(|origin| origin == host || is_through_proxy(&origin)) {
            return Err((StatusCode::FORBIDDEN, "requests from another Origin are refused\n"));
        }
    }
    // A body that does not state its length is cut off where it is read.
    let length = only(headers, CONTENT_LENGTH).and_then(|length| length.parse::<u64>().ok());
    if length.is_some_and(|length| length > settings.max_body_kb as u64 * 1024) {
        let why = "the body is larger than `max_body_kb` under [serve] allows\n";
        return Err((StatusCode::PAYLOAD_TOO_LARGE, why));
    }
    Ok(())
}

/// A stranger's page can have its own name resolve to this server, but it cannot own one of these.
fn needs_no_lookup(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
}

fn authority(text: &str) -> Option<Authority> {
    text.parse().ok().filter(|_| !text.contains('@'))
}

/// A header's value, unless it is absent, repeated or no text.
pub fn only(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    let mut values = headers.get_all(name).into_iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}
