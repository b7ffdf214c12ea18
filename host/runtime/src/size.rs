//! How much memory values take, and how much of it a run holds.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use planhost_plan::Value;

use crate::Failure;
use crate::failure::code;

/// Twice what a plan or a plugin can write at once, and far from what would overflow a stack.
const MAX_DEPTH: usize = 256;
const NODE: u64 = size_of::<Value>() as u64;

pub(crate) enum Excess {
    Size,
    Depth,
}

impl Excess {
    pub fn failure(self, what: &str, key: &str) -> Failure {
        match self {
            Self::Size => Failure::over_limit(format_args!("{what} are too large"), key),
            Self::Depth => Failure::host(
                code::LIMIT_EXCEEDED,
                format_args!("{what} nest more than {MAX_DEPTH} levels deep"),
            ),
        }
    }
}

/// The bytes that `values` would take with nothing shared. Gives up at `limit`, since sharing lets a
/// small plan describe a value that could never be walked.
pub(crate) fn of<'a>(
    values: impl IntoIterator<Item = &'a Value>,
    limit: u64,
) -> Result<u64, Excess> {
    let mut room = limit;
    values.into_iter().try_for_each(|value| take(value, 0, 0, &mut room))?;
    Ok(limit - room)
}

fn take(value: &Value, name: usize, depth: usize, room: &mut u64) -> Result<(), Excess> {
    let payload =
        value.as_str().map(str::len).or_else(|| value.as_bytes().map(<[u8]>::len)).unwrap_or(0);
    *room = room.checked_sub(NODE + (name + payload) as u64).ok_or(Excess::Size)?;
    match value {
        _ if depth > MAX_DEPTH => Err(Excess::Depth),
        Value::Array(items) => items.iter().try_for_each(|item| take(item, 0, depth + 1, room)),
        Value::Object(fields) => {
            fields.iter().try_for_each(|(name, field)| take(field, name.len(), depth + 1, room))
        }
        _ => Ok(()),
    }
}

/// The bytes that one run holds.
#[derive(Default)]
pub(crate) struct Held(Arc<AtomicU64>);

impl Held {
    /// Counts `bytes` until the charge is dropped, unless that would pass `limit`.
    pub fn charge(&self, bytes: u64, limit: u64) -> Result<Charge, Excess> {
        let before = self.0.fetch_add(bytes, Ordering::Relaxed);
        let charge = Charge { held: Some(self.0.clone()), bytes };
        if before.saturating_add(bytes) > limit { Err(Excess::Size) } else { Ok(charge) }
    }
}

#[derive(Default)]
pub(crate) struct Charge {
    held: Option<Arc<AtomicU64>>,
    bytes: u64,
}

impl Charge {
    pub fn absorb(&mut self, mut other: Self) {
        self.bytes += other.bytes;
        self.held = other.held.take().or(self.held.take());
    }

    /// For what stays in the report until the run ends.
    pub fn keep(mut self) {
        self.held = None;
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        if let Some(held) = &self.held {
            held.fetch_sub(self.bytes, Ordering::Relaxed);
        }
    }
}
