//! Finding runs, and reading them back.

use rusqlite::{Params, params};

use crate::error::JournalError;
use crate::history::History;
use crate::record::{RunRecord, RunStatus, RunSummary};
use crate::store::{RunRow, Store, now_us};

/// Which runs to list. The default is the latest 50 of all.
#[derive(Clone, Debug)]
pub struct RunFilter {
    /// Only those that this scope began.
    pub tenant: Option<String>,
    /// Only those with this status.
    pub status: Option<RunStatus>,
    /// Only those that began before the run with this whole id.
    pub before: Option<String>,
    /// How many at most.
    pub limit: usize,
}

impl Default for RunFilter {
    fn default() -> Self {
        Self { tenant: None, status: None, before: None, limit: 50 }
    }
}

impl Store {
    /// The latest runs, newest first.
    pub fn runs(&self, limit: usize) -> Result<Vec<RunSummary>, JournalError> {
        self.summaries("ORDER BY number DESC LIMIT ?1", [i64::try_from(limit).unwrap_or(i64::MAX)])
    }

    /// The runs that `filter` lets through, newest first.
    pub fn find(&self, filter: &RunFilter) -> Result<Vec<RunSummary>, JournalError> {
        let tenant = if filter.tenant.is_some() { "tenant = ?1" } else { "?1 IS NULL" };
        // Only a lock tells the first two apart, and a suspended run from one that is being resumed.
        let status = match filter.status {
            Some(RunStatus::Running | RunStatus::Dead) => {
                "NOT cleaned_up AND status IS NULL AND suspended_until_us = 0".into()
            }
            Some(RunStatus::Suspended) => "NOT cleaned_up AND suspended_until_us > 0".into(),
            Some(ended) => format!("status = '{ended}'"),
            None => "true".into(),
        };
        let clauses = format!(
            "WHERE {tenant} AND {status} AND number < coalesce((SELECT number FROM runs WHERE id = ?2), 1e18) \
             ORDER BY number DESC LIMIT ?3"
        );
        let (mut found, mut before) = (Vec::new(), filter.before.clone());
        while found.len() < filter.limit {
            let wanted = i64::try_from(filter.limit - found.len()).unwrap_or(i64::MAX);
            let runs = self.summaries(&clauses, params![filter.tenant, before, wanted])?;
            let Some(oldest) = runs.last() else { break };
            before = Some(oldest.run_id.clone());
            let fits = |run: &RunSummary| filter.status.is_none_or(|status| status == run.status);
            found.extend(runs.into_iter().filter(fits));
        }
        Ok(found)
    }

    /// One run's line in the list.
    pub fn summary(&self, run: &str) -> Result<RunSummary, JournalError> {
        let leases = &self.database.leases;
        self.database.read(|connection| RunRow::find(connection, run)?.summary(connection, leases))
    }

    /// The runs that wait for recovery. Newest first, which is the order to undo them in.
    pub fn waiting(&self) -> Result<Vec<RunSummary>, JournalError> {
        let mut runs = self.summaries("INDEXED BY open_runs WHERE NOT cleaned_up AND suspended_until_us <= ?1 ORDER BY number DESC", [now_us()])?;
        runs.retain(|run| run.needs_recovery);
        Ok(runs)
    }

    /// All that is known of a run. Here and elsewhere, the start of an id will do if it is unique.
    pub fn show(&self, run: &str) -> Result<RunRecord, JournalError> {
        let (summary, lines) = self.database.read(|connection| {
            let row = RunRow::find(connection, run)?;
            let lines = row.lines(connection)?;
            Ok((row.summary(connection, &self.database.leases)?, lines))
        })?;
        let history = History::read(&lines).map_err(|fault| fault.at(self.database.dir()))?;
        Ok(history.into_record(summary))
    }

    fn summaries(
        &self,
        clauses: &str,
        params: impl Params,
    ) -> Result<Vec<RunSummary>, JournalError> {
        self.database.read(|connection| {
            let rows = RunRow::select(connection, clauses, params)?;
            rows.into_iter().map(|row| row.summary(connection, &self.database.leases)).collect()
        })
    }
}
