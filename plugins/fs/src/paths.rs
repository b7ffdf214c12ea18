//! From a plan's paths to the files that they mean, and from a fault to a failure that names the path.

use std::path::{Component, Path, PathBuf};
use std::{env, fs, io};

use planhost_sdk::{Error, json};

const MAX_LINKS: usize = 40;

/// Why work on a path failed.
pub enum Fault {
    /// Still lacks the path, which is added as the plan wrote it.
    Io(io::Error),
    /// A code and a reason, which lack the path too.
    Refused(&'static str, String),
    Complete(Error),
}

pub type Outcome<T = ()> = Result<T, Fault>;

impl Fault {
    pub fn refused(code: &'static str, reason: impl Into<String>) -> Self {
        Self::Refused(code, reason.into())
    }

    pub fn at(self, path: impl AsRef<Path>) -> Error {
        let path = path.as_ref().to_string_lossy();
        match self {
            Self::Io(error) => Error::io(error, &*path),
            Self::Refused(code, reason) => {
                Error::new(code, format!("{path}: {reason}")).details(json!({ "path": path }))
            }
            Self::Complete(error) => error,
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Complete(error)
    }
}

/// Does `work` on the absolute form of `path`. A failure names `path` as the plan wrote it.
pub fn at<T>(path: &str, work: impl FnOnce(&Path) -> Outcome<T>) -> Result<T, Error> {
    if path.is_empty() || path.contains('\0') {
        return Err(Error::new("invalid-path", "a path cannot be empty or hold a NUL character"));
    }
    let start = env::current_dir().map_err(|error| Error::io(error, path))?;
    work(&absolute(&start, Path::new(path))).map_err(|fault| fault.at(path))
}

/// Resolves `..`, since the sandbox would not let it lead from one granted folder into another.
fn absolute(start: &Path, path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in start.join(path).components() {
        match component {
            // After a link, `..` is the parent of the link's target, which only the host can find.
            Component::ParentDir if !resolved.ends_with("..") && !resolved.is_symlink() => {
                resolved.pop();
            }
            other => resolved.push(other),
        }
    }
    if ends_in_slash(path) {
        resolved.push("");
    }
    resolved
}

fn ends_in_slash(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(b"/")
}

pub fn without_last_slash(path: &Path) -> PathBuf {
    path.components().collect()
}

/// The file that a write to `path` must replace: a link stays, and its target changes.
pub fn writable_target(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        match path.symlink_metadata() {
            // The sandbox judges the joined path, so a link leads no further for a write than for a read.
            Ok(found) if found.is_symlink() => path = path.with_file_name(fs::read_link(&path)?),
            Ok(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Err(refusal) if refusal.kind() == io::ErrorKind::PermissionDenied => {
                return Err(refused_for_writing(&path, refusal));
            }
            _ if ends_in_slash(&path) => return Err(io::ErrorKind::IsADirectory.into()),
            _ => return Ok(path),
        }
    }
    Err(io::Error::other("too many levels of links"))
}

/// The host names the grant for the last access that it refused. This makes that access a write.
pub fn refused_for_writing(path: &Path, refusal: io::Error) -> io::Error {
    fs::File::options().write(true).open(path).err().unwrap_or(refusal)
}
