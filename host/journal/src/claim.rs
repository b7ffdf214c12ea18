//! Taking over a run that no process is working on.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use planhost_engine::{Entry, Event, Outcome, Status};
use planhost_plan::call::{Failure, code};

use crate::error::{Fault, JournalError};
use crate::history::History;
use crate::recorder::{Leftover, Recorder};
use crate::store::{RunRow, Store, Survives, WriteBuffer, component};

/// A run that this process has taken over. It is live until `recorder` has ended it or is dropped.
#[derive(Debug)]
#[non_exhaustive]
pub struct Claim {
    /// Its whole id.
    pub run_id: String,
    /// Its plan's name.
    pub name: String,
    /// What happened so far.
    pub history: History,
    /// For what happens from now on.
    pub recorder: Arc<Recorder>,
    /// Its cleanup has run to its end once, so only hooks that failed are left.
    pub ended: bool,
    /// It went on for a while after its record could no longer be written.
    pub incomplete: bool,
    /// Set if it is suspended, which it stays until [`Recorder::end_suspension`].
    pub suspension: Option<Suspension>,
    /// The bytes of each of the header's plugins; none if the run is cleaned up.
    pub components: Vec<Vec<u8>>,
    store: Store,
}

/// For how long a run may wait for a person.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Suspension {
    /// When recovery may end it.
    pub until: SystemTime,
    /// Whether that time has come.
    pub is_over: bool,
}

impl Store {
    /// Takes over the run whose id starts with `run`, unless it is live.
    pub async fn claim(&self, run: &str) -> Result<Claim, JournalError> {
        let (store, run) = (self.clone(), run.to_owned());
        let claim = tokio::task::spawn_blocking(move || Claim::take(store, &run)).await;
        claim.map_err(|error| Fault::Io(error.into()).at(self.dir()))?
    }

    /// Ends a run without any cleanup.
    pub async fn abandon(&self, run: &str) -> Result<(), JournalError> {
        let claim = self.claim(run).await?;
        claim.commit_outcome().await?;
        let at = claim.history.clock();
        claim.recorder.record(at, Entry::Other(&Event::Started { approvals: false }));
        for hook in claim.history.hooks().owed() {
            claim.recorder.record(at, Entry::Other(&Event::HookDismissed(hook.id)));
        }
        let ended = claim.recorder.end(at, &[], Leftover::Nothing, 0).await;
        ended.map_err(|failure| JournalError::NotJournaled(failure.into()))
    }
}

impl Claim {
    fn take(store: Store, run: &str) -> Result<Self, JournalError> {
        let database = &store.database;
        let leases = &database.leases;
        // An owner commits before it unlocks, and one transaction at a time asks and takes over.
        let (row, lease) = database.write(Survives::Kill, |transaction| {
            let row = RunRow::find(transaction, run)?;
            if !row.cleaned_up && leases.is_held(&row.owner)? {
                return Err(JournalError::Live(row.id).into());
            }
            let lease = leases.fresh()?;
            transaction
                .execute("UPDATE runs SET owner = ?2 WHERE id = ?1", [&row.id, &lease.owner])?;
            Ok((row, lease))
        })?;
        if !row.cleaned_up {
            leases.forget(&row.owner);
        }
        let lines = database.read(|connection| row.lines(connection))?;
        let history = History::read(&lines).map_err(|fault| fault.at(database.dir()))?;
        let plugins = history.header.plugins.iter().filter(|_| !row.cleaned_up);
        let components = database.read(|connection| {
            plugins.map(|plugin| component(connection, &plugin.sha256)).collect()
        })?;
        let buffer = WriteBuffer::new(row.id.clone(), lease);
        let until =
            SystemTime::UNIX_EPOCH + Duration::from_micros(row.suspended_until_us.unsigned_abs());
        let suspension = Suspension { until, is_over: until <= SystemTime::now() };
        Ok(Self {
            recorder: Arc::new(Recorder::new(store.clone(), buffer, history.header.may_suspend)),
            history,
            suspension: (row.suspended_until_us > 0).then_some(suspension),
            ended: row.duration_us.is_some(),
            incomplete: leases.is_incomplete(&row.id),
            components,
            run_id: row.id,
            name: row.name,
            store,
        })
    }

    /// Makes the run's outcome durable, so that a half recovered run cannot be resumed. A run that had
    /// none is cancelled. Returns the event for the engine.
    pub async fn commit_outcome(&self) -> Result<Event, JournalError> {
        let outcome = self.history.outcome().unwrap_or_else(|| {
            let why = match self.suspension {
                Some(Suspension { is_over: true, .. }) => {
                    "nobody replied within `pause_timeout_ms`"
                }
                Some(_) => "the run was cancelled while it was suspended",
                None => "the process died before the run ended",
            };
            let error = Failure::host(code::CANCELLED, why);
            Outcome::new(Status::Cancelled, Some(error))
        });
        let event = Event::Decided(outcome.into());
        if self.suspension.is_some() {
            self.recorder.end_suspension();
        }
        let position = self.recorder.record(self.history.clock(), Entry::Other(&event));
        let synced = self.recorder.sync(position).await;
        synced.map_err(|failure| JournalError::NotJournaled(failure.into()))?;
        self.store.database.leases.unmark_incomplete(&self.run_id);
        Ok(event)
    }
}
