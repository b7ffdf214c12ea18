//! Directory grants, from what the operator wrote to an open directory.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use serde::{Deserialize, Serialize};
use wasmtime_wasi::filesystem::Dir;
use wasmtime_wasi::{FsPerms, OpenMode};

use super::paths::{lexical, physical};
use crate::sys;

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
}

/// A directory that a plugin asks for and is granted.
#[derive(Clone)]
pub(crate) struct Mount {
    /// The granted directory, open for as long as the grant lives. No access leaves it.
    pub dir: Dir,
    /// The real path of `dir`.
    pub root: PathBuf,
    /// The part of `root` that the plugin asks for.
    pub host: PathBuf,
    /// Where the guest sees `host`.
    pub guest: PathBuf,
    pub writable: bool,
}

impl DirGrant {
    pub(super) fn parse(grant: &Path, write: bool) -> Self {
        let (host, guest) = split_mount(grant);
        Self { host: host.to_owned(), guest: guest.map(Path::to_owned), write }
    }

    /// Whether this validated grant's directory is still there, and has not become a link.
    pub(super) fn is_in_place(&self) -> bool {
        self.host.is_dir() && fs::canonicalize(&self.host).is_ok_and(|real| real == self.host)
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
        let host =
            fs::canonicalize(host_paths.dir.join(&self.host)).map_err(|error| refused(&error))?;
        if !host.is_dir() {
            return Err(refused(&"it is not a directory"));
        }
        if let Some(path) =
            host_paths.protected.iter().find(|path| self.write && overlaps(&host, path))
        {
            let why = format_args!(
                "it overlaps {}, which no plugin may change; grant another folder",
                path.display()
            );
            return Err(refused(&why));
        }
        Ok(Self {
            host,
            guest: self.guest.as_ref().map(|guest| lexical(&host_paths.dir.join(guest))),
            write: self.write,
        })
    }

    /// What this validated grant gives a plugin that asks for `target`, or for everything.
    pub(super) fn mount(
        &self,
        target: Option<&Path>,
        write: bool,
    ) -> Result<Option<Mount>, String> {
        let (mut host, mut guest) =
            (self.host.clone(), self.guest.as_ref().unwrap_or(&self.host).clone());
        let target = target.map(|target| match self.guest {
            Some(_) => lexical(target),
            None => real(target, true),
        });
        if let Some(target) = target.filter(|target| !guest.starts_with(target)) {
            let Ok(below) = target.strip_prefix(&guest) else { return Ok(None) };
            host.push(below);
            guest = target;
        }
        let writable = self.write && write;
        let perms = if writable { FsPerms::ReadWrite } else { FsPerms::ReadOnly };
        let dir = fs::File::open(&self.host)
            .map_err(|error| format!("cannot open {}: {error}", self.host.display()))?;
        // Blocking, since `files` uses it only off the async threads.
        let dir = Dir::new(dir, perms, OpenMode::READ, true);
        Ok(Some(Mount { dir, root: self.host.clone(), host, guest, writable }))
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
