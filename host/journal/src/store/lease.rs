//! The OS locks that tell a live run from a dead one.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

use crate::sys::{create_private_dir, private_file};

/// Overlapping runs share a lock file, so that a thousand of them do not need a thousand handles.
const RUNS_PER_LEASE: usize = 64;
const EXTENSION: &str = "lock";
/// The extension of the file that marks a run's record as incomplete.
const INCOMPLETE: &str = "torn";

/// The directory of lock files.
pub(crate) struct Leases {
    dir: PathBuf,
    /// With the number of runs that it was given to.
    shared: Mutex<(Weak<Lease>, usize)>,
}

/// A locked file. The runs that name it as their owner are live until it is dropped, or the process dies.
pub(crate) struct Lease {
    pub owner: String,
    path: PathBuf,
    _file: File,
}

impl Leases {
    /// Creates the state directory too.
    pub fn in_dir(state_dir: &Path) -> io::Result<Self> {
        let dir = std::path::absolute(state_dir)?.join("locks");
        create_private_dir(&dir)?;
        Ok(Self { dir, shared: Mutex::default() })
    }

    /// For a new run.
    pub fn shared(&self) -> io::Result<Arc<Lease>> {
        let (current, uses) = &mut *self.shared.lock();
        if let Some(lease) = current.upgrade().filter(|_| *uses < RUNS_PER_LEASE) {
            *uses += 1;
            return Ok(lease);
        }
        let lease = self.fresh()?;
        (*current, *uses) = (Arc::downgrade(&lease), 1);
        Ok(lease)
    }

    /// For a run that is to be dead again as soon as the lease is dropped.
    pub fn fresh(&self) -> io::Result<Arc<Lease>> {
        let owner = format!("{}-{:016x}", std::process::id(), fastrand::u64(..));
        let path = self.path(&owner, EXTENSION);
        let file = private_file().create_new(true).open(&path)?;
        file.lock()?;
        Ok(Arc::new(Lease { owner, path, _file: file }))
    }

    pub fn is_held(&self, owner: &str) -> io::Result<bool> {
        is_locked(&self.path(owner, EXTENSION))
    }

    /// Removes the file of an owner that has died.
    pub fn forget(&self, owner: &str) {
        let _ = fs::remove_file(self.path(owner, EXTENSION));
    }

    /// Removes what dead owners left. A young file may be one that is about to be locked.
    pub fn sweep(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.dir)? {
            let path = entry?.path();
            let age = path
                .metadata()
                .and_then(|file| file.modified())
                .ok()
                .and_then(|time| time.elapsed().ok());
            if path.extension() == Some(EXTENSION.as_ref())
                && age > Some(Duration::from_secs(3600))
                && !is_locked(&path)?
            {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }

    /// Held while the database is created.
    pub fn lock_for_creation(&self) -> io::Result<File> {
        let file = private_file().create(true).truncate(false).open(self.dir.join("creation"))?;
        file.lock()?;
        Ok(file)
    }

    /// Notes that a run went on after its record could no longer be written. An empty file needs no
    /// block, so this tends to work on a full disk too.
    pub fn mark_incomplete(&self, run: &str) {
        let _ = private_file().create(true).truncate(false).open(self.path(run, INCOMPLETE));
    }

    pub fn is_incomplete(&self, run: &str) -> bool {
        self.path(run, INCOMPLETE).exists()
    }

    pub fn unmark_incomplete(&self, run: &str) {
        let _ = fs::remove_file(self.path(run, INCOMPLETE));
    }

    fn path(&self, name: &str, extension: &str) -> PathBuf {
        self.dir.join(format!("{name}.{extension}"))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// Asks with a shared lock, so that two who ask do not take each other for the owner.
fn is_locked(path: &Path) -> io::Result<bool> {
    match File::open(path).map(|file| file.try_lock_shared()) {
        Ok(Ok(())) => Ok(false),
        Ok(Err(TryLockError::WouldBlock)) => Ok(true),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Ok(Err(TryLockError::Error(error))) | Err(error) => Err(error),
    }
}
