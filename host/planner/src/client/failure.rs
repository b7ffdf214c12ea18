//! Which failures are worth another try.

use std::time::{Duration, SystemTime};

use planhost_http::{causes, root_cause};
use planhost_plan::text::one_line;
use reqwest::StatusCode;
use serde_json::Value;

use crate::{FailureKind, ModelError};

/// A request that got no whole response.
pub(super) fn of_transport(error: reqwest::Error, server: &str, timeout: Duration) -> ModelError {
    let hopeless = error.is_builder() || causes(&error).any(|cause| cause.is::<rustls::Error>());
    let message = if error.is_timeout() {
        format!("no reply from {server} within {} ms", timeout.as_millis())
    } else {
        format!("no reply from {server}: {}", root_cause(error))
    };
    ModelError::new(if hopeless { FailureKind::Permanent } else { FailureKind::Transient }, message)
}

/// The failure that a body reports, whatever the status. A gateway puts it into the choice when the
/// model fails in mid-reply, and may then give no more than the `finish_reason`.
pub(super) fn reported_in(body: &Value) -> Option<&Value> {
    let choice = &body["choices"][0];
    let error = [&body["error"], &choice["error"]].into_iter().find(|error| !error.is_null());
    error.or(Some(&choice["finish_reason"]).filter(|reason| *reason == "error"))
}

/// A response that reports a failure.
pub(super) fn of_response(status: StatusCode, text: &str, had_schema: bool) -> ModelError {
    let body: Value = serde_json::from_str(text).unwrap_or_default();
    let error = reported_in(&body).unwrap_or(&Value::Null);
    let broke_off = status.is_success() && body["error"].is_null();
    let status = match error["code"].as_u64().and_then(|code| u16::try_from(code).ok()) {
        // Gateways report an upstream failure inside a 200.
        Some(upstream) if status.is_success() => upstream,
        _ => status.as_u16(),
    };
    let blames_schema = ["schema", "grammar", "response_format"]
        .iter()
        .any(|word| text.to_lowercase().contains(word));
    let kind = match status {
        429 if text.contains("insufficient_quota") => FailureKind::Permanent,
        // Servers word this in too many ways to tell: a request without the schema finds out.
        400 | 422 if had_schema => FailureKind::SchemaRefused,
        500 | 501 if had_schema && blames_schema => FailureKind::SchemaRefused,
        408 | 409 | 429 | 500..=599 => FailureKind::Transient,
        200..=299 if broke_off => FailureKind::Transient,
        _ => FailureKind::Permanent,
    };
    let label =
        error["code"].as_str().or(error["type"].as_str()).map(|label| format!(" ({label})"));
    let said = [&error["message"], error, &body["message"]]
        .into_iter()
        .find_map(Value::as_str)
        .unwrap_or(text);
    let cause = if broke_off { "the model failed in mid-reply: " } else { "" };
    let message = format!("HTTP {status}{}: {cause}{said}", label.unwrap_or_default());
    ModelError::new(kind, one_line(&message, 600).trim_end_matches(':'))
}

/// A `Retry-After` header: seconds, or a date.
pub(super) fn retry_after(header: &str) -> Option<Duration> {
    match header.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => Some(
            httpdate::parse_http_date(header)
                .ok()?
                .duration_since(SystemTime::now())
                .unwrap_or_default(),
        ),
    }
}
