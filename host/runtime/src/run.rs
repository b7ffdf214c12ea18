//! A run: before it starts, and while it goes on.

use std::fmt;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use planhost_engine::{Outcome, Pending, Report, Status};
use planhost_plan::call::{Failure, code};
use planhost_plan::{ActionList, Object, Value};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::action::{Reply, person};
use crate::driver::{self, Request, Subject};
use crate::event::{Event, Events};
use crate::registry::SlotLoan;
use crate::scope::Scope;

/// A run that has not started. Await it for the report, or [`start`](Self::start) it in the background.
///
/// The host owns the run: dropping the future cancels it, and it still cleans up.
#[must_use = "a run does nothing until it is awaited or started"]
pub struct Run {
    scope: Scope,
    request: Request,
}

impl Scope {
    /// Prepares a run: await it for the report, or [`start`](Run::start) it in the background.
    ///
    /// If the actions that the list calls have changed, or this scope does not see them, its text is
    /// checked again first. So it is if another scope checked it, and either has flow rules.
    pub fn run(&self, list: &ActionList) -> Run {
        Run::new(self.clone(), Subject::List(list.clone()))
    }
}

impl Run {
    pub(crate) fn new(scope: Scope, subject: Subject) -> Self {
        Self { scope, request: Request::new(subject) }
    }

    #[cfg(feature = "journal")]
    pub(crate) fn with_id(scope: Scope, subject: Subject, id: String) -> Self {
        Self { scope, request: Request { id, ..Request::new(subject) } }
    }

    /// Sets one of the plan's inputs. One that is unknown, missing or ill-typed has the run rejected.
    pub fn input(mut self, name: &str, value: impl Into<Value>) -> Self {
        if let Ok(inputs) = &mut self.request.inputs {
            inputs.insert(name, value);
        }
        self
    }

    /// Sets an input for each field of an object. `null` sets none.
    pub fn inputs(mut self, inputs: impl Into<Value>) -> Self {
        match inputs.into() {
            Value::Null => self,
            Value::Object(fields) => Object::iter(&fields)
                .fold(self, |run, (name, value)| run.input(name, value.clone())),
            _ => {
                self.request.inputs = Err("the inputs must be an object".to_owned());
                self
            }
        }
    }

    /// Keeps each step's outputs for the report. Default: off, and a result is freed after its last use.
    pub fn step_outputs(mut self, keep: bool) -> Self {
        self.request.step_outputs = keep;
        self
    }

    /// Has `observer` called for every event, on the run's own threads and in place of the stream.
    /// It misses none, and the run waits for it, so it must be quick.
    pub fn observe(mut self, observer: impl Fn(Event) + Send + Sync + 'static) -> Self {
        self.request.observer = Some(Box::new(observer));
        self
    }

    /// Who approves this run's calls and answers its questions, in place of
    /// [the host's](crate::HostBuilder::person).
    pub fn person<F>(mut self, ask: impl Fn(Pending) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Reply> + Send + 'static,
    {
        self.request.person = Some(person(ask));
        self
    }

    /// For a run that a native action waits for: its calls may use that action's slot of `concurrency`.
    pub fn borrowing(mut self, slot: SlotLoan) -> Self {
        self.request.loan = Some(slot);
        self
    }

    /// Starts the run in the background. It goes on if the handle is dropped.
    pub fn start(mut self) -> RunHandle {
        let (feed, events) = Events::channel();
        self.request.observer.get_or_insert(feed);
        let (announce, foreground) = watch::channel(None);
        self.request.foreground = Some(announce);
        let id = self.request.id.clone();
        let (cancellation, report) = self.spawn();
        RunHandle {
            id,
            canceller: Canceller(cancellation),
            events: Mutex::new(Some(events)),
            foreground,
            report: report.boxed().shared(),
        }
    }

    fn spawn(self) -> (CancellationToken, impl Future<Output = Report> + Send + 'static) {
        let Self { scope, request } = self;
        let (host, id) = (&scope.host, request.id.clone());
        let cancellation = host.shutdown.child_token();
        let run = driver::run(scope.registry(), host, request, cancellation.clone());
        (cancellation, report_of(id, host.runs.spawn_on(run, &host.runtime)))
    }
}

async fn report_of(id: String, task: JoinHandle<Report>) -> Report {
    task.await.unwrap_or_else(|lost| {
        let (status, code) = if lost.is_panic() {
            (Status::Failed, code::PANIC)
        } else {
            (Status::Cancelled, code::CANCELLED)
        };
        Report::unstarted(id, status, Some(Failure::host(code, lost)))
    })
}

impl IntoFuture for Run {
    type Output = Report;
    type IntoFuture = BoxFuture<'static, Report>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async {
            let (cancellation, report) = self.spawn();
            let _cancel_on_drop = cancellation.drop_guard();
            report.await
        })
    }
}

/// A run in the background.
pub struct RunHandle {
    id: String,
    canceller: Canceller,
    events: Mutex<Option<Events>>,
    foreground: watch::Receiver<Option<Outcome>>,
    report: Shared<BoxFuture<'static, Report>>,
}

impl RunHandle {
    /// The id that its report will have.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The run's events, from its start. There is one stream: a second call gets an empty one.
    ///
    /// Up to 1,024 events wait for the listener. Further ones are dropped, and counted in [`Event::Lagged`].
    pub fn events(&self) -> Events {
        self.events.lock().take().unwrap_or_else(|| Events::channel().1)
    }

    /// Stops the calls in flight and starts no further step. `finally` and the hooks still run.
    pub fn cancel(&self) {
        self.canceller.cancel();
    }

    /// A way to cancel the run from elsewhere.
    pub fn canceller(&self) -> Canceller {
        self.canceller.clone()
    }

    /// Waits for the steps that are not `async`, but for no cleanup. Until the async steps have ended
    /// too, a cancel or the run's time limit can still make the run fail, and undo it.
    pub async fn foreground(&self) -> Outcome {
        let announced = self
            .foreground
            .clone()
            .wait_for(Option::is_some)
            .await
            .ok()
            .and_then(|outcome| outcome.clone());
        if let Some(outcome) = announced {
            return outcome;
        }
        let Report { status, outputs, error, .. } = self.report().await;
        let mut outcome = Outcome::new(status, error);
        outcome.outputs = outputs;
        outcome
    }

    /// Waits until the run has ended and cleaned up, or is suspended.
    /// Dropping this future does not cancel it.
    pub async fn report(&self) -> Report {
        self.report.clone().await
    }
}

/// Cancels one run.
#[derive(Clone, Debug)]
pub struct Canceller(CancellationToken);

impl Canceller {
    /// As [`RunHandle::cancel`].
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").field("id", &self.request.id).finish_non_exhaustive()
    }
}

impl fmt::Debug for RunHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RunHandle").field("id", &self.id).finish_non_exhaustive()
    }
}
