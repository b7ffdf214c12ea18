//! Signing in and out, and the check that every page is behind.

use std::sync::Arc;
use std::time::SystemTime;

use askama::Template;
use axum::Form;
use axum::extract::rejection::FormRejection;
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, COOKIE, HOST, ORIGIN, SET_COOKIE, WWW_AUTHENTICATE};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Redirect, Response};
use serde::Deserialize;

use super::sessions::{LIFETIME, Sessions};
use crate::operator::frame::Frame;
use crate::operator::problem::Problem;

#[derive(Template)]
#[template(path = "operator/sign_in.html", whitespace = "minimize")]
struct SignInPage<'a> {
    frame: Frame,
    next: &'a str,
    complaint: Option<&'a str>,
}

#[derive(Deserialize)]
pub struct Credentials {
    token: String,
    #[serde(default)]
    next: String,
}

/// Middleware that lets through only the operator's token, or the cookie of an open session.
pub async fn require(
    State(sessions): State<Arc<Sessions>>,
    request: Request,
    next: Next,
) -> Response {
    let headers = request.headers();
    let is_operator = match bearer(headers) {
        Some(token) => sessions.is_token(token),
        None => session_ids(headers).iter().any(|id| sessions.is_open(id, SystemTime::now())),
    };
    if is_operator {
        next.run(request).await
    } else if request.method().is_safe() {
        unauthorized(request.uri().path(), None)
    } else {
        unauthorized("/", Some("Nothing was changed. Sign in, then try again."))
    }
}

/// `GET /sign-in`
pub async fn form() -> Html<String> {
    page("/", None)
}

/// `POST /sign-in`
pub async fn submit(
    State(sessions): State<Arc<Sessions>>,
    headers: HeaderMap,
    form: Result<Form<Credentials>, FormRejection>,
) -> Result<Response, Problem> {
    let Form(Credentials { token, next }) = form?;
    if !sessions.is_token(&token) {
        return Ok(unauthorized(&next, Some("That is not the operator's token.")));
    }
    let id = sessions.open(SystemTime::now()).map_err(|error| {
        Problem::new(StatusCode::INTERNAL_SERVER_ERROR, format!("cannot open a session: {error}"))
    })?;
    let cookie = cookie(&headers, &id, LIFETIME.as_secs());
    Ok(([(SET_COOKIE, cookie)], Redirect::to(own_path(&next))).into_response())
}

/// `POST /sign-out`
pub async fn sign_out(State(sessions): State<Arc<Sessions>>, headers: HeaderMap) -> Response {
    for id in session_ids(&headers) {
        sessions.close(id);
    }
    ([(SET_COOKIE, cookie(&headers, "", 0))], Redirect::to("/sign-in")).into_response()
}

fn page(next: &str, complaint: Option<&str>) -> Html<String> {
    Html(SignInPage { frame: Frame::bare("Sign in"), next: own_path(next), complaint }.to_string())
}

fn unauthorized(next: &str, complaint: Option<&str>) -> Response {
    Problem::new(StatusCode::UNAUTHORIZED, "These pages need the operator's token.")
        .shown_on(([(WWW_AUTHENTICATE, "Bearer")], page(next, complaint)))
}

/// `path` if it is one of the pages', so that signing in leads to no other site.
fn own_path(path: &str) -> &str {
    let is_plain = path.chars().all(|it| it.is_ascii_alphanumeric() || "/-_".contains(it));
    if is_plain && path.starts_with("/runs") { path } else { "/" }
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token)
}

/// All ports of a host share its cookies, so two servers on one machine need two names.
fn cookie_name(headers: &HeaderMap) -> String {
    let host = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    match host.and_then(|host| host.port_u16()) {
        Some(port) => format!("planhost_session_{port}"),
        None => "planhost_session".to_owned(),
    }
}

fn session_ids(headers: &HeaderMap) -> Vec<&str> {
    let prefix = format!("{}=", cookie_name(headers));
    // As bytes, since another program's cookie on this host need not be ASCII.
    let lines = headers.get_all(COOKIE).iter().map(|line| line.as_bytes());
    let cookies = lines.flat_map(|line| line.split(|&byte| byte == b';'));
    cookies.filter_map(|it| str::from_utf8(it).ok()?.trim().strip_prefix(&prefix)).collect()
}

fn cookie(headers: &HeaderMap, id: &str, seconds: u64) -> String {
    let is_https = headers.get(ORIGIN).is_some_and(|it| it.as_bytes().starts_with(b"https://"));
    let secure = if is_https { "; Secure" } else { "" };
    let name = cookie_name(headers);
    format!("{name}={id}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}")
}
