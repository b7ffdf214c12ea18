//! Directory grants, from what the operator wrote to what a plugin gets. A grant is a path, and no
//! handle: it means whatever directory is there at the time of each access.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use parking_lot::Mutex;
use planhost_plan::call::Failure;
use serde::{Deserialize, Serialize};

use super::paths::{lexical, physical};
use crate::sys;

/// The code of a failure for a granted directory that is away.
const FOLDER_MISSING: &str = "folder-missing";

/// Where relative paths start, and which paths no plugin may change.
#[derive(Clone, Debug)]
pub struct HostPaths {
    /// Absolute. Relative grants, and guests' relative paths, start here.
    pub dir: PathBuf,
    /// Absolute, and may not exist yet. A write grant that covers one, or lies inside one, is refused.
    pub protected: Vec<PathBuf>,
}

/// Splits a directory grant, `DIR` or `HOST::GUEST`, into the host's path and the guest's.
pub fn split_mount(grant: &Path) -> (&Path, Option<&Path>) {
    match sys::split_path_once(grant, "::") {
        Some((host, guest)) => (host, Some(guest)),
        None => (grant, None),
    }
}

/// A granted directory. Users' journals hold its serialised form.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct DirGrant {
    host: PathBuf,
    /// Where the guest sees it, if not where the host does.
    guest: Option<PathBuf>,
    write: bool,
    /// Of the directory that was there. Journals of format 1 lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    identity: Option<u64>,
    /// It comes from a journal, so its path is real already, and its directory may be away.
    #[serde(skip)]
    restored: bool,
}

/// A directory that a plugin asks for and is granted.
pub(crate) struct Mount {
    /// The real path of the granted directory. No access leaves it.
    pub root: PathBuf,
    /// The part of `root` that the plugin asks for.
    pub host: PathBuf,
    /// Where the guest sees `host`.
    pub guest: PathBuf,
    pub writable: bool,
    /// The identity of `root` when it was last written to.
    identity: Mutex<Option<u64>>,
}

impl DirGrant {
    pub(super) fn parse(grant: &Path, write: bool) -> Self {
        let (host, guest) = split_mount(grant);
        Self {
            host: host.to_owned(),
            guest: guest.map(Path::to_owned),
            write,
            identity: None,
            restored: false,
        }
    }

    /// Its folder on the host, and where the guest sees it.
    pub(super) fn paths(&self) -> (PathBuf, PathBuf) {
        (self.host.clone(), self.guest.as_ref().unwrap_or(&self.host).clone())
    }

    /// This validated grant as a journal keeps it, with the directory that is there now.
    pub(super) fn into_stored(self) -> Self {
        Self { identity: sys::folder_identity(&self.host).or(self.identity), ..self }
    }

    pub(super) fn into_restored(self) -> Self {
        Self { restored: true, ..self }
    }

    /// The same grant with absolute paths, or why it cannot be given.
    pub(super) fn validated(&self, host_paths: &HostPaths) -> Result<Self, String> {
        let verb = if self.write { "writing" } else { "reading" };
        let refused = |why: &dyn fmt::Display| {
            format!("cannot allow {verb} `{}`: {why}", self.host.display())
        };
        if self.host.as_os_str().is_empty()
            || self.guest.as_ref().is_some_and(|guest| guest.as_os_str().is_empty())
        {
            return Err(refused(&"a grant is DIR or HOST::GUEST, with no part empty"));
        }
        let mut grant = self.clone();
        if !self.restored {
            let host = host_paths.dir.join(&self.host);
            grant.host = fs::canonicalize(host).map_err(|error| refused(&error))?;
            grant.guest = self.guest.as_ref().map(|guest| lexical(&host_paths.dir.join(guest)));
            grant.identity = sys::folder_identity(&grant.host);
            if grant.identity.is_none() {
                return Err(refused(&"it is not a directory"));
            }
        }
        if let Some(path) =
            host_paths.protected.iter().find(|path| self.write && overlaps(&grant.host, path))
        {
            let why = format_args!(
                "it overlaps {}, which no plugin may change; grant another folder",
                path.display()
            );
            return Err(refused(&why));
        }
        Ok(grant)
    }

    /// What this validated grant gives a plugin that asks for `target`, or for everything.
    pub(super) fn mount(&self, target: Option<&Path>, write: bool) -> Option<Mount> {
        let (mut host, mut guest) =
            (self.host.clone(), self.guest.as_ref().unwrap_or(&self.host).clone());
        let target = target.map(|target| match self.guest {
            Some(_) => lexical(target),
            None => real(target, true),
        });
        if let Some(target) = target.filter(|target| !guest.starts_with(target)) {
            let below = target.strip_prefix(&guest).ok()?;
            host.push(below);
            guest = target;
        }
        let writable = self.write && write;
        let identity = Mutex::new(self.identity);
        Some(Mount { root: self.host.clone(), host, guest, writable, identity })
    }
}

fn real(path: &Path, follow: bool) -> PathBuf {
    physical(path, follow, |_| false).unwrap_or_else(|| lexical(path))
}

/// Whether a writer in `dir` could change `protected`, or a link on the way to it.
fn overlaps(dir: &Path, protected: &Path) -> bool {
    let target = real(protected, true);
    let holds_link = |step: &Path| step.is_symlink() && real(step, false).starts_with(dir);
    target.starts_with(dir) || dir.starts_with(&target) || protected.ancestors().any(holds_link)
}

impl Mount {
    pub fn is_moved(&self) -> bool {
        self.host != self.guest
    }

    /// Whether the granted directory is gone, or its path now leads through a link.
    pub fn is_gone(&self) -> bool {
        sys::open_real_folder(&self.root).is_err()
    }

    /// Fails if what was written to it is out of reach: it is gone, or an empty directory stands in its
    /// place, as after an unmount. Another directory with content may be a restored copy, and is accepted.
    pub fn check_in_place(&self) -> Result<(), Failure> {
        let (then, now) = (*self.identity.lock(), sys::folder_identity(&self.root));
        let is_replaced = self.writable && then.is_some() && then != now;
        let is_empty =
            || fs::read_dir(&self.root).is_ok_and(|mut entries| entries.next().is_none());
        if self.is_gone() || (is_replaced && is_empty()) {
            let message = format!(
                "the granted folder {} is gone, or an empty one is in its place; put it back first",
                self.root.display()
            );
            return Err(Failure::host(FOLDER_MISSING, message));
        }
        Ok(())
    }

    /// Takes the directory that is there now for the granted one.
    pub fn note_use(&self) {
        if let Some(identity) = sys::folder_identity(&self.root) {
            *self.identity.lock() = Some(identity);
        }
    }
}

impl fmt::Display for Mount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.host.display())?;
        if self.is_moved() {
            write!(f, "::{}", self.guest.display())?;
        }
        Ok(())
    }
}
