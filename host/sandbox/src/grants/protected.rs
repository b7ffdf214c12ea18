//! The files that guests may not see, or may not change, whatever is granted.

use std::cell::{OnceCell, RefCell};
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use parking_lot::RwLock;

use super::paths::physical;
use crate::sys::{self, FileId};

/// Shared by all plugins of one sandbox, so that a path which is added later binds them all.
#[derive(Default)]
pub(crate) struct ProtectedFiles {
    hidden: RwLock<Vec<PathBuf>>,
    read_only: RwLock<Vec<ReadOnlyPath>>,
    writable_code: bool,
}

impl ProtectedFiles {
    pub fn new(cache: Option<&Path>, writable_code: bool) -> Self {
        let hidden = RwLock::new(Vec::from_iter(cache.map(PathBuf::from)));
        Self { hidden, read_only: RwLock::default(), writable_code }
    }

    pub fn hide(&self, path: &Path) {
        let mut hidden = self.hidden.write();
        if hidden.iter().all(|known| known != path) {
            hidden.push(path.to_owned());
        }
    }

    pub fn make_read_only(&self, path: &Path) {
        let mut read_only = self.read_only.write();
        if !self.writable_code && read_only.iter().all(|known| known.path != path) {
            read_only.push(ReadOnlyPath::new(path));
        }
    }

    pub fn read_only_paths(&self) -> Vec<PathBuf> {
        self.read_only.read().iter().map(|known| known.path.clone()).collect()
    }

    /// The read-only path that would be changed.
    pub fn harmed_by(&self, change: &PathChange) -> Option<PathBuf> {
        change.harms(&self.read_only.read())
    }

    /// The folders that are hidden at this moment.
    pub fn hidden(&self) -> Hidden {
        let paths = self.hidden.read();
        let mut roots = Vec::new();
        for path in paths.iter() {
            if let Some(folder) = fs::metadata(path).ok().filter(Metadata::is_dir) {
                roots.push((path.clone(), FileId::of(&folder)));
            }
        }
        Hidden { roots, files: OnceCell::new() }
    }
}

fn id_of(path: &Path) -> Option<FileId> {
    fs::metadata(path).ok().as_ref().map(FileId::of)
}

/// Recognises hidden files by their identity, so that no other name reaches them. It opens none of them:
/// closing a file of SQLite's would drop the process's locks on it.
pub(crate) struct Hidden {
    roots: Vec<(PathBuf, FileId)>,
    /// All that lies in the roots.
    files: OnceCell<Vec<FileId>>,
}

impl Hidden {
    /// Whether this real path is hidden, or lies in a hidden folder.
    pub fn covers(&self, path: &Path) -> bool {
        path.ancestors().any(|step| self.is(step))
    }

    /// As [`covers`](Self::covers), for an entry of a folder that is not hidden.
    pub fn is(&self, path: &Path) -> bool {
        let Ok(found) = fs::symlink_metadata(path) else { return false };
        let id = FileId::of(&found);
        self.roots.iter().any(|(_, root)| *root == id)
            || (sys::has_several_names(&found) && self.files().contains(&id))
    }

    fn files(&self) -> &[FileId] {
        self.files.get_or_init(|| {
            let mut files = Vec::new();
            let mut folders: Vec<_> = self.roots.iter().map(|(path, _)| path.clone()).collect();
            while let Some(folder) = folders.pop() {
                for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                    match entry.metadata() {
                        Ok(found) if found.is_dir() => folders.push(entry.path()),
                        Ok(found) => files.push(FileId::of(&found)),
                        Err(_) => {}
                    }
                }
            }
            files
        })
    }
}

/// A file or folder that a later run may execute.
pub(crate) struct ReadOnlyPath {
    pub path: PathBuf,
    real: PathBuf,
    /// Each folder and link that leads to it.
    steps: Vec<PathBuf>,
}

impl ReadOnlyPath {
    pub fn new(path: &Path) -> Self {
        let steps = RefCell::new(Vec::new());
        let real = physical(path, true, |step| {
            steps.borrow_mut().push(step.to_owned());
            false
        });
        let real = real.unwrap_or_else(|| path.to_owned());
        Self { path: path.to_owned(), real, steps: steps.into_inner() }
    }
}

/// What a guest is about to do to a real path.
pub(crate) struct PathChange<'a> {
    path: &'a Path,
    found: Option<Metadata>,
    /// Whether the name is removed or given to something else, which affects all below it too.
    unlinks: bool,
}

impl<'a> PathChange<'a> {
    pub fn new(path: &'a Path, unlinks: bool) -> Self {
        Self { path, found: fs::symlink_metadata(path).ok(), unlinks }
    }

    pub fn harms(&self, paths: &[ReadOnlyPath]) -> Option<PathBuf> {
        let harmed = paths.iter().find(|it| self.changes(it) || self.cuts_off(it))?;
        Some(harmed.path.clone())
    }

    fn changes(&self, read_only: &ReadOnlyPath) -> bool {
        let is_same = |found| id_of(&read_only.path) == Some(FileId::of(found));
        self.path.starts_with(&read_only.real) || self.found.as_ref().is_some_and(is_same)
    }

    fn cuts_off(&self, read_only: &ReadOnlyPath) -> bool {
        // A bind mount, or a file system that ignores case, gives a folder further names.
        let id = self.found.as_ref().filter(|found| !found.is_file()).map(FileId::of);
        let is_same = |step: &Path| {
            id.is_some() && fs::symlink_metadata(step).ok().as_ref().map(FileId::of) == id
        };
        self.unlinks && read_only.steps.iter().any(|step| step == self.path || is_same(step))
    }
}
