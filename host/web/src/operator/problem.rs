//! Why a request was refused: a page for a person, and JSON for a program.

use askama::Template;
use axum::Json;
use axum::extract::Request;
use axum::extract::rejection::{FormRejection, QueryRejection};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use planhost::journal::JournalError;
use serde_json::json;

use super::backend::OperatorError;
use super::frame::{Format, Frame};
use crate::text::clip;

/// A message may quote what a request or a plan holds.
const MOST_CHARS: usize = 600;

#[derive(Clone, Debug)]
pub struct Problem {
    status: StatusCode,
    pub message: String,
}

#[derive(Template)]
#[template(path = "operator/problem.html", whitespace = "minimize")]
struct ProblemPage<'a> {
    frame: Frame,
    message: &'a str,
}

impl Problem {
    pub fn new(status: StatusCode, message: impl AsRef<str>) -> Self {
        Self { status, message: clip(message.as_ref(), MOST_CHARS) }
    }

    /// The refusal, with `page` for a person to try again on.
    pub fn shown_on(self, page: impl IntoResponse) -> Response {
        let mut response = (self.status, page).into_response();
        response.extensions_mut().insert(self);
        response
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let title = match self.status {
            StatusCode::NOT_FOUND => "Not found",
            status if status.is_client_error() => "Nothing was changed",
            _ => "That did not work",
        };
        let page = ProblemPage { frame: Frame::bare(title), message: &self.message }.to_string();
        self.shown_on(Html(page))
    }
}

/// Middleware that replaces the page of a refusal with `{"error": …}` for a program.
pub async fn as_json_if_wanted(format: Format, request: Request, next: Next) -> Response {
    let mut response = next.run(request).await;
    match response.extensions_mut().remove::<Problem>() {
        Some(problem) if format == Format::Json => {
            let (mut parts, _) = response.into_parts();
            parts.headers.remove(CONTENT_TYPE);
            (parts, Json(json!({"error": problem.message}))).into_response()
        }
        _ => response,
    }
}

impl From<JournalError> for Problem {
    fn from(error: JournalError) -> Self {
        let status = match &error {
            JournalError::UnknownRun(id) => {
                return Self::new(StatusCode::NOT_FOUND, format!("There is no run `{id}`."));
            }
            JournalError::Live(_) => {
                let message = "The run is going on: another decision may have come first.";
                return Self::new(StatusCode::CONFLICT, message);
            }
            JournalError::NotSuspended(_) => {
                let message = "The run no longer waits: another decision came first.";
                return Self::new(StatusCode::CONFLICT, message);
            }
            JournalError::AmbiguousRun(_) => StatusCode::NOT_FOUND,
            JournalError::BadReply { .. } | JournalError::NotResumable { .. } => {
                StatusCode::CONFLICT
            }
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, error.to_string())
    }
}

impl From<OperatorError> for Problem {
    fn from(error: OperatorError) -> Self {
        match error {
            OperatorError::Journal(error) => error.into(),
            OperatorError::Refused(message) => Self::new(StatusCode::CONFLICT, message),
            OperatorError::Busy(message) => Self::new(StatusCode::SERVICE_UNAVAILABLE, message),
        }
    }
}

impl From<FormRejection> for Problem {
    fn from(rejection: FormRejection) -> Self {
        Self::new(rejection.status(), rejection.body_text())
    }
}

impl From<QueryRejection> for Problem {
    fn from(rejection: QueryRejection) -> Self {
        Self::new(rejection.status(), rejection.body_text())
    }
}
