//! The plugin's cleanup hooks.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use planhost_sdk::setting;

use super::undo::{require_folder, unfinished_change};
use super::{Change, Side, read_note};
use crate::disk;
use crate::paths::{Fault, Outcome};

#[planhost_sdk::data]
#[serde(rename_all = "snake_case")]
pub enum Hook {
    Undo(Change),
    DropBackup(Change),
    RemoveTempDir(TempDir),
}

impl Hook {
    pub fn run(&self) -> planhost_sdk::Result<()> {
        match self {
            Self::Undo(change) => change.undo().map_err(|fault| fault.at(&change.path)),
            Self::DropBackup(change) => drop_backup(change).map_err(|fault| fault.at(&change.path)),
            Self::RemoveTempDir(dir) => dir.remove().map_err(|fault| fault.at(&dir.path)),
        }
    }
}

/// After a failure the side files are the undo's to remove, unless the change never began.
fn drop_backup(change: &Change) -> Outcome {
    let succeeded = setting("planhost.run-succeeded").is_some();
    let note = change.side(Side::Note);
    if succeeded || (disk::exists(&note)? && read_note(&note)?.is_none()) {
        change.remove_side_files()?;
    }
    Ok(())
}

/// A folder that is removed, with all in it, when the run ends.
#[planhost_sdk::data]
pub struct TempDir {
    path: PathBuf,
    /// The folders between this one and `path` were made for it.
    existing_parent: PathBuf,
    /// As in [`Change`].
    landmark: Option<(PathBuf, u64)>,
}

impl TempDir {
    pub fn new(path: &Path) -> Self {
        let granted = disk::granted_folder(path);
        Self {
            path: path.to_owned(),
            existing_parent: disk::existing_parent(path).to_owned(),
            landmark: disk::folder_identity(&granted).map(|identity| (granted, identity)),
        }
    }

    fn remove(&self) -> Outcome {
        match disk::metadata(&self.path)? {
            None => require_folder(self.landmark.as_ref())?,
            Some(found) if !found.is_dir() => {
                return Err(io::Error::from(ErrorKind::NotADirectory).into());
            }
            Some(_) => {
                // It may hold the only copy of a file that was moved there.
                if let Some(note) = unfinished_change(&self.path)? {
                    let reason = format!("it is kept while the undo of {} waits", note.display());
                    return Err(Fault::refused("undo-conflict", reason));
                }
                fs::remove_dir_all(&self.path)?;
            }
        }
        for folder in self.path.ancestors().skip(1).take_while(|it| *it != self.existing_parent) {
            // One that holds anything stays.
            _ = fs::remove_dir(folder);
        }
        Ok(())
    }
}
