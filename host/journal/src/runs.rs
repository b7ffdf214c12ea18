//! Finding runs, and reading them back.

use rusqlite::Params;

use crate::error::JournalError;
use crate::history::History;
use crate::record::{RunRecord, RunSummary};
use crate::store::{RunRow, Store};

impl Store {
    /// The latest runs, newest first.
    pub fn runs(&self, limit: usize) -> Result<Vec<RunSummary>, JournalError> {
        self.summaries("ORDER BY number DESC LIMIT ?1", [i64::try_from(limit).unwrap_or(i64::MAX)])
    }

    /// The runs that wait for recovery. Newest first, which is the order to undo them in.
    pub fn waiting(&self) -> Result<Vec<RunSummary>, JournalError> {
        let mut runs = self.summaries("WHERE NOT cleaned_up ORDER BY number DESC", [])?;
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
