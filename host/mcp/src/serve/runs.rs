//! The runs of one tenant: starting them, finding them, and going on with them.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use planhost::journal::{Journal, JournalError, RunRecord, RunStatus, RunSummary};
use planhost::{Reply, Report, Run, RunHandle, Scope, Status};
use tokio_util::sync::CancellationToken;

use super::admission::{Admission, TURN, Ticket};
use super::error::Refusal;

/// The runs of one scope.
pub struct Runs {
    pub scope: Scope,
    pub tenant: Option<String>,
    pub admission: Admission,
    journal: Option<Journal>,
    live: Mutex<HashMap<String, Arc<LiveRun>>>,
}

/// A run that goes on, whatever becomes of the request that began it.
pub struct LiveRun {
    pub handle: RunHandle,
    /// Cancelled once the run has given up its ticket.
    released: CancellationToken,
}

impl LiveRun {
    pub async fn report(&self) -> Report {
        self.released.cancelled().await;
        self.handle.report().await
    }
}

impl Runs {
    pub fn new(
        scope: Scope,
        tenant: Option<String>,
        journal: Option<Journal>,
        admission: Admission,
    ) -> Arc<Self> {
        Arc::new(Self { scope, tenant, admission, journal, live: Mutex::default() })
    }

    pub fn journal(&self) -> Result<&Journal, Refusal> {
        let none = || Refusal::Invalid("this server keeps no journal of its runs".into());
        self.journal.as_ref().ok_or_else(none)
    }

    pub fn start(self: &Arc<Self>, run: Run, mut ticket: Ticket) -> Arc<LiveRun> {
        let live = Arc::new(LiveRun { handle: run.start(), released: CancellationToken::new() });
        self.live.lock().insert(live.handle.id().to_owned(), live.clone());
        let (runs, run) = (self.clone(), live.clone());
        tokio::spawn(async move {
            if tokio::time::timeout(TURN, run.handle.report()).await.is_err() {
                drop(ticket.turn.take());
                run.handle.report().await;
            }
            runs.forget(&run);
            drop(ticket);
            run.released.cancel();
        });
        live
    }

    /// Goes on with a suspended run. The caller has made sure that it is this tenant's.
    pub async fn reply(
        self: &Arc<Self>,
        run_id: &str,
        replies: Vec<(String, Reply)>,
        ticket: Ticket,
    ) -> Result<Arc<LiveRun>, Refusal> {
        let run = self.journal()?.reply(&self.scope, run_id, replies).await?;
        Ok(self.start(run, ticket))
    }

    /// Ends a live or suspended run, and waits for its cleanup. The caller is as for [`reply`](Self::reply).
    pub async fn cancel(&self, run_id: &str) -> Result<Report, Refusal> {
        if let Some(live) = self.find_live(run_id) {
            live.handle.cancel();
            let report = live.report().await;
            if report.status != Status::Suspended {
                return Ok(report);
            }
        }
        let _tracked = self.admission.track()?;
        Ok(self.journal()?.cancel(&self.scope, run_id).await?)
    }

    /// This tenant's run with this whole id. Another's is unknown, like one that does not exist.
    pub async fn record(&self, run_id: &str) -> Result<RunRecord, Refusal> {
        let (journal, tenant, id) =
            (self.journal()?.clone(), self.tenant.clone(), run_id.to_owned());
        let is_own = move |run: &RunSummary, id: &str| run.run_id == id && run.tenant == tenant;
        let was_live = self.find_live(run_id).is_some();
        let read = move || match journal.summary(&id) {
            Ok(run) if is_own(&run, &id) => journal.show(&id).map(Some),
            Ok(_) | Err(JournalError::UnknownRun(_) | JournalError::AmbiguousRun(_)) => Ok(None),
            Err(error) => Err(error),
        };
        let unknown = || Refusal::Invalid("there is no run with this id".into());
        let mut record = self.admission.look_up(read).await??.ok_or_else(unknown)?;
        // Until its cleanup is done and journaled, the record's outcome is not the whole of it.
        if was_live {
            (record.summary.status, record.error) = (RunStatus::Running, None);
            record.pending.clear();
        }
        Ok(record)
    }

    fn find_live(&self, run_id: &str) -> Option<Arc<LiveRun>> {
        self.live.lock().get(run_id).cloned()
    }

    /// A run that was suspended may already be going on again, under the same id.
    fn forget(&self, run: &Arc<LiveRun>) {
        let mut live = self.live.lock();
        if live.get(run.handle.id()).is_some_and(|known| Arc::ptr_eq(known, run)) {
            live.remove(run.handle.id());
        }
    }
}
