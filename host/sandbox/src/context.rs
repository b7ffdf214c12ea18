//! What the sandbox's user provides for calls.

use std::sync::Arc;

use futures::future::BoxFuture;
use http::{Request, Response};
use planhost_plan::call::{Failure, Level, Trigger};
use tokio_util::sync::CancellationToken;

/// What an action can do during a call: log, report progress, defer cleanup.
pub trait CallContext: Send + Sync {
    /// Fires when the result is no longer wanted. The call then ends as `cancelled`.
    fn cancellation(&self) -> &CancellationToken;

    /// A key that is the same for every attempt at this call.
    fn call_key(&self) -> String;

    /// Takes a log line. The sandbox has already counted it against `log_mb`.
    fn log(&self, level: Level, message: &str);

    /// Takes a report of progress. `fraction` is as the guest gave it, so it may be any number.
    fn progress(&self, fraction: f64, message: &str);

    /// Arranges for the plugin's `cleanup` to be called with `token`, and resolves once that is
    /// durable. An error ends the call. Only the `invoke` of a `write` action gets here.
    fn defer<'a>(
        &'a self,
        plugin: &'a str,
        token: String,
        trigger: Trigger,
    ) -> BoxFuture<'a, Result<(), Failure>>;

    /// Withdraws the plugin's newest such token, if there is one, and resolves once that is durable.
    fn dismiss<'a>(&'a self, plugin: &'a str, token: &'a str)
    -> BoxFuture<'a, Result<(), Failure>>;

    /// Whether this is a hook at the end of a run that succeeded, whose undo hooks are dropped.
    /// A guest reads it as the setting `planhost.run-succeeded`.
    fn run_succeeded(&self) -> bool {
        false
    }

    /// Calls with the same number share one part of the cores, however many they are.
    fn group(&self) -> u64 {
        0
    }
}

/// Answers plugins' requests in place of the network, for tests.
///
/// It gets only requests that the grants allow, with the grants' headers added. An `Err` reaches the
/// plugin as a request that failed.
pub type HttpStub =
    Arc<dyn Fn(Request<Vec<u8>>) -> Result<Response<Vec<u8>>, String> + Send + Sync>;
