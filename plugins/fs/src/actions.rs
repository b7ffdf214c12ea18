//! The actions that write, each as the steps of a [`Change`].

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use planhost_sdk::defer;

use crate::change::{
    Change, Edit, Fingerprint, Hook, OpenChange, Side, TempDir, call_mark, unfinished_change,
};
use crate::disk::{self, Output};
use crate::paths::{Fault, Outcome, refused_for_writing, without_last_slash, writable_target};

pub fn write(path: &Path, content: &[u8], undoable: bool) -> Outcome {
    let path = writable_target(path)?;
    Change::new(&path, "write", undoable).make(&path, |change| {
        let file = disk::create_like(&path, &change.side(Side::New))?;
        file.write(content)?;
        file.sync()?;
        put_in_place(change)
    })
}

/// Renames the new content to the path.
fn put_in_place(change: &mut OpenChange) -> Outcome {
    let new = change.side(Side::New);
    if change.undoable {
        let replaced = disk::exists(&change.path)?;
        change.write_note(Edit::Placed { left: Fingerprint::of(&new)?, replaced })?;
        if replaced {
            change.back_up()?;
        }
    }
    disk::make_folders(disk::parent(&change.path))?;
    Ok(disk::rename(&new, &change.path)?)
}

/// In place, so that it costs no more on a long file, and other writers' additions are kept.
pub fn append(path: &Path, content: &[u8], undoable: bool) -> Outcome {
    let path = writable_target(path)?;
    Change::new(&path, "append", undoable).make(&path, |change| {
        // An undo compares the file's end with this copy.
        let addition = disk::create_like(&path, &change.side(Side::New))?;
        addition.write(content)?;
        if undoable {
            addition.sync()?;
        }
        let before = match disk::metadata(&path)? {
            Some(file) => Some((file.len(), file.modified()?)),
            None => None,
        };
        change.write_note(Edit::Appended { before })?;
        if undoable && before.is_some() {
            change.back_up()?;
        }

        disk::make_folders(disk::parent(&path))?;
        let file = Output::append(&path)?;
        file.write(content)?;
        file.sync()?;
        if before.is_none() {
            disk::sync_folder(disk::parent(&path))?;
        }
        if undoable {
            fs::rename(change.side(Side::New), change.side(Side::Added))?;
        } else {
            change.remove_side_files()?;
        }
        Ok(())
    })
}

/// What is to be copied or moved.
pub struct Source {
    path: PathBuf,
    is_folder: bool,
}

pub fn source_to_copy(path: &Path) -> Outcome<Source> {
    Ok(Source { is_folder: path.metadata()?.is_dir(), path: without_last_slash(path) })
}

pub fn source_to_move(path: &Path) -> Outcome<Source> {
    let (path, found) = entry_to_change(path)?;
    if found.is_dir() {
        refuse_if_in_use(&path)?;
    }
    Ok(Source { path, is_folder: found.is_dir() })
}

/// An undo inside the folder would not find its backup once the folder is gone.
fn refuse_if_in_use(folder: &Path) -> Outcome {
    let Some(note) = unfinished_change(folder)? else { return Ok(()) };
    let reason = format!("a change inside it can still be undone, and needs {}", note.display());
    Err(Fault::refused("in-use", reason))
}

/// What is at the path itself, be it a link. It has to exist.
fn entry_to_change(path: &Path) -> Outcome<(PathBuf, Metadata)> {
    let entry = without_last_slash(path);
    let found = entry.symlink_metadata().map_err(|error| refusal_as_write(&entry, error))?;
    if entry.file_name().is_none() {
        return Err(Fault::refused("invalid-path", "the path has to end in a name"));
    }
    if entry.as_os_str() != path.as_os_str() && !found.is_dir() {
        return Err(io::Error::from(ErrorKind::NotADirectory).into());
    }
    Ok((entry, found))
}

/// What a note about `entry` takes its permissions from. A link's target may lie outside the grants.
fn original_of(entry: &Path) -> &Path {
    if entry.is_symlink() { disk::parent(entry) } else { entry }
}

fn refusal_as_write(path: &Path, error: io::Error) -> io::Error {
    if error.kind() == ErrorKind::PermissionDenied {
        refused_for_writing(path, error)
    } else {
        error
    }
}

/// The path that `source` is to get, if it may.
fn destination(source: &Source, to: &Path, overwrite: bool) -> Outcome<PathBuf> {
    let to = if source.is_folder { without_last_slash(to) } else { to.to_owned() };
    if to.starts_with(&source.path) {
        return Err(Fault::refused("invalid-path", "it is the same as `from`, or lies inside it"));
    }
    let to = match writable_target(&to) {
        Err(error) if error.kind() == ErrorKind::IsADirectory => {
            let reason = "it is a folder; `to` is the whole new path, with the name at its end";
            return Err(Fault::refused("is-a-directory", reason));
        }
        other => other?,
    };
    match disk::exists(&to)? {
        true if source.is_folder => Err(Fault::refused("already-exists", "a file is there")),
        true if !overwrite => {
            Err(Fault::refused("already-exists", "a file is there; set `overwrite` to replace it"))
        }
        _ => Ok(to),
    }
}

pub fn copy(source: &Source, to: &Path, overwrite: bool, undoable: bool) -> Outcome {
    copy_to(source, &destination(source, to, overwrite)?, undoable, false)
}

fn copy_to(source: &Source, to: &Path, undoable: bool, keep_times: bool) -> Outcome {
    let original = if disk::exists(to)? { to } else { &source.path };
    Change::new(to, "copy", undoable).make(original, |change| {
        if source.is_folder {
            copy_folder(&source.path, change, keep_times)?;
        } else {
            disk::copy_file(&source.path, &change.side(Side::New), keep_times)?;
        }
        put_in_place(change)
    })
}

/// Each entry is made under a side file's name, which gives it the permissions of its original.
fn copy_folder(source: &Path, change: &Change, keep_times: bool) -> Outcome {
    let (copy, partial) = (change.side(Side::New), change.side(Side::Partial));
    let entries = disk::tree(source)?;
    disk::create_folder_like(source, &copy)?;
    for (path, found) in entries {
        if disk::is_side_file(&path) {
            continue;
        } else if found.is_dir() {
            disk::create_folder_like(&path, &partial)?;
        } else if found.is_file() {
            disk::copy_file(&path, &partial, keep_times)?;
        } else {
            let reason = "only files and folders can be copied, and this is a link or a device";
            return Err(Fault::refused("not-a-file", reason).at(path).into());
        }
        let target = copy.join(path.strip_prefix(source).unwrap_or(&path));
        fs::rename(&partial, &target)?;
        disk::sync_folder(disk::parent(&target))?;
    }
    Ok(())
}

pub fn move_to(source: &Source, to: &Path, overwrite: bool, undoable: bool) -> Outcome {
    let (from, to) = (&source.path, &destination(source, to, overwrite)?);
    let change = Change::new(to, "move", undoable);
    let renamed = change.clone().make(original_of(from), |change| {
        if undoable {
            let (left, replaced) = (Fingerprint::of(from)?, disk::exists(to)?);
            change.write_note(Edit::Moved { from: from.clone(), left, replaced })?;
            if replaced {
                change.back_up()?;
            }
        }
        disk::make_folders(disk::parent(to))?;
        Ok(disk::rename(from, to)?)
    });
    match renamed {
        Err(Fault::Io(error)) if error.kind() == ErrorKind::CrossesDevices => {
            change.undo()?;
            if from.is_symlink() {
                return Err(Fault::refused("not-a-file", "a link cannot move to another disk"));
            }
            copy_to(source, to, undoable, true)?;
            remove(from, true, undoable)
        }
        other => other,
    }
}

pub fn remove(path: &Path, recursive: bool, undoable: bool) -> Outcome {
    let (path, found) = entry_to_change(path)?;
    if found.is_dir()
        && !recursive
        && !disk::entries(&path)?.iter().all(|it| disk::is_side_file(it))
    {
        let reason = "the folder is not empty; set `recursive` to remove all in it";
        return Err(Fault::refused("not-empty", reason));
    }
    if !undoable && !found.is_dir() {
        fs::remove_file(&path)?;
        return Ok(disk::sync_folder(disk::parent(&path))?);
    }
    if !undoable {
        refuse_if_in_use(&path)?;
    }
    // A rename takes a folder away whole or not at all.
    Change::new(&path, "remove", undoable).make(original_of(&path), |change| {
        if undoable {
            change.write_note(Edit::Removed)?;
            disk::rename(&path, &change.side(Side::Old))?;
        } else {
            disk::rename(&path, &change.side(Side::New))?;
            change.remove_side_files()?;
        }
        Ok(())
    })
}

pub fn make_dir(path: &Path, undoable: bool) -> Outcome {
    let path = without_last_slash(path);
    if path.is_dir() {
        return Ok(());
    }
    if disk::exists(&path).map_err(|error| refusal_as_write(&path, error))? {
        return Err(Fault::refused("already-exists", "a file is there"));
    }
    if !undoable {
        return Ok(disk::make_folders(&path)?);
    }
    Change::new(&path, "make_dir", true).make(&path, |change| {
        change.write_note(Edit::MadeFolder)?;
        Ok(disk::make_folders(&path)?)
    })
}

/// Gives the new folder's name.
pub fn make_temp_dir(parent: &Path) -> Outcome<String> {
    let name = format!("tmp-{}", call_mark("temp_dir"));
    let path = parent.join(&name);
    disk::exists(&path).map_err(|error| refusal_as_write(&path, error))?;
    defer(Hook::RemoveTempDir(TempDir::new(&path)))?;
    disk::make_folders(&path)?;
    Ok(name)
}
