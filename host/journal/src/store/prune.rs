//! Removing old runs that have nothing left to clean up.

use std::time::Duration;

use rusqlite::{Connection, OptionalExtension};

use super::database::{Database, Survives};
use super::rows::now_us;
use crate::error::{Fault, JournalError};

/// Bounds how long the end of one run can take, and others wait.
const MAX_RUNS_AT_ONCE: usize = 2000;

#[derive(Clone, Copy)]
pub(crate) struct Retention {
    pub age: Duration,
    pub bytes: u64,
}

impl Default for Retention {
    fn default() -> Self {
        Self { age: Duration::from_secs(30 * 24 * 3600), bytes: 512 << 20 }
    }
}

impl Retention {
    /// Starts a little past the age and stops well below the size, so that it is seldom due.
    pub fn prune_if_due(self, database: &Database, kept_run: &str) -> Result<(), JournalError> {
        let due = Self { age: self.age.saturating_add(self.age / 30), ..self };
        if database.read(|connection| due.next_to_remove(connection, kept_run))?.is_none() {
            return Ok(());
        }
        let goal = Self { bytes: self.bytes / 4 * 3, ..self };
        database.write(Survives::Kill, |transaction| {
            for _ in 0..MAX_RUNS_AT_ONCE {
                let Some(number) = goal.next_to_remove(transaction, kept_run)? else { break };
                transaction.prepare_cached("DELETE FROM runs WHERE number = ?1")?.execute([number])?;
            }
            let unused = "DELETE FROM components WHERE sha256 NOT IN (SELECT value FROM runs, json_each(runs.components))";
            transaction.execute(unused, [])?;
            // It frees one page for each row that is read.
            transaction.pragma_query(None, "incremental_vacuum", |_| Ok(()))?;
            Ok(database.leases.sweep()?)
        })
    }

    /// The oldest run that is cleaned up, if it is too old or the journal too large.
    fn next_to_remove(self, connection: &Connection, kept_run: &str) -> Result<Option<i64>, Fault> {
        let oldest = "SELECT number, ended_us FROM runs WHERE cleaned_up AND id != ?1 ORDER BY number LIMIT 1";
        let oldest = connection
            .prepare_cached(oldest)?
            .query_one([kept_run], |row| <(i64, i64)>::try_from(row));
        let Some((number, ended_us)) = oldest.optional()? else { return Ok(None) };
        let age = Duration::from_micros(now_us().saturating_sub(ended_us).try_into().unwrap_or(0));
        let pragma = |name| connection.pragma_query_one::<u32>(None, name).map(u64::from);
        let bytes =
            pragma("page_count")?.saturating_sub(pragma("freelist_count")?) * pragma("page_size")?;
        Ok((age > self.age || bytes > self.bytes).then_some(number))
    }
}
