//! Refuses what another origin's page makes a browser send.
//!
//! `SameSite` is not enough: another port of this host is the same site, and gets the cookie sent.

use axum::extract::Request;
use axum::http::header::{AUTHORIZATION, COOKIE, HOST, ORIGIN};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::operator::problem::Problem;

pub async fn refuse(request: Request, next: Next) -> Response {
    if is_allowed(request.headers(), request.method().is_safe()) {
        return next.run(request).await;
    }
    let message = "The request did not come from these pages, so it was refused.";
    Problem::new(StatusCode::FORBIDDEN, message).into_response()
}

fn is_allowed(headers: &HeaderMap, only_reads: bool) -> bool {
    let header = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    match (header("sec-fetch-site"), header(ORIGIN.as_str())) {
        // The browser's own word holds behind a proxy too, which may have changed `Host`.
        (Some("same-origin"), _) => true,
        // A link or a bookmark.
        (Some(_), _) => only_reads && header("sec-fetch-dest") == Some("document"),
        // Over plain HTTP to another machine, a browser sends only `Origin`.
        (None, Some(origin)) => {
            let host = origin.strip_prefix("http://").or_else(|| origin.strip_prefix("https://"));
            host.zip(header(HOST.as_str())).is_some_and(|(from, to)| from.eq_ignore_ascii_case(to))
        }
        // A program. A cookie alone, which a browser adds unasked, must not change anything.
        (None, None) => {
            only_reads || headers.contains_key(AUTHORIZATION) || !headers.contains_key(COOKIE)
        }
    }
}
