//! Manifests, digests and compiled code on disk.
//!
//! The cache never fails its caller: what is missing, damaged or not the user's own is a miss, and what
//! cannot be written is forgotten. Entries appear by rename, so processes can share it.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use etcetera::BaseStrategy;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest as _, Sha256};

use crate::sys::{self, FileStamp};

/// Beyond this, the oldest entries make room.
const CAPACITY: u64 = 2 << 30;

/// How long to wait for another process that compiles the same component.
const MAX_LOCK_WAIT: Duration = Duration::from_secs(60);

/// A SHA-256 digest.
pub(crate) type Digest = [u8; 32];

pub(crate) fn digest_of(bytes: &[u8]) -> Digest {
    Sha256::digest(bytes).into()
}

pub(crate) struct Cache {
    root: Option<PathBuf>,
    entries: OnceLock<Option<PathBuf>>,
}

impl Cache {
    pub fn new(root: Option<PathBuf>) -> Self {
        let root = root
            .or_else(|| {
                std::env::var_os("PLANHOST_CACHE_DIR")
                    .filter(|dir| !dir.is_empty())
                    .map(PathBuf::from)
            })
            .or_else(|| Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("planhost")));
        Self {
            root: root.and_then(|root| std::path::absolute(root).ok()),
            entries: OnceLock::new(),
        }
    }

    pub fn root(&self) -> Option<&Path> {
        self.root.as_deref()
    }

    /// The entries' folder, unless somebody else could put native code there.
    fn dir(&self) -> Option<&Path> {
        let open = || {
            let dir = self.root.as_ref()?.join("plugins");
            sys::create_private_dir(&dir).ok()?;
            let private = sys::only_user_can_write(&fs::metadata(&dir).ok()?);
            if !private {
                tracing::warn!(
                    "not using the cache in {}: other users can write to it",
                    dir.display()
                );
            }
            private.then_some(dir)
        };
        self.entries.get_or_init(open).as_deref()
    }

    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let bytes = fs::read(self.dir()?.join(name)).ok()?;
        let (checksum, json) = bytes.split_first_chunk()?;
        (*checksum == checksum_of(name, json)).then(|| serde_json::from_slice(json).ok())?
    }

    pub fn put(&self, name: &str, value: &impl Serialize) {
        if let Ok(json) = serde_json::to_vec(value) {
            self.write(name, &[&checksum_of(name, &json)[..], &json].concat(), false);
        }
    }

    /// The file of this compiled code, if it is as [`put_code`](Self::put_code) left it.
    pub fn code(&self, name: &str) -> Option<PathBuf> {
        let path = self.dir()?.join(name);
        let (written, digest): (FileStamp, Digest) = self.get(&receipt(name))?;
        let stamp = FileStamp::of(&path)?;
        if stamp != written {
            // Touched, or copied with the whole cache: only the contents can tell.
            if digest_of(&fs::read(&path).ok()?) != digest {
                return None;
            }
            self.put(&receipt(name), &(stamp, digest));
        }
        Some(path)
    }

    pub fn put_code(&self, name: &str, code: &[u8]) -> Option<PathBuf> {
        make_room(self.dir()?, CAPACITY.saturating_sub(code.len() as u64));
        // Synced before its receipt is written, since a file with a receipt is trusted without being read.
        let path = self.write(name, code, true)?;
        self.put(&receipt(name), &(FileStamp::of(&path)?, digest_of(code)));
        Some(path)
    }

    /// Waits for whoever is making this entry. It only saves work: going on without the lock is safe.
    pub fn lock(&self, name: &str) -> Option<File> {
        let file = File::create(self.dir()?.join(format!("{name}.lock"))).ok()?;
        let start = Instant::now();
        while matches!(file.try_lock(), Err(TryLockError::WouldBlock))
            && start.elapsed() < MAX_LOCK_WAIT
        {
            std::thread::sleep(Duration::from_millis(10));
        }
        Some(file)
    }

    fn write(&self, name: &str, bytes: &[u8], durable: bool) -> Option<PathBuf> {
        let dir = self.dir()?;
        let path = dir.join(name);
        let attempt = || -> io::Result<()> {
            let mut file = tempfile::NamedTempFile::new_in(dir)?;
            file.write_all(bytes)?;
            if durable {
                file.as_file().sync_data()?;
            }
            file.persist(&path)?;
            Ok(())
        };
        attempt()
            .inspect_err(|error| tracing::debug!(%error, "cannot write {}", path.display()))
            .ok()?;
        Some(path)
    }
}

/// The entry that records the stamp and digest that a code file had when it was written.
fn receipt(name: &str) -> String {
    format!("{name}.receipt")
}

/// Ties an entry's contents to its name and to this version of the host.
fn checksum_of(name: &str, json: &[u8]) -> Digest {
    Sha256::new()
        .chain_update(env!("CARGO_PKG_VERSION"))
        .chain_update(name)
        .chain_update(json)
        .finalize()
        .into()
}

/// Removes the oldest entries until at most `bytes` are left.
fn make_room(dir: &Path, bytes: u64) {
    let Ok(entries) = fs::read_dir(dir) else { return };
    let mut files: Vec<_> =
        entries.flatten().filter_map(|entry| Some((entry.metadata().ok()?, entry))).collect();
    files.sort_by_key(|(metadata, _)| std::cmp::Reverse(metadata.modified().ok()));
    let mut kept = 0;
    for (metadata, entry) in files {
        kept += metadata.len();
        if kept > bytes {
            _ = fs::remove_file(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn an_entry_under_another_name_is_a_miss() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::new(Some(root.path().into()));
        cache.put("a", &1);
        fs::copy(root.path().join("plugins/a"), root.path().join("plugins/b")).unwrap();
        assert_eq!((cache.get("a"), cache.get::<u8>("b")), (Some(1), None));
    }

    #[test]
    fn a_folder_that_others_can_write_is_not_read() {
        let root = tempfile::tempdir().unwrap();
        let open = || Cache::new(Some(root.path().into()));
        open().put_code("a", b"code").unwrap();
        assert!(open().code("a").is_some());
        fs::set_permissions(root.path().join("plugins"), fs::Permissions::from_mode(0o777))
            .unwrap();
        assert!(open().code("a").is_none());
    }

    #[test]
    fn the_oldest_entries_make_room() {
        let dir = tempfile::tempdir().unwrap();
        for (name, age) in [("old", 100), ("new", 0)] {
            let file = File::create(dir.path().join(name)).unwrap();
            file.set_len(10).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        }
        make_room(dir.path(), 15);
        assert_eq!(
            (dir.path().join("old").exists(), dir.path().join("new").exists()),
            (false, true)
        );
    }
}
