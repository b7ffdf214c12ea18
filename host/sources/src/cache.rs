//! Fetched components and their signatures on disk.

use std::fs;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::fetch::{Fetched, Pin};
use crate::limit::Limit;
use crate::signature::Proof;

/// Fetched components, by their digests. Nothing in it is trusted, and nothing is evicted: a pinned
/// plugin must go on working without a network. Entries appear by rename, so processes can share it.
#[derive(Clone, Debug)]
pub struct Cache {
    dir: PathBuf,
}

impl Cache {
    /// The one inside a host's cache folder, which plugins cannot reach.
    pub fn new(host_cache: &Path) -> Self {
        Self { dir: host_cache.join("sources") }
    }

    /// The pinned component, if it is here unharmed, with a signature that holds for the pin's key.
    pub fn get(&self, pin: &Pin) -> Option<Vec<u8>> {
        let bytes = Limit::COMPONENT.read(&self.component_file(pin.sha256)).ok()?;
        pin.sha256.check(Limit::COMPONENT.what, &bytes).ok()?;
        let Some(key) = &pin.key else { return Some(bytes) };
        let stored = fs::read(self.proof_file(pin.sha256, key.id())).ok()?;
        let proof: Proof = serde_json::from_slice(&stored).ok()?;
        proof.holds(key, &bytes, pin.sha256).then_some(bytes)
    }

    /// Keeps a component, with its signature.
    pub fn put(&self, Fetched { component, proof }: &Fetched) -> Result<()> {
        let write_all = || -> io::Result<()> {
            fs::create_dir_all(&self.dir)?;
            self.write(&self.component_file(component.sha256()), component.bytes())?;
            let Some((key, proof)) = proof else { return Ok(()) };
            self.write(&self.proof_file(component.sha256(), *key), &serde_json::to_vec(proof)?)
        };
        write_all().map_err(|error| {
            Error::new(format!("cannot write to the cache in {}: {error}", self.dir.display()))
        })
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(&self.dir)?;
        file.write_all(bytes)?;
        file.as_file().sync_data()?;
        file.persist(path)?;
        Ok(())
    }

    fn component_file(&self, sha256: Digest) -> PathBuf {
        self.dir.join(format!("{sha256}.wasm"))
    }

    fn proof_file(&self, sha256: Digest, key: Digest) -> PathBuf {
        self.dir.join(format!("{sha256}.{key}.signature"))
    }
}
