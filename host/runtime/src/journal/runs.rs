//! Finding runs, and reading them back.

use std::time::{Duration, SystemTime};

use rusqlite::{Connection, OptionalExtension, Params, Row};
use serde::Deserialize;
use serde::de::value::StrDeserializer;

use super::error::{Fault, JournalError};
use super::history::History;
use super::lease::Leases;
use super::{Journal, RunRecord, RunStatus, RunSummary};

impl Journal {
    /// The latest runs, newest first.
    pub fn runs(&self, limit: usize) -> Result<Vec<RunSummary>, JournalError> {
        self.summaries("ORDER BY number DESC LIMIT ?1", [i64::try_from(limit).unwrap_or(i64::MAX)])
    }

    /// The runs that wait for [`recover`](Self::recover). Newest first, which is the order to undo them in.
    pub fn waiting(&self) -> Result<Vec<RunSummary>, JournalError> {
        let mut runs = self.summaries("WHERE NOT settled ORDER BY number DESC", [])?;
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

#[derive(PartialEq)]
pub(super) struct RunRow {
    pub id: String,
    name: String,
    pub owner: String,
    started_us: i64,
    status: Option<String>,
    /// Set once the run has ended.
    pub duration_us: Option<i64>,
    pub settled: bool,
}

impl RunRow {
    fn select(
        connection: &Connection,
        clauses: &str,
        params: impl Params,
    ) -> Result<Vec<Self>, Fault> {
        let read = |row: &Row<'_>| {
            let (id, name, owner, started_us, status, duration_us, settled) = row.try_into()?;
            Ok(Self { id, name, owner, started_us, status, duration_us, settled })
        };
        let query = format!(
            "SELECT id, name, owner, started_us, status, duration_us, settled FROM runs {clauses}"
        );
        Ok(connection.prepare_cached(&query)?.query_map(params, read)?.collect::<Result<_, _>>()?)
    }

    pub fn find(connection: &Connection, prefix: &str) -> Result<Self, Fault> {
        let rows = Self::select(connection, "WHERE id >= ?1 ORDER BY id LIMIT 2", [prefix])?;
        let mut rows =
            rows.into_iter().filter(|row| !prefix.is_empty() && row.id.starts_with(prefix));
        match (rows.next(), rows.next()) {
            (Some(row), other) if other.is_none() || row.id == prefix => Ok(row),
            (Some(_), _) => Err(JournalError::AmbiguousRun(prefix.to_owned()).into()),
            (None, _) => Err(JournalError::UnknownRun(prefix.to_owned()).into()),
        }
    }

    pub fn lines(&self, connection: &Connection) -> Result<Vec<u8>, Fault> {
        let mut query =
            connection.prepare_cached("SELECT text FROM pieces WHERE run = ?1 ORDER BY number")?;
        let mut text = Vec::new();
        for piece in query.query_map([&self.id], |row| row.get::<_, Vec<u8>>(0))? {
            text.extend(piece?);
        }
        Ok(text)
    }

    fn summary(mut self, connection: &Connection, leases: &Leases) -> Result<RunSummary, Fault> {
        let needs_recovery = loop {
            if self.settled || leases.is_held(&self.owner)? {
                break false;
            }
            // Its owner may have ended it, or handed it on, since the row was read.
            match Self::select(connection, "WHERE id = ?1", [&self.id])?.pop() {
                Some(now) if now != self => self = now,
                now => break now.is_some(),
            }
        };
        let status = match &self.status {
            Some(status) => {
                RunStatus::deserialize(StrDeserializer::<serde::de::value::Error>::new(status))
            }
            None => Ok(if needs_recovery { RunStatus::Dead } else { RunStatus::Running }),
        };
        Ok(RunSummary {
            run_id: self.id,
            status: status.map_err(Fault::damaged)?,
            name: self.name,
            started_at: SystemTime::UNIX_EPOCH
                + Duration::from_micros(self.started_us.try_into().unwrap_or(0)),
            duration_us: self.duration_us.map(i64::cast_unsigned),
            needs_recovery,
        })
    }
}

pub(super) fn component(connection: &Connection, sha256: &str) -> Result<Vec<u8>, Fault> {
    let bytes =
        connection.query_one("SELECT bytes FROM components WHERE sha256 = ?1", [sha256], |row| {
            row.get(0)
        });
    bytes.optional()?.ok_or_else(|| Fault::damaged(format_args!("component {sha256} is missing")))
}

pub(super) fn now_us() -> i64 {
    jiff::Timestamp::now().as_microsecond()
}
