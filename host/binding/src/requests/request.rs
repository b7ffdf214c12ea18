//! One request, and the run that it may lead to.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use planhost::{ActionList, Context, Report, Run, Scope, Status};
use tokio_util::sync::CancellationToken;

use crate::data::{self, Error, Params, object};
use crate::jobs::{self, Board};
use crate::setup::OpenHost;

/// What a package knows by the id of the request that made it.
#[derive(Clone)]
pub enum Handle {
    Scope(Scope),
    Plan(ActionList),
}

pub struct Request {
    pub id: u64,
    pub params: Params,
    pub cancellation: CancellationToken,
    pub open: Arc<OpenHost>,
    pub board: Arc<Board>,
    pub handles: Arc<Mutex<HashMap<u64, Handle>>>,
}

impl Request {
    pub fn keep(&self, handle: Handle) {
        self.handles.lock().insert(self.id, handle);
    }

    /// What the parameter `key` names, if it is given.
    pub fn handle(&self, key: &str) -> Result<Option<Handle>, Error> {
        let Some(id) = self.params.get::<u64>(key)? else { return Ok(None) };
        let found = self.handles.lock().get(&id).cloned();
        found.map(Some).ok_or_else(|| Error::usage(format_args!("`{key}` is not this host's")))
    }

    pub fn scope(&self) -> Result<Scope, Error> {
        match self.handle("scope")? {
            None => Ok(Scope::clone(&self.open.host)),
            Some(Handle::Scope(scope)) => Ok(scope),
            Some(Handle::Plan(_)) => Err(Error::usage("`scope` is a plan")),
        }
    }

    /// Starts `run` with the request's options, and waits until it has ended or is suspended.
    pub async fn follow(&self, mut run: Run) -> Result<Report, Error> {
        let Self { id, params, board, .. } = self;
        let within: Option<u64> = params.get("within")?;
        let caller = within.and_then(|ticket| board.with_context(ticket, Context::clone));
        let cancelled = async {
            match &caller {
                Some(caller) => {
                    self.cancellation.run_until_cancelled(caller.cancelled()).await;
                }
                None => self.cancellation.cancelled().await,
            }
        };
        if self.cancellation.is_cancelled() || caller.as_ref().is_some_and(Context::is_cancelled) {
            let error = Some(planhost::Failure::cancelled());
            return Ok(Report::unstarted("0".repeat(16), Status::Cancelled, error));
        }
        if let Some(loan) = within.and_then(|ticket| board.loan(ticket)) {
            run = run.borrowing(loan);
        }
        if params.is_set("ask") || self.open.has_person {
            run = run.person(jobs::person(board, Some(*id), params.is_set("ask")));
        }
        let listener = params.is_set("events").then(|| (board.clone(), *id));
        let run = run.step_outputs(params.is_set("step_outputs")).observe(move |event| {
            if let Some((board, id)) = &listener
                && let Some(event) = data::event(event)
            {
                board.notify("event", object([("request", (*id).into()), ("event", event)]));
            }
        });

        // The lock is held from the start, so that even the first call finds its request.
        let handle = {
            let mut requests = board.requests.lock();
            let handle = run.start();
            requests.insert(handle.id().to_owned(), *id);
            handle
        };
        if params.is_set("events") {
            let started = object([("request", (*id).into()), ("run_id", handle.id().into())]);
            board.notify("started", started);
        }
        let report = tokio::select! {
            report = handle.report() => report,
            () = cancelled => {
                handle.cancel();
                handle.report().await
            }
        };
        self.forget(handle.id());
        Ok(report)
    }

    /// A run that was suspended may already be going on again, for another request.
    pub fn forget(&self, run_id: &str) {
        let mut requests = self.board.requests.lock();
        if requests.get(run_id) == Some(&self.id) {
            requests.remove(run_id);
        }
    }
}
