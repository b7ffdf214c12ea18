//! What the host offers an action.

use serde::Serialize;

use crate::Result;
use crate::bindings::planhost::plugin::host::{self, Trigger};

/// How much a log line matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// Of use to the plugin's author.
    Debug,
    /// Of use to whoever watches the run.
    Info,
    /// Something is odd, and the action goes on.
    Warn,
    /// Something went wrong.
    Error,
}

/// Adds a line to the step's log.
pub fn log(level: Level, message: impl AsRef<str>) {
    let level = match level {
        Level::Debug => host::Level::Debug,
        Level::Info => host::Level::Info,
        Level::Warn => host::Level::Warn,
        Level::Error => host::Level::Error,
    };
    host::log(level, message.as_ref());
}

/// Tells how far the action has come, from 0 to 1.
pub fn progress(fraction: f64, message: impl AsRef<str>) {
    host::progress(fraction, message.as_ref());
}

/// One of the operator's settings for this plugin.
pub fn setting(key: &str) -> Option<String> {
    host::setting(key)
}

/// An idempotency key: it names this call, and stays the same through a retry or a resume.
pub fn call_key() -> String {
    host::call_key()
}

/// Has the `#[cleanup]` function called with `token` when this call fails, or else when the run ends.
///
/// Call it before you acquire the resource, and only in a `write` action. The hook runs in a fresh instance, so the
/// token (text, or any [`data`](crate::data) type, up to 64 KiB) must hold all that it needs.
pub fn defer(token: impl Serialize) -> Result<()> {
    token_text(token).map(|token| host::defer(&token, Trigger::Always))
}

/// As [`defer`], but the hook runs only if this call or the run does not succeed: an undo.
pub fn defer_on_failure(token: impl Serialize) -> Result<()> {
    token_text(token).map(|token| host::defer(&token, Trigger::OnFailure))
}

/// Withdraws the newest equal token that this plugin deferred in this run.
pub fn dismiss(token: impl Serialize) -> Result<()> {
    token_text(token).map(|token| host::dismiss(&token))
}

/// A token as JSON, except that text gets no quotes: people read tokens in reports.
fn token_text(token: impl Serialize) -> Result<String> {
    let json = serde_json::to_string(&token)?;
    Ok(if json.starts_with('"') { serde_json::from_str(&json)? } else { json })
}
