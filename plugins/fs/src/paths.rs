//! From a plan's paths to the files that they mean.

use std::path::{Component, Path, PathBuf};
use std::{env, fs, io};

use planhost_sdk::Error;

const MAX_LINKS: usize = 40;

/// Does `work` on the absolute form of `path`. A failure names `path` as the plan wrote it.
pub fn at<T>(path: &str, work: impl FnOnce(&Path) -> io::Result<T>) -> Result<T, Error> {
    if path.is_empty() || path.contains('\0') {
        return Err(Error::new("invalid-path", "a path cannot be empty or hold a NUL character"));
    }
    env::current_dir()
        .and_then(|start| work(&absolute(&start, Path::new(path))))
        .map_err(|error| Error::io(error, path))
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

/// The file that a write to `path` must replace: a link stays, and its target changes.
pub fn writable_target(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        match path.symlink_metadata() {
            // The sandbox judges the joined path, so a link leads no further for a write than for a read.
            Ok(found) if found.is_symlink() => path = path.with_file_name(fs::read_link(&path)?),
            Ok(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            // The host names the grant for the last access that it refused, so that has to be a write.
            Err(refusal) if refusal.kind() == io::ErrorKind::PermissionDenied => {
                return Err(fs::File::options().write(true).open(&path).err().unwrap_or(refusal));
            }
            _ if ends_in_slash(&path) => return Err(io::ErrorKind::IsADirectory.into()),
            _ => return Ok(path),
        }
    }
    Err(io::Error::other("too many levels of links"))
}

/// How many of the folders above `path` do not exist.
pub fn missing_parents(path: &Path) -> usize {
    path.ancestors().skip(1).take_while(|folder| !exists(folder)).count()
}

pub fn make_parents(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

/// Removes the nearest `count` folders above `path`, but none that holds anything.
pub fn remove_parents(path: &Path, count: usize) {
    for folder in path.ancestors().skip(1).take(count) {
        let _ = fs::remove_dir(folder);
    }
}

pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Looks first, as in a read-only folder even removing nothing is an error.
pub fn remove_if_there(file: &Path) -> io::Result<()> {
    if exists(file) { fs::remove_file(file) } else { Ok(()) }
}
