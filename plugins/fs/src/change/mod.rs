//! Changes to files that can be taken back, whenever the process dies.
//!
//! A change keeps its state in side files, in the nearest folder above its path that existed before it.
//!
//! 1. A hook is deferred before anything is touched.
//! 2. The note says what the change will leave. It is on the disk before the backup and before the
//!    change, and is removed after the backup. With no note, or an empty one, nothing has changed.
//! 3. The backup goes only once the run has succeeded, or once the undo has.
//! 4. An undo acts only on what the note describes. Otherwise it changes nothing, and fails.
//! 5. A hook may be cut off after any step and run again.

mod fingerprint;
mod hook;
mod undo;

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use planhost_sdk::{call_key, defer, defer_on_failure, dismiss, serde_json};
use xxhash_rust::xxh3::xxh3_64;

pub use self::fingerprint::Fingerprint;
pub use self::hook::{Hook, TempDir};
pub use self::undo::unfinished_change;
use crate::disk::{self, Output, SIDE_FILE};
use crate::paths::Outcome;

/// The side files of one change.
#[derive(Clone, Copy)]
pub enum Side {
    /// A [`Note`], as JSON.
    Note,
    /// Content that is not at the path yet, or no longer.
    New,
    /// The backup: what was at the path.
    Old,
    /// A copy on its way to another name.
    Partial,
    /// What an append added, once all of it is in the file.
    Added,
}

#[planhost_sdk::data]
struct Note {
    /// The change's path, from the note's folder.
    path: PathBuf,
    edit: Edit,
}

/// What a change does at its path. `replaced` says whether a file was there.
#[planhost_sdk::data]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    Placed { left: Fingerprint, replaced: bool },
    Moved { from: PathBuf, left: Fingerprint, replaced: bool },
    Appended { before: Option<(u64, SystemTime)> },
    Removed,
    MadeFolder,
}

/// One change to one path. It is the token of its hooks.
#[planhost_sdk::data]
#[derive(Clone)]
pub struct Change {
    pub path: PathBuf,
    /// Holds the side files. The folders between it and `path` are made by this change.
    folder: PathBuf,
    /// Part of each side file's name.
    mark: String,
    /// Whether a failure of the run takes it back, and not only a failure of the call.
    pub undoable: bool,
    /// A folder and its identity. While it stands, a note that is not there was removed, not carried off.
    landmark: Option<(PathBuf, u64)>,
}

/// A change whose hooks are deferred.
pub struct OpenChange {
    change: Change,
    /// Kept open, since it has the original's permissions, which may not allow writing.
    note: Option<Output>,
}

impl Change {
    /// `part` tells the changes of one call apart.
    pub fn new(path: &Path, part: &str, undoable: bool) -> Self {
        let folder = disk::existing_parent(path).to_owned();
        // The run itself may remove a folder in which it had only made new files.
        let needs_backup = matches!(disk::exists(path), Ok(true));
        let landmark = if needs_backup { folder.clone() } else { disk::granted_folder(path) };
        let identity = if undoable { disk::folder_identity(&landmark) } else { None };
        let landmark = identity.map(|identity| (landmark, identity));
        Self { path: path.to_owned(), folder, mark: call_mark(part), undoable, landmark }
    }

    /// Runs `work`, which is undone if this call fails and, if `undoable`, also if the run does. The note
    /// gets the permissions of `original`.
    pub fn make(self, original: &Path, work: impl FnOnce(&mut OpenChange) -> Outcome) -> Outcome {
        // An earlier attempt at this call has the same side files, and its undo may have failed.
        if disk::exists(&self.side(Side::Note))? {
            self.undo()?;
        }
        let undo = Hook::Undo(self.clone());
        let mut open = OpenChange { change: self, note: None };
        if open.undoable {
            defer(Hook::DropBackup(open.change.clone()))?;
            // With the note there first, an undo can tell a change that never began from a missing folder.
            let note = disk::create_like(original, &open.side(Side::Note));
            defer_on_failure(&undo)?;
            open.note = Some(note?);
            work(&mut open)
        } else {
            defer_on_failure(&undo)?;
            disk::remove_if_there(&open.side(Side::New))?;
            work(&mut open)?;
            Ok(dismiss(&undo)?)
        }
    }

    pub fn side(&self, side: Side) -> PathBuf {
        let ending = match side {
            Side::Note => "note",
            Side::New => "new",
            Side::Old => "old",
            Side::Partial => "partial",
            Side::Added => "added",
        };
        self.folder.join(format!("{SIDE_FILE}{}.{ending}", self.mark))
    }

    /// Removes the side files. While the note is there, `New` shows that the change is not in place.
    pub fn remove_side_files(&self) -> io::Result<()> {
        for side in [Side::Old, Side::Partial, Side::Note, Side::New, Side::Added] {
            disk::remove_if_there(&self.side(side))?;
        }
        Ok(())
    }
}

impl OpenChange {
    /// Writes the note. Only that of an undoable change has to outlast a power loss.
    pub fn write_note(&mut self, edit: Edit) -> io::Result<()> {
        let file = match self.note.take() {
            Some(file) => file,
            None => disk::create_like(&self.path, &self.side(Side::Note))?,
        };
        let path = self.path.strip_prefix(&self.folder).unwrap_or(&self.path).to_owned();
        let note = Note { path, edit };
        file.write(&serde_json::to_vec(&note)?)?;
        // If the note keeps this time, so has the file: see `read_note`.
        if let Edit::Placed { left, .. } | Edit::Moved { left, .. } = note.edit
            && let Some(modified) = left.modified
        {
            file.set_modified(modified)?;
        }
        if self.undoable {
            file.sync()?;
            disk::sync_folder(&self.folder)?;
        }
        Ok(())
    }

    /// Copies the file at the path to the backup. Unlike a rename, this never leaves the path empty.
    pub fn back_up(&self) -> io::Result<()> {
        disk::copy_file(&self.path, &self.side(Side::Partial), true)?;
        disk::rename(&self.side(Side::Partial), &self.side(Side::Old))
    }
}

impl std::ops::Deref for OpenChange {
    type Target = Change;

    fn deref(&self) -> &Change {
        &self.change
    }
}

/// `None` if it is missing or cut off, which means that the change never began.
fn read_note(file: &Path) -> io::Result<Option<Note>> {
    let Some(metadata) = disk::metadata(file)? else { return Ok(None) };
    let mut note: Note = match serde_json::from_slice(&fs::read(file)?) {
        Err(error) if error.is_eof() => return Ok(None),
        other => other?,
    };
    // In a folder that was copied without its times, only the content can be compared.
    if let Edit::Placed { left, .. } | Edit::Moved { left, .. } = &mut note.edit
        && left.modified != metadata.modified().ok()
    {
        left.modified = None;
    }
    Ok(Some(note))
}

/// A part of a file's name that belongs to this call, and that it finds again when it is resumed.
pub fn call_mark(part: &str) -> String {
    format!("{:016x}", xxh3_64(format!("{} {part}", call_key()).as_bytes()))
}
