//! How large what is read may be.

use std::fs::{self, File};
use std::io::{self, Read as _};
use std::path::Path;

use crate::error::{Error, Result, refuse};

/// A kind of content, and the most that is read of it.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub what: &'static str,
    mib: u64,
}

impl Limit {
    /// The host loads no larger one.
    pub const COMPONENT: Self = Self { what: "the component", mib: 128 };
    /// Registries need accept no larger one.
    pub const MANIFEST: Self = Self { what: "the manifest", mib: 4 };
    pub const SIGNATURE: Self = Self { what: "the signature", mib: 1 };
    pub const KEY: Self = Self { what: "the key", mib: 1 };
    pub const ANSWER: Self = Self { what: "the server's answer", mib: 4 };

    pub fn check(self, bytes: u64) -> Result<()> {
        if bytes > self.mib << 20 {
            refuse!("{} is too large: the limit is {} MiB", self.what, self.mib);
        }
        Ok(())
    }

    /// The file's contents, or `None` if there is no such file.
    pub fn read_if_present(self, path: &Path) -> Result<Option<Vec<u8>>> {
        let unreadable = |error| Error::new(format!("cannot read {}: {error}", path.display()));
        let metadata = match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            other => other.map_err(unreadable)?,
        };
        if !metadata.is_file() {
            refuse!("{} is not a file", path.display());
        }
        self.check(metadata.len())?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        let file = File::open(path).map_err(unreadable)?;
        file.take(metadata.len()).read_to_end(&mut bytes).map_err(unreadable)?;
        Ok(Some(bytes))
    }

    pub fn read(self, path: &Path) -> Result<Vec<u8>> {
        let bytes = self.read_if_present(path)?;
        bytes.ok_or_else(|| Error::new(format!("there is no file {}", path.display())))
    }
}
