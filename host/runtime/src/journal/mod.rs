//! Keeps runs in SQLite, so that they can be looked at later, and resumed or cleaned up after a crash.
//!
//! ```no_run
//! use planhost::Host;
//! use planhost::journal::Journal;
//!
//! # async fn start() -> Result<(), Box<dyn std::error::Error>> {
//! let journal = Journal::open("state")?;
//! let host = Host::builder().journal(journal.clone()).build().await?;
//! for run in journal.waiting()? {
//!     let report = journal.recover(&host, &run.run_id).await?;
//!     println!("{}: {} hooks ran", report.run_id, report.cleanups.len());
//! }
//! # Ok(()) }
//! ```

mod begin;
mod claim;
mod database;
mod error;
mod history;
mod lease;
mod line;
mod prune;
mod recorder;
mod replay;
mod revive;
mod runs;
mod tape;
mod values;
mod view;
mod writer;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use etcetera::BaseStrategy;

pub use error::JournalError;
pub use revive::InDoubt;
pub use values::{TooLarge, Values};
pub use view::{
    CallRecord, HookRecord, HookStatus, LogRecord, RunRecord, RunStatus, RunSummary, StepRecord,
};

use crate::HostBuilder;
use database::Database;
use prune::Retention;
use writer::Writer;

/// The runs kept in one directory. Any number of processes may share it. Cheap to clone.
///
/// The methods that are not `async` read the disk on the calling thread.
#[derive(Clone)]
pub struct Journal {
    database: Arc<Database>,
    writer: Arc<Writer>,
    retention: Retention,
}

impl Journal {
    /// Opens the journal in `dir`, and creates it if there is none. One that is damaged, or that a
    /// newer version wrote, is an error and is left as it is.
    pub fn open(dir: impl AsRef<Path>) -> Result<Self, JournalError> {
        let database = Arc::new(Database::open(dir.as_ref())?);
        let writer = Arc::new(Writer::start(database.clone())?);
        Ok(Self { database, writer, retention: Retention::default() })
    }

    /// Where the command line keeps its journal: `PLANHOST_STATE_DIR`, or else the platform's place.
    /// `None` for a user without a home directory.
    pub fn default_dir() -> Option<PathBuf> {
        if let Some(dir) = std::env::var_os("PLANHOST_STATE_DIR").filter(|dir| !dir.is_empty()) {
            return Some(dir.into());
        }
        let base = etcetera::choose_base_strategy().ok()?;
        Some(base.state_dir().unwrap_or_else(|| base.data_dir()).join("planhost"))
    }

    /// How long a finished run is kept. Default 30 days. One that waits for recovery is never pruned.
    #[must_use]
    pub fn keep_for(mut self, age: Duration) -> Self {
        self.retention.age = age;
        self
    }

    /// The size past which the oldest finished runs are pruned. Default 512 MiB.
    #[must_use]
    pub fn keep_mb(mut self, size: u64) -> Self {
        self.retention.bytes = planhost_plan::call::mib(size);
        self
    }
}

impl fmt::Debug for Journal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Journal").field(&self.database.dir()).finish()
    }
}

impl HostBuilder {
    /// Keeps every run in `journal`. No write grant may then cover its directory.
    pub fn journal(self, journal: Journal) -> Self {
        self.protect(journal.database.dir()).store(Arc::new(journal))
    }
}
