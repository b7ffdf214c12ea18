//! The rows of the tables.

use std::time::{Duration, SystemTime};

use rusqlite::{Connection, OptionalExtension, Params, Row, Transaction, params};
use serde::Deserialize;
use serde::de::value::StrDeserializer;

use super::lease::Leases;
use crate::error::{Fault, JournalError};
use crate::record::{RunStatus, RunSummary};

/// SQLite copies a value twice on its way in. In pieces, those copies reuse their memory.
const PIECE_BYTES: usize = 48 << 10;

#[derive(PartialEq)]
pub(crate) struct RunRow {
    pub id: String,
    pub name: String,
    pub owner: String,
    started_us: i64,
    status: Option<String>,
    /// Set once the run has ended.
    pub duration_us: Option<i64>,
    pub cleaned_up: bool,
    tenant: Option<String>,
    /// 0 unless the run is suspended.
    pub suspended_until_us: i64,
}

impl RunRow {
    pub fn select(
        connection: &Connection,
        clauses: &str,
        params: impl Params,
    ) -> Result<Vec<Self>, Fault> {
        let read = |row: &Row<'_>| {
            let (
                id,
                name,
                owner,
                started_us,
                status,
                duration_us,
                cleaned_up,
                tenant,
                suspended_until_us,
            ) = row.try_into()?;
            Ok(Self {
                id,
                name,
                owner,
                started_us,
                status,
                duration_us,
                cleaned_up,
                tenant,
                suspended_until_us,
            })
        };
        let query = format!(
            "SELECT id, name, owner, started_us, status, duration_us, cleaned_up, tenant, \
             suspended_until_us FROM runs {clauses}"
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
        lines_of(connection, &self.id)
    }

    pub fn summary(
        mut self,
        connection: &Connection,
        leases: &Leases,
    ) -> Result<RunSummary, Fault> {
        let is_unattended = loop {
            if self.cleaned_up || leases.is_held(&self.owner)? {
                break false;
            }
            // Its owner may have ended it, or handed it on, since the row was read.
            match Self::select(connection, "WHERE id = ?1", [&self.id])?.pop() {
                Some(now) if now != self => self = now,
                now => break now.is_some(),
            }
        };
        let is_suspended = is_unattended && self.suspended_until_us > 0;
        let status = match &self.status {
            _ if is_suspended => Ok(RunStatus::Suspended),
            Some(status) => {
                RunStatus::deserialize(StrDeserializer::<serde::de::value::Error>::new(status))
            }
            None => Ok(if is_unattended { RunStatus::Dead } else { RunStatus::Running }),
        };
        Ok(RunSummary {
            run_id: self.id,
            status: status.map_err(Fault::damaged)?,
            name: self.name,
            started_at: SystemTime::UNIX_EPOCH
                + Duration::from_micros(self.started_us.try_into().unwrap_or(0)),
            duration_us: self.duration_us.map(i64::cast_unsigned),
            needs_recovery: is_unattended && self.suspended_until_us <= now_us(),
            tenant: self.tenant,
        })
    }
}

pub(super) fn lines_of(connection: &Connection, run: &str) -> Result<Vec<u8>, Fault> {
    let mut query =
        connection.prepare_cached("SELECT text FROM pieces WHERE run = ?1 ORDER BY number")?;
    let mut text = Vec::new();
    for piece in query.query_map([run], |row| row.get::<_, Vec<u8>>(0))? {
        text.extend(piece?);
    }
    Ok(text)
}

pub(super) fn insert_lines(
    transaction: &Transaction<'_>,
    run: &str,
    text: &[u8],
) -> Result<(), Fault> {
    let mut insert =
        transaction.prepare_cached("INSERT INTO pieces (run, text) VALUES (?1, ?2)")?;
    // No text still makes a row, since a commit that changes nothing syncs nothing.
    for piece in text.chunks(PIECE_BYTES).chain(text.is_empty().then_some(text)) {
        insert.execute(params![run, piece])?;
    }
    Ok(())
}

pub(crate) fn component(connection: &Connection, sha256: &str) -> Result<Vec<u8>, Fault> {
    let bytes =
        connection.query_one("SELECT bytes FROM components WHERE sha256 = ?1", [sha256], |row| {
            row.get(0)
        });
    bytes.optional()?.ok_or_else(|| Fault::damaged(format_args!("component {sha256} is missing")))
}

pub(crate) fn now_us() -> i64 {
    jiff::Timestamp::now().as_microsecond()
}
