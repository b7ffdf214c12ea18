//! The jobs that a package has been given and has not finished.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use planhost::{Context, Object, SlotLoan, Value};
use tokio::sync::oneshot;

use crate::data::{Params, object};

/// Where a [`Connection`](crate::Connection) sends its messages. Both methods are called on any
/// thread, and must return at once.
pub trait Package: Send + Sync + 'static {
    /// Takes a notice. They must be handled in the order of these calls.
    fn notice(&self, notice: Value);
    /// Takes a job. Several may be handled at once.
    fn job(&self, job: Value);
}

/// Hands out jobs, and takes their results.
pub struct Board {
    package: Box<dyn Package>,
    last_ticket: AtomicU64,
    open: Mutex<HashMap<u64, OpenJob>>,
    /// The request of each live run, by the run's id.
    pub requests: Mutex<HashMap<String, u64>>,
}

struct OpenJob {
    finish: oneshot::Sender<Value>,
    /// For a tool's call.
    context: Option<Context>,
    loan: Option<SlotLoan>,
}

/// A job with the package. Dropping it before it is finished tells the package to stop.
pub struct Job<'a> {
    board: &'a Board,
    ticket: u64,
    finished: oneshot::Receiver<Value>,
    told_to_stop: bool,
}

impl Board {
    pub fn new(package: impl Package) -> Self {
        Self {
            package: Box::new(package),
            last_ticket: AtomicU64::new(0),
            open: Mutex::default(),
            requests: Mutex::default(),
        }
    }

    pub fn notify(&self, kind: &str, mut notice: Object) {
        notice.insert("type", kind);
        self.package.notice(notice.into());
    }

    /// The request that the run with this id belongs to.
    pub fn request_of(&self, run_id: &str) -> Option<u64> {
        self.requests.lock().get(run_id).copied()
    }

    pub fn post(
        &self,
        kind: &str,
        request: Option<u64>,
        mut fields: Object,
        context: Option<Context>,
    ) -> Job<'_> {
        let ticket = self.last_ticket.fetch_add(1, Ordering::Relaxed) + 1;
        let (finish, finished) = oneshot::channel();
        self.open.lock().insert(ticket, OpenJob { finish, context, loan: None });
        fields.insert("type", kind);
        fields.insert("ticket", ticket);
        fields.insert("request", request.map(Value::from).unwrap_or_default());
        self.package.job(fields.into());
        Job { board: self, ticket, finished, told_to_stop: false }
    }

    /// Whether the result was still wanted.
    pub fn finish(&self, ticket: u64, result: Value) -> bool {
        self.take(ticket).is_some_and(|job| job.finish.send(result).is_ok())
    }

    pub fn is_stopped(&self, ticket: u64) -> bool {
        let is_cancelled = |job: &OpenJob| job.context.as_ref().is_some_and(Context::is_cancelled);
        self.open.lock().get(&ticket).is_none_or(is_cancelled)
    }

    /// Uses a call's context, unless the call has ended. It cannot end meanwhile.
    pub fn with_context<T>(&self, ticket: u64, work: impl FnOnce(&Context) -> T) -> Option<T> {
        self.open.lock().get(&ticket)?.context.as_ref().map(work)
    }

    /// The slot that a job holds, for the runs that it starts.
    pub fn loan(&self, ticket: u64) -> Option<SlotLoan> {
        Some(self.open.lock().get_mut(&ticket)?.loan.get_or_insert_default().clone())
    }

    fn take(&self, ticket: u64) -> Option<OpenJob> {
        let job = self.open.lock().remove(&ticket)?;
        if let Some(loan) = &job.loan {
            loan.end();
        }
        Some(job)
    }
}

impl Job<'_> {
    pub async fn result(&mut self) -> Params {
        (&mut self.finished).await.unwrap_or_default().into()
    }

    pub fn stop(&mut self) {
        if !std::mem::replace(&mut self.told_to_stop, true) {
            self.board.notify("stop", object([("ticket", self.ticket.into())]));
        }
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        if self.board.take(self.ticket).is_some() {
            self.stop();
        }
    }
}
