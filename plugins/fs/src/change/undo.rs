//! Takes a change back, if nobody has touched what it left.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use planhost_sdk::{Error, json};

use super::fingerprint::{common_length, same_content};
use super::{Change, Edit, Fingerprint, Side, read_note};
use crate::disk;
use crate::paths::{Fault, Outcome};

impl Change {
    pub fn undo(&self) -> Outcome {
        let note = self.side(Side::Note);
        if !disk::exists(&note)? {
            require_folder(self.landmark.as_ref())?;
            if self.has(Side::Old)? {
                return Err(self.conflict(None));
            }
        }
        match read_note(&note)?.map(|note| note.edit) {
            Some(Edit::Placed { left, replaced }) => self.undo_placing(&left, replaced)?,
            Some(Edit::Moved { from, left, replaced }) => self.undo_move(&from, &left, replaced)?,
            Some(Edit::Appended { before }) => self.undo_append(before)?,
            Some(Edit::Removed) => self.restore_to_empty_path()?,
            Some(Edit::MadeFolder) => self.remove_new_folders(&self.path)?,
            None if self.undoable => {}
            None => self.remove_new_folders(disk::parent(&self.path))?,
        }
        Ok(self.remove_side_files()?)
    }

    fn has(&self, side: Side) -> io::Result<bool> {
        disk::exists(&self.side(side))
    }

    fn undo_placing(&self, left: &Fingerprint, replaced: bool) -> Outcome {
        let in_place = !self.has(Side::New)?;
        if in_place && replaced && self.has(Side::Old)? {
            if left.matches(&self.path)? {
                disk::rename(&self.side(Side::Old), &self.path)?;
            } else if !same_content(&self.path, &self.side(Side::Old))? {
                return Err(self.conflict(None));
            }
        } else if in_place && !replaced && disk::exists(&self.path)? {
            if !left.matches(&self.path)? {
                return Err(self.conflict(None));
            }
            // A folder cannot be removed in one step, but it can be renamed in one.
            disk::rename(&self.path, &self.side(Side::New))?;
        }
        self.remove_new_folders(disk::parent(&self.path))
    }

    fn undo_move(&self, from: &Path, left: &Fingerprint, replaced: bool) -> Outcome {
        if disk::exists(from)? {
            // It was never moved, or is back already, unless somebody has put something else there.
            if disk::exists(&self.path)? && !left.matches(from)? {
                let backed_up = self.has(Side::Old)?;
                let never_moved = replaced
                    && (!backed_up || same_content(&self.path, &self.side(Side::Old))?)
                    && !left.matches(&self.path)?;
                if !never_moved {
                    return Err(self.conflict(Some(from)));
                }
            }
        } else if left.matches(&self.path)? && disk::parent(from).is_dir() {
            disk::rename(&self.path, from)?;
        } else {
            return Err(self.conflict(Some(from)));
        }
        self.restore_to_empty_path()?;
        self.remove_new_folders(disk::parent(&self.path))
    }

    /// Puts the backup, if there is one, at the path, where nothing else may be by now.
    fn restore_to_empty_path(&self) -> Outcome {
        let backup = self.side(Side::Old);
        if !disk::exists(&backup)? || same_content(&self.path, &backup)? {
            return Ok(());
        }
        if disk::exists(&self.path)? {
            return Err(self.conflict(None));
        }
        Ok(disk::rename(&backup, &self.path)?)
    }

    /// Cuts the file in place, so that a program that has it open goes on writing to it.
    fn undo_append(&self, before: Option<(u64, SystemTime)>) -> Outcome {
        let backed_up = self.has(Side::Old)?;
        let needs_backup = self.undoable && before.is_some();
        if needs_backup && !backed_up {
            return Ok(());
        }
        match disk::metadata(&self.path)? {
            Some(found) if found.is_file() => self.cut_off_addition(before, backed_up)?,
            _ if backed_up => return Err(self.conflict(None)),
            _ => {}
        }
        self.remove_new_folders(disk::parent(&self.path))
    }

    fn cut_off_addition(&self, before: Option<(u64, SystemTime)>, backed_up: bool) -> Outcome {
        let start = before.map_or(0, |(length, _)| length);
        let finished = self.has(Side::Added)?;
        let addition = File::open(self.side(if finished { Side::Added } else { Side::New }))?;
        let mut file = File::open(&self.path)?;
        if backed_up && common_length(&file, File::open(self.side(Side::Old))?)? != start {
            return Err(self.conflict(None));
        }
        file.seek(SeekFrom::Start(start))?;
        let own = common_length(&file, &addition)?;
        let length = self.path.metadata()?.len();
        if own == 0 && !finished && length != start {
            // The append never began, and the rest is somebody else's.
            return Ok(());
        }
        let edited = finished && own != 0 && own != addition.metadata()?.len();
        if edited || length != start + own {
            return Err(self.conflict(None));
        }
        match before {
            Some((_, modified)) => {
                if own > 0 {
                    let file = File::options().write(true).open(&self.path)?;
                    file.set_len(start)?;
                    file.sync_all()?;
                }
                // Only its owner may set a file's time, and anybody who may write to it may append.
                _ = File::options()
                    .write(true)
                    .open(&self.path)
                    .map(|it| it.set_modified(modified));
            }
            None => {
                fs::remove_file(&self.path)?;
                disk::sync_folder(disk::parent(&self.path))?;
            }
        }
        Ok(())
    }

    /// Removes the folders that the change made, from `innermost` up.
    fn remove_new_folders(&self, innermost: &Path) -> Outcome {
        for folder in innermost.ancestors().take_while(|folder| *folder != self.folder) {
            if !disk::metadata(folder)?.is_some_and(|found| found.is_dir()) {
                continue;
            }
            if fs::read_dir(folder)?.next().is_some() {
                if !self.undoable || self.is_also_made_by_another(folder)? {
                    break;
                }
                let note = self.side(Side::Note);
                let message = format!(
                    "the run made the folder {}, which now holds something else and is kept. \
                     Empty it, or to leave it so, delete {}; then run `planhost recover`",
                    folder.display(),
                    note.display()
                );
                let details = json!({"path": folder, "note": note});
                return Err(Error::new("undo-conflict", message).details(details).into());
            }
            fs::remove_dir(folder)?;
            disk::sync_folder(disk::parent(folder))?;
        }
        Ok(())
    }

    /// Whether another change that waits for its undo made `folder` too, and so will remove it. Calls that
    /// overlap each find a new folder missing.
    fn is_also_made_by_another(&self, folder: &Path) -> io::Result<bool> {
        for other in disk::entries(&self.folder)? {
            if is_note(&other)
                && other != self.side(Side::Note)
                && read_note(&other)?
                    .is_some_and(|note| self.folder.join(note.path).starts_with(folder))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Names both versions, and says how to settle it. `origin` is where a move took the path's content from.
    fn conflict(&self, origin: Option<&Path>) -> Fault {
        let (path, note) = (self.path.display(), self.side(Side::Note));
        let backup = Some(self.side(Side::Old)).filter(|old| matches!(disk::exists(old), Ok(true)));
        let mut message = match origin {
            Some(origin) => format!(
                "{path} was moved there from {}, and one of them has changed since, so it is not moved back",
                origin.display()
            ),
            None => format!(
                "{path} was changed or removed after the run left it, so the undo leaves it alone"
            ),
        };
        if let Some(backup) = &backup {
            message += &format!(". What was there before the run is in {}", backup.display());
        }
        message += &match (origin, &backup) {
            (None, Some(_)) => ". To keep things as they are now, delete that backup; to give up the later changes, move it back".to_owned(),
            (Some(_), Some(_)) => format!(". Move or delete that, and delete {}", note.display()),
            (_, None) => format!(". To leave it so, delete {}", note.display()),
        };
        message += "; then run `planhost recover`";
        let details = json!({"path": self.path, "backup": backup, "note": note});
        Error::new("undo-conflict", message).details(details).into()
    }
}

/// Fails unless the folder is still the one that it was.
pub(super) fn require_folder(landmark: Option<&(PathBuf, u64)>) -> Outcome {
    match landmark {
        Some((folder, identity)) if disk::folder_identity(folder) != Some(*identity) => {
            let reason = format!(
                "the folder {} is gone or has been replaced. Put it back and run `planhost recover`, \
                 or give up with `planhost recover RUN --abandon`",
                folder.display()
            );
            Err(Fault::refused("folder-missing", reason))
        }
        _ => Ok(()),
    }
}

/// The note of a change inside `folder` that can still be undone.
pub fn unfinished_change(folder: &Path) -> io::Result<Option<PathBuf>> {
    let mut paths = disk::tree(folder)?.into_iter().map(|(path, _)| path);
    Ok(paths.find(|path| is_note(path)))
}

fn is_note(path: &Path) -> bool {
    disk::is_side_file(path) && path.extension().is_some_and(|ending| ending == "note")
}
