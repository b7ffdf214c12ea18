//! Changes to files that can be taken back, whenever the process dies.
//!
//! A hook is deferred before anything is touched. What it has to do it learns from the side files that lie beside the
//! target, and it removes each as its last step, so it is harmless before the change began and after it has run once.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use planhost_sdk::{Error, call_key, defer, defer_on_failure, dismiss, serde_json};

use crate::paths::{
    exists, make_parents, missing_parents, remove_if_there, remove_parents, writable_target,
};

/// How the names of side files start.
pub const SIDE_FILE: &str = ".planhost-";

/// Content on its way to the target or to `OLD`.
const PARTIAL: &str = "partial";
/// The target's former content.
const OLD: &str = "old";
/// `OLD` once an undo has claimed it: if the undo then fails, `DropBackup` leaves the only copy alone.
const RESTORING: &str = "restoring";
/// There was no target.
const ABSENT: &str = "absent";
/// An append is under way; holds the target's former length, or `null` if there was none.
const LENGTH: &str = "length";

/// A larger copy might not finish within a hook's limits.
const LARGEST_COPIED_BACK: u64 = 64 << 20;

#[planhost_sdk::data]
#[serde(rename_all = "snake_case")]
pub enum Hook {
    Undo(Change),
    DropBackup(Change),
    RemoveTempDir { path: PathBuf, new_parents: usize },
}

impl Hook {
    pub fn run(&self) -> planhost_sdk::Result<()> {
        let (result, path) = match self {
            Self::Undo(change) => (change.undo(), &change.path),
            Self::DropBackup(change) => (change.remove_side_files(&[OLD, ABSENT]), &change.path),
            Self::RemoveTempDir { path, new_parents } => {
                (remove_temp_dir(path, *new_parents), path)
            }
        };
        result.map_err(|error| Error::io(error, path))
    }
}

#[planhost_sdk::data]
#[derive(Clone)]
pub struct Change {
    path: PathBuf,
    mark: String,
    new_parents: usize,
}

impl Change {
    /// Runs `write`, which is undone if this call fails and, if `undoable`, also if the run does.
    pub fn make(
        path: &Path,
        undoable: bool,
        write: impl FnOnce(&Self) -> io::Result<()>,
    ) -> io::Result<()> {
        let path = writable_target(path)?;
        let change = Self { mark: call_mark(), new_parents: missing_parents(&path), path };
        let undo = Hook::Undo(change.clone());
        if undoable {
            // Hooks run newest first, so the backup is dropped after the undo has had its turn.
            as_io(defer(Hook::DropBackup(change.clone())))?;
        }
        as_io(defer_on_failure(&undo))?;
        make_parents(&change.path)?;
        if undoable {
            change.back_up()?;
        }
        write(&change)?;
        if undoable { Ok(()) } else { as_io(dismiss(&undo)) }
    }

    pub fn replace(&self, content: &[u8]) -> io::Result<()> {
        self.put_in_place(&self.path, |file| file.write_all(content))
    }

    /// In place, so that it costs no more on a long file, and other writers' additions are kept.
    pub fn append(&self, content: &[u8]) -> io::Result<()> {
        // A resumed call may find its own first try half done.
        self.cut_back()?;
        let length = self.path.metadata().ok().map(|metadata| metadata.len());
        fs::write(self.side(LENGTH), serde_json::to_vec(&length)?)?;
        let mut file = File::options().create(true).append(true).open(&self.path)?;
        file.write_all(content)?;
        file.sync_data()?;
        fs::remove_file(self.side(LENGTH))
    }

    fn back_up(&self) -> io::Result<()> {
        // A resumed call keeps the backup of its first try: the target may have changed since.
        if exists(&self.side(OLD)) || exists(&self.side(ABSENT)) {
            return Ok(());
        }
        if !exists(&self.path) {
            return fs::write(self.side(ABSENT), "");
        }
        self.copy(&self.path, &self.side(OLD))
    }

    fn copy(&self, original: &Path, target: &Path) -> io::Result<()> {
        let mut original = File::open(original)?;
        self.put_in_place(target, |copy| {
            io::copy(&mut original, copy)?;
            copy.set_modified(original.metadata()?.modified()?)
        })
    }

    fn put_in_place(
        &self,
        target: &Path,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut file = File::create(self.side(PARTIAL))?;
        fill(&mut file)?;
        file.sync_data()?;
        drop(file);
        fs::rename(self.side(PARTIAL), target)
    }

    fn undo(&self) -> io::Result<()> {
        if exists(&self.side(OLD)) {
            fs::rename(self.side(OLD), self.side(RESTORING))?;
        }
        self.cut_back()?;
        if exists(&self.side(RESTORING)) {
            self.restore()?;
        } else if exists(&self.side(ABSENT)) {
            remove_if_there(&self.path)?;
        }
        self.remove_side_files(&[RESTORING, ABSENT, PARTIAL])?;
        remove_parents(&self.path, self.new_parents);
        Ok(())
    }

    /// The host gives a new file the mode of the one that it replaces, so a copy is best. A rename needs no room.
    fn restore(&self) -> io::Result<()> {
        let backup = self.side(RESTORING);
        let small = backup.metadata()?.len() <= LARGEST_COPIED_BACK;
        if small && self.copy(&backup, &self.path).is_ok() {
            Ok(())
        } else {
            fs::rename(backup, &self.path)
        }
    }

    /// Takes back an append that did not finish.
    fn cut_back(&self) -> io::Result<()> {
        // A note that is cut off was written before the append began.
        match fs::read(self.side(LENGTH))
            .ok()
            .and_then(|note| serde_json::from_slice::<Option<u64>>(&note).ok())
        {
            Some(None) => remove_if_there(&self.path)?,
            Some(Some(length)) if self.path.metadata().is_ok_and(|now| now.len() > length) => {
                File::options().write(true).open(&self.path)?.set_len(length)?;
            }
            _ => {}
        }
        self.remove_side_files(&[LENGTH])
    }

    fn remove_side_files(&self, roles: &[&str]) -> io::Result<()> {
        roles.iter().try_for_each(|role| remove_if_there(&self.side(role)))
    }

    fn side(&self, role: &str) -> PathBuf {
        self.path.with_file_name(format!("{SIDE_FILE}{}.{role}", self.mark))
    }
}

pub fn make_temp_dir(path: &Path) -> io::Result<()> {
    as_io(defer(Hook::RemoveTempDir { path: path.into(), new_parents: missing_parents(path) }))?;
    fs::create_dir_all(path)
}

fn remove_temp_dir(path: &Path, new_parents: usize) -> io::Result<()> {
    if exists(path) {
        fs::remove_dir_all(path)?;
    }
    remove_parents(path, new_parents);
    Ok(())
}

/// A part of a file's name that belongs to this call, and that it finds again when it is resumed.
pub fn call_mark() -> String {
    let mut hasher = DefaultHasher::new();
    call_key().hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

fn as_io(result: planhost_sdk::Result<()>) -> io::Result<()> {
    result.map_err(|error| io::Error::other(error.to_string()))
}
