//! Recognises what a call left.

use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::time::SystemTime;

use xxhash_rust::xxh3::Xxh3Default;

use crate::disk::{self, BUFFER_BYTES};

/// What a file, a link or a folder held at one time.
#[planhost_sdk::data]
#[derive(Clone)]
pub struct Fingerprint {
    digest: String,
    /// A file's time, which shows that somebody wrote the same content again.
    pub modified: Option<SystemTime>,
}

impl Fingerprint {
    pub fn of(path: &Path) -> io::Result<Self> {
        let metadata = path.symlink_metadata()?;
        let mut hasher = Xxh3Default::new();
        hasher.update(&digest_of_entry(path, &metadata)?.to_le_bytes());
        if metadata.is_dir() {
            for (inner, metadata) in disk::tree(path)? {
                let name = inner.strip_prefix(path).unwrap_or(&inner);
                hasher.update(name.as_os_str().as_encoded_bytes());
                hasher.update(&digest_of_entry(&inner, &metadata)?.to_le_bytes());
            }
        }
        let modified = metadata.modified().ok().filter(|_| metadata.is_file());
        Ok(Self { digest: format!("{:032x}", hasher.digest128()), modified })
    }

    /// Whether `path` holds just this.
    pub fn matches(&self, path: &Path) -> io::Result<bool> {
        let Some(before) = disk::metadata(path)? else { return Ok(false) };
        let now = Self::of(path)?;
        // Reading a large file takes long enough for somebody to write to it.
        let after = path.symlink_metadata()?;
        let stood_still = before.len() == after.len() && before.modified()? == after.modified()?;
        let same_time = self.modified.is_none() || self.modified == now.modified;
        Ok(stood_still && same_time && now.digest == self.digest)
    }
}

fn digest_of_entry(path: &Path, metadata: &Metadata) -> io::Result<u128> {
    let mut hasher = Xxh3Default::new();
    if metadata.is_file() {
        hasher.update(b"file");
        let mut file = BufReader::with_capacity(BUFFER_BYTES, File::open(path)?);
        while let chunk @ [_, ..] = file.fill_buf()? {
            hasher.update(chunk);
            let length = chunk.len();
            file.consume(length);
        }
    } else if metadata.is_symlink() {
        hasher.update(b"link");
        // The sandbox does not tell the target of an absolute link.
        hasher.update(fs::read_link(path).unwrap_or_default().as_os_str().as_encoded_bytes());
    }
    Ok(hasher.digest128())
}

/// Whether both are files with the same bytes.
pub fn same_content(one: &Path, other: &Path) -> io::Result<bool> {
    match (disk::metadata(one)?, disk::metadata(other)?) {
        (Some(a), Some(b)) if a.is_file() && b.is_file() && a.len() == b.len() => {
            Ok(common_length(File::open(one)?, File::open(other)?)? == a.len())
        }
        _ => Ok(false),
    }
}

/// For how many bytes the two agree.
pub fn common_length(one: impl Read, other: impl Read) -> io::Result<u64> {
    let mut one = BufReader::with_capacity(BUFFER_BYTES, one);
    let mut other = BufReader::with_capacity(BUFFER_BYTES, other);
    let mut common = 0;
    loop {
        let (a, b) = (one.fill_buf()?, other.fill_buf()?);
        let length = a.len().min(b.len());
        if length == 0 || a[..length] != b[..length] {
            return Ok(common + a.iter().zip(b).take_while(|(a, b)| a == b).count() as u64);
        }
        common += length as u64;
        one.consume(length);
        other.consume(length);
    }
}
