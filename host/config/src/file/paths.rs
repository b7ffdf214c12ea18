//! The paths that a config file names, and reading those files.

use std::fs::File;
use std::io::{self, Read as _};
use std::path::{Path, PathBuf};

use planhost::{Source, split_mount};

/// A path of the config file: absolute, under `~/`, or relative to `dir`.
pub fn resolve(dir: &Path, path: &Path) -> Result<PathBuf, String> {
    if path.as_os_str().is_empty() {
        return Err("a path is empty; write \".\" for the config file's directory".into());
    }
    let whole = match path.strip_prefix("~") {
        Ok(rest) => {
            std::env::home_dir().ok_or("`~` has no meaning without a home directory")?.join(rest)
        }
        Err(_) => dir.join(path),
    };
    Ok(whole.components().collect())
}

/// `HOST` or `HOST::GUEST`, with only the host's side made absolute.
pub fn resolve_mount(dir: &Path, mount: &Path) -> Result<PathBuf, String> {
    let (host, guest) = split_mount(mount);
    let host = resolve(dir, host)?;
    if split_mount(&host).1.is_some() {
        let host = host.display();
        return Err(format!(
            "{host} cannot be granted: the `::` in its path would read as HOST::GUEST"
        ));
    }
    let mut resolved = host.into_os_string();
    if let Some(guest) = guest {
        resolved.push("::");
        resolved.push(guest);
    }
    Ok(resolved.into())
}

/// A file of at most the size of a plan.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(Source::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > Source::MAX_BYTES {
        let cause = format!("the file is larger than {} MiB", Source::MAX_BYTES >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    Ok(bytes)
}
