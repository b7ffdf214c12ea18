//! A package's connection to its host.

use std::collections::HashMap;
use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures::FutureExt;
use parking_lot::Mutex;
use planhost::{Failure, Level, Trigger, Value};
use tokio::runtime;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::data::{Error, Params, data, object};
use crate::jobs::{self, Board, Package};
use crate::requests::{self, Handle, Request};
use crate::setup::OpenHost;

/// A package's connection to one host. No method waits, and each may be called on any thread.
/// Cheap to clone.
#[derive(Clone)]
pub struct Connection(Arc<Shared>);

struct Shared {
    runtime: runtime::Handle,
    board: Arc<Board>,
    open: Mutex<Option<Arc<OpenHost>>>,
    handles: Arc<Mutex<HashMap<u64, Handle>>>,
    /// Each request's cancellation is a child of this.
    closing: CancellationToken,
    cancellations: Mutex<HashMap<u64, CancellationToken>>,
    requests: TaskTracker,
}

impl Connection {
    /// All work takes place on `runtime`, which needs its time and I/O drivers.
    pub fn new(runtime: runtime::Handle, package: impl Package) -> Self {
        Self(Arc::new(Shared {
            runtime,
            board: Arc::new(Board::new(package)),
            open: Mutex::default(),
            handles: Arc::default(),
            closing: CancellationToken::new(),
            cancellations: Mutex::default(),
            requests: TaskTracker::new(),
        }))
    }

    /// Begins a request, which ends with a `result` or an `error` notice.
    pub fn request(&self, id: u64, method: &str, params: Value) {
        let shared = self.0.clone();
        if method == "close" {
            shared.closing.cancel();
            self.0.runtime.spawn(async move {
                shared.close().await;
                shared.end(id, Ok(Value::Null));
            });
            return;
        }
        let (method, cancellation) = (method.to_owned(), shared.closing.child_token());
        shared.cancellations.lock().insert(id, cancellation.clone());
        let work = async move {
            let performing = shared.perform(id, &method, params.into(), cancellation);
            let result = AssertUnwindSafe(performing).catch_unwind().await;
            shared.end(id, result.unwrap_or_else(|_| Err(Error::internal("it panicked"))));
        };
        self.0.requests.spawn_on(work, &self.0.runtime);
    }

    /// Cancels a request's run, or the opening of the host. The request still ends with its notice.
    pub fn cancel(&self, request: u64) {
        if let Some(cancellation) = self.0.cancellations.lock().get(&request) {
            cancellation.cancel();
        }
    }

    /// Frees the scope or the checked plan that this request made.
    pub fn release(&self, request: u64) {
        self.0.handles.lock().remove(&request);
    }

    /// Ends a job. Returns whether its result was still wanted.
    pub fn finish(&self, ticket: u64, result: Value) -> bool {
        self.0.board.finish(ticket, result)
    }

    /// Whether a job is cancelled, timed out or finished.
    pub fn is_stopped(&self, ticket: u64) -> bool {
        self.0.board.is_stopped(ticket)
    }

    /// Adds a line to a call's log. A `level` other than `debug`, `warn` and `error` is `info`.
    pub fn log(&self, ticket: u64, level: &str, message: &str) {
        let level = serde_json::from_value(level.into()).unwrap_or(Level::Info);
        self.0.board.with_context(ticket, |context| context.log(level, message));
    }

    /// Tells how far a call is, from 0 to 1.
    pub fn progress(&self, ticket: u64, fraction: f64, message: &str) {
        self.0.board.with_context(ticket, |context| context.progress(fraction, message));
    }

    /// Registers a call's cleanup hook, which comes back as a job with the number `hook` if it falls due.
    /// The package can forget it once the call's request has ended. Fails if the call has ended, or if
    /// the run has too many hooks.
    pub fn defer(
        &self,
        ticket: u64,
        hook: u64,
        label: &str,
        only_on_failure: bool,
    ) -> Result<(), Failure> {
        let when = if only_on_failure { Trigger::OnFailure } else { Trigger::Always };
        jobs::defer(&self.0.board, ticket, hook, label, when)
    }
}

impl Shared {
    async fn perform(
        &self,
        id: u64,
        method: &str,
        params: Params,
        cancellation: CancellationToken,
    ) -> Result<Value, Error> {
        if self.closing.is_cancelled() {
            return Err(Error::closed());
        }
        if method == "open" {
            let opened = cancellation.run_until_cancelled(OpenHost::open(&self.board, &params));
            let open = opened.await.ok_or_else(Error::cancelled)??;
            *self.open.lock() = Some(Arc::new(open));
            return Ok(Value::Null);
        }
        let open = self.open.lock().clone().ok_or_else(Error::closed)?;
        let (board, handles) = (self.board.clone(), self.handles.clone());
        requests::perform(method, &Request { id, params, cancellation, open, board, handles }).await
    }

    async fn close(&self) {
        let open = self.open.lock().clone();
        if let Some(open) = open {
            open.host.shutdown().await;
        }
        self.requests.close();
        self.requests.wait().await;
        // A host that was being opened is there only now.
        let open = self.open.lock().take();
        if let Some(open) = open {
            open.close().await;
        }
        self.handles.lock().clear();
    }

    fn end(&self, id: u64, result: Result<Value, Error>) {
        self.cancellations.lock().remove(&id);
        let (kind, mut notice) = match result {
            Ok(value) => ("result", object([("value", value)])),
            Err(error) => ("error", data(error).as_object().cloned().unwrap_or_default()),
        };
        notice.insert("request", id);
        self.board.notify(kind, notice);
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connection").finish_non_exhaustive()
    }
}
