//! How large a reply may be, and how much of that a part takes.

use std::io;

use serde::Serialize;

/// Room for what a protocol puts around a reply.
const ENVELOPE_BYTES: usize = 140;

/// How large a reply may be, as compact JSON.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    bytes: usize,
    has_text_copy: bool,
}

impl Budget {
    /// So many KiB, and at least one.
    pub fn kb(kb: usize) -> Self {
        Self { bytes: kb.max(1).saturating_mul(1024) - ENVELOPE_BYTES, has_text_copy: false }
    }

    /// For a reply that is sent twice, as MCP does: as JSON, and as the text of that JSON.
    #[must_use]
    pub fn with_text_copy(self) -> Self {
        Self { has_text_copy: true, ..self }
    }

    pub(super) fn bytes(self) -> usize {
        self.bytes
    }

    /// The bytes that `part` takes, or `usize::MAX` if that is more than the whole budget.
    pub(super) fn cost(self, part: &impl Serialize) -> usize {
        let mut meter = Meter { budget: self, used: 0 };
        serde_json::to_writer(&mut meter, part).map_or(usize::MAX, |()| meter.used)
    }

    pub(super) fn fits(self, reply: &impl Serialize) -> bool {
        self.cost(reply) <= self.bytes
    }

    /// For a reply that is plain text, and so is sent once.
    pub(super) fn for_text(self, most: usize) -> Self {
        Self { bytes: self.bytes.min(most), has_text_copy: false }
    }
}

/// Counts what is written, and fails as soon as that is too much.
struct Meter {
    budget: Budget,
    used: usize,
}

impl io::Write for Meter {
    fn write(&mut self, json: &[u8]) -> io::Result<usize> {
        self.used += json.len();
        if self.budget.has_text_copy && self.used <= self.budget.bytes {
            let escapes = json.iter().filter(|byte| matches!(byte, b'"' | b'\\')).count();
            self.used += json.len() + escapes;
        }
        if self.used > self.budget.bytes {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        Ok(json.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
