//! The native code of single functions, kept from one build of a plugin for the next.
//!
//! Cranelift finds a function by a digest of all that its code depends on. All are kept in one file,
//! since an interpreter has tens of thousands: for each its key, its length and its code.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

type Key = [u8; 32];

/// The file is written again once the new code is more than a fifth of it. A few functions get
/// another key from Cranelift each time, so there is always some.
const WORTH_WRITING: usize = 5;

pub(crate) struct Functions {
    file: Vec<u8>,
    /// Where each function's code is in `file`, and whether this build has it too.
    old: HashMap<Key, (Range<usize>, AtomicBool)>,
    /// In the form of the file.
    new: Mutex<Vec<u8>>,
}

impl Functions {
    pub fn read(file: Vec<u8>) -> Self {
        let (mut old, mut rest) = (HashMap::new(), file.as_slice());
        while let Some((key, code, after)) = first_entry(rest) {
            let end = file.len() - after.len();
            old.insert(*key, (end - code.len()..end, AtomicBool::new(false)));
            rest = after;
        }
        Self { file, old, new: Mutex::default() }
    }

    /// The file for this build's functions, unless the old one is nearly as good.
    pub fn take_file(&self) -> Option<Vec<u8>> {
        let mut file = std::mem::take(&mut *self.new.lock());
        if file.len() <= self.file.len() / WORTH_WRITING {
            return None;
        }
        for (key, (range, _)) in self.old.iter().filter(|(_, (_, used))| used.load(Relaxed)) {
            append(&mut file, key, &self.file[range.clone()]);
        }
        Some(file)
    }
}

fn first_entry(file: &[u8]) -> Option<(&Key, &[u8], &[u8])> {
    let (key, rest) = file.split_first_chunk()?;
    let (length, rest) = rest.split_first_chunk()?;
    let (code, rest) = rest.split_at_checked(usize::from_le_bytes(*length))?;
    Some((key, code, rest))
}

fn append(file: &mut Vec<u8>, key: &Key, code: &[u8]) {
    for part in [&key[..], &code.len().to_le_bytes()[..], code] {
        file.extend_from_slice(part);
    }
}

impl wasmtime::CacheStore for Functions {
    fn get(&self, key: &[u8]) -> Option<Cow<'_, [u8]>> {
        let (range, used) = self.old.get(key)?;
        used.store(true, Relaxed);
        Some(self.file[range.clone()].into())
    }

    fn insert(&self, key: &[u8], code: Vec<u8>) -> bool {
        key.try_into().map(|key| append(&mut self.new.lock(), key, &code)).is_ok()
    }
}

impl fmt::Debug for Functions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Functions").field("old", &self.old.len()).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use wasmtime::CacheStore as _;

    use super::*;

    #[test]
    fn the_next_build_finds_what_this_one_used_and_nothing_older() {
        let first = Functions::read(Vec::new());
        assert!(first.insert(&[1; 32], b"kept".into()) && first.insert(&[2; 32], b"gone".into()));
        let second = Functions::read(first.take_file().unwrap());
        assert_eq!(second.get(&[1; 32]).as_deref(), Some(&b"kept"[..]));
        assert_eq!(second.take_file(), None);

        second.insert(&[3; 32], b"new".into());
        let third = Functions::read(second.take_file().unwrap());
        let found = [1, 2, 3].map(|key| third.get(&[key; 32]).map(Cow::into_owned));
        assert_eq!(found, [Some(b"kept".into()), None, Some(b"new".into())]);
    }
}
