//! The SQLite file: creating, checking and committing.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, Transaction, TransactionBehavior};

use super::lease::Leases;
use super::migrations::{MIGRATIONS, migrate, version};
use crate::error::{Fault, JournalError};
use crate::sys::private_file;

/// `plnh`.
const APPLICATION_ID: i64 = 0x706c_6e68;
const FILE: &str = "journal.db";
const LOG_FILE: &str = "journal.db-wal";
/// The write-ahead log outlives the process, and the next one reads all of it. Past this size it is
/// folded into the database, which takes several fsyncs.
const MAX_LOG_BYTES: u64 = 1 << 20;

/// How many folders above a new journal are synced: `~/.local/state/planhost` and its parents.
const MAX_NEW_FOLDERS: usize = 4;

/// The directories that this process has open. See [`Database::open`].
static OPEN: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// What a commit has to survive.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Survives {
    Kill,
    PowerLoss,
}

pub(crate) struct Database {
    dir: PathBuf,
    connection: Mutex<Connection>,
    pub leases: Leases,
}

impl Database {
    pub fn open(dir: &Path) -> Result<Self, JournalError> {
        let open = || {
            let leases = Leases::in_dir(dir)?;
            let dir = dir.canonicalize()?;
            let mut open = OPEN.lock();
            if !dir.join(FILE).try_exists()? {
                create(&dir, &leases)?;
            } else if !open.contains(&dir) {
                // Closing any handle on the file would drop the POSIX locks of this process's connections.
                check_headers(&dir)?;
            }
            let mut connection = connect(&dir.join(FILE))?;
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
            if connection.pragma_query_one::<i64>(None, "application_id")? != APPLICATION_ID {
                return Err(Fault::damaged(format_args!("{FILE} is some other database")));
            }
            migrate(&mut connection, &leases, MIGRATIONS)?;
            // Pages are written once and seldom read, so a larger cache would only be more memory to fault in.
            connection.execute_batch(&format!(
                "PRAGMA cache_size = 64; PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = {MAX_LOG_BYTES}"
            ))?;
            open.push(dir.clone());
            Ok(Self { dir, connection: Mutex::new(connection), leases })
        };
        open().map_err(|fault| fault.at(dir))
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Each statement sees the latest commit.
    pub fn read<T>(
        &self,
        read: impl FnOnce(&Connection) -> Result<T, Fault>,
    ) -> Result<T, JournalError> {
        read(&self.connection.lock()).map_err(|fault| fault.at(&self.dir))
    }

    /// One transaction, alone among all processes.
    pub fn write<T>(
        &self,
        survives: Survives,
        write: impl FnOnce(&Transaction<'_>) -> Result<T, Fault>,
    ) -> Result<T, JournalError> {
        let commit = |connection: &mut Connection| {
            connection.execute_batch(match survives {
                Survives::Kill => "PRAGMA synchronous = NORMAL",
                Survives::PowerLoss => "PRAGMA synchronous = FULL",
            })?;
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            // A newer planhost may have migrated the file since this process opened it.
            version(&transaction, MIGRATIONS)?;
            let result = write(&transaction)?;
            transaction.commit()?;
            Ok(result)
        };
        commit(&mut self.connection.lock()).map_err(|fault: Fault| fault.at(&self.dir))
    }

    pub fn log_is_long(&self) -> bool {
        fs::metadata(self.dir.join(LOG_FILE)).is_ok_and(|log| log.len() > MAX_LOG_BYTES)
    }

    /// Folds the write-ahead log into the database. The next commit shortens it.
    pub fn checkpoint(&self) -> Result<(), JournalError> {
        self.read(|connection| {
            Ok(connection.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()))?)
        })
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let mut open = OPEN.lock();
        if let Some(index) = open.iter().position(|dir| *dir == self.dir) {
            open.swap_remove(index);
        }
    }
}

fn connect(path: &Path) -> Result<Connection, Fault> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(Duration::from_secs(60))?;
    // On macOS a plain fsync leaves the data in the drive's cache. Elsewhere this changes nothing.
    connection.execute_batch("PRAGMA fullfsync = ON")?;
    Ok(connection)
}

/// Builds the file under another name, so that an incomplete `journal.db` can only mean damage.
fn create(dir: &Path, leases: &Leases) -> Result<(), Fault> {
    let _alone = leases.lock_for_creation()?;
    if dir.join(FILE).try_exists()? {
        return Ok(());
    }
    if fs::metadata(dir.join(LOG_FILE)).is_ok_and(|log| log.len() > 0) {
        return Err(Fault::damaged(format_args!("{LOG_FILE} is there without {FILE}")));
    }
    let draft = dir.join("journal.draft");
    let file = private_file().create(true).truncate(true).open(&draft)?;
    let mut connection = connect(&draft)?;
    connection.execute_batch(&format!(
        "PRAGMA synchronous = OFF; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = MEMORY;
         PRAGMA application_id = {APPLICATION_ID}"
    ))?;
    migrate(&mut connection, leases, MIGRATIONS)?;
    connection.execute_batch("PRAGMA journal_mode = WAL")?;
    connection.close().map_err(|(_, error)| error)?;
    file.sync_all()?;
    drop(file);
    fs::rename(draft, dir.join(FILE))?;
    // The folders may be as new as the file. One that cannot be read was there before.
    for folder in dir.ancestors().take(MAX_NEW_FOLDERS).map_while(|folder| File::open(folder).ok())
    {
        folder.sync_all().ok();
    }
    Ok(())
}

/// SQLite takes an empty file for a new database and a garbled log for an empty one, and does not
/// notice a garbled header while the log has a copy. It would then write over what is left.
fn check_headers(dir: &Path) -> Result<(), Fault> {
    if head(&dir.join(FILE))?.as_ref() != Some(b"SQLite format 3\0") {
        return Err(Fault::damaged(format_args!("{FILE} is not a database")));
    }
    match head(&dir.join(LOG_FILE))? {
        None | Some([0x37, 0x7f, 0x06, 0x82 | 0x83] | [0, 0, 0, 0]) => Ok(()),
        Some(_) => Err(Fault::damaged(format_args!("{LOG_FILE} is not a write-ahead log"))),
    }
}

/// `None` if the file is missing or shorter.
fn head<const N: usize>(path: &Path) -> Result<Option<[u8; N]>, Fault> {
    let mut head = [0; N];
    match File::open(path).and_then(|mut file| file.read_exact(&mut head)) {
        Ok(()) => Ok(Some(head)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::UnexpectedEof) => {
            Ok(None)
        }
        Err(error) => Err(error.into()),
    }
}
