//! A reader of DWARF that gives up before a plugin can make it costly.
//!
//! A small section can have the same bytes read over and over, or nest functions until the parser
//! overflows its stack. That is why wasmtime is not asked for lines: it would read without a bound.

use std::borrow::Cow;
use std::cell::Cell;

use addr2line::gimli::{EndianSlice, Error, LittleEndian, Reader, ReaderOffsetId, Result};

/// Several times what a large Rust plugin takes.
const READS: usize = 8_000_000;
const BYTES_PER_READ: usize = 16;
/// A quarter of a tokio thread's.
const MAX_STACK: usize = 512 << 10;

/// What all readers of one lookup may do together.
#[derive(Debug)]
pub(super) struct Allowance {
    reads: Cell<usize>,
    stack_start: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Metered<'a> {
    bytes: EndianSlice<'a, LittleEndian>,
    allowance: &'a Allowance,
}

impl Allowance {
    pub fn new() -> Self {
        Self { reads: Cell::new(READS), stack_start: stack_position() }
    }

    fn spend(&self, bytes: usize) -> Result<()> {
        let is_too_deep = stack_position().abs_diff(self.stack_start) > MAX_STACK;
        let left = self.reads.get().checked_sub(1 + bytes / BYTES_PER_READ);
        let left = left.filter(|_| !is_too_deep);
        self.reads.set(left.unwrap_or_default());
        left.map(drop).ok_or(Error::Io)
    }
}

fn stack_position() -> usize {
    let local = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&local)).addr()
}

impl<'a> Metered<'a> {
    pub fn new(bytes: &'a [u8], allowance: &'a Allowance) -> Self {
        Self { bytes: EndianSlice::new(bytes, LittleEndian), allowance }
    }
}

impl Reader for Metered<'_> {
    type Endian = LittleEndian;
    type Offset = usize;

    fn endian(&self) -> LittleEndian {
        LittleEndian
    }

    fn len(&self) -> usize {
        self.bytes.len()
    }

    fn empty(&mut self) {
        self.bytes.empty();
    }

    fn truncate(&mut self, len: usize) -> Result<()> {
        self.bytes.truncate(len)
    }

    fn offset_from(&self, base: &Self) -> usize {
        Reader::offset_from(&self.bytes, &base.bytes)
    }

    fn offset_id(&self) -> ReaderOffsetId {
        self.bytes.offset_id()
    }

    fn lookup_offset_id(&self, id: ReaderOffsetId) -> Option<usize> {
        self.bytes.lookup_offset_id(id)
    }

    fn find(&self, byte: u8) -> Result<usize> {
        self.allowance.spend(0)?;
        let found = Reader::find(&self.bytes, byte);
        self.allowance.spend(found.unwrap_or(self.len()))?;
        found
    }

    fn skip(&mut self, len: usize) -> Result<()> {
        self.allowance.spend(0)?;
        self.bytes.skip(len)
    }

    fn split(&mut self, len: usize) -> Result<Self> {
        self.allowance.spend(0)?;
        Ok(Self { bytes: Reader::split(&mut self.bytes, len)?, allowance: self.allowance })
    }

    fn to_slice(&self) -> Result<Cow<'_, [u8]>> {
        self.allowance.spend(self.len())?;
        self.bytes.to_slice()
    }

    fn to_string(&self) -> Result<Cow<'_, str>> {
        self.allowance.spend(self.len())?;
        Reader::to_string(&self.bytes)
    }

    fn to_string_lossy(&self) -> Result<Cow<'_, str>> {
        self.allowance.spend(self.len())?;
        Reader::to_string_lossy(&self.bytes)
    }

    fn read_slice(&mut self, buffer: &mut [u8]) -> Result<()> {
        self.allowance.spend(buffer.len())?;
        Reader::read_slice(&mut self.bytes, buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_same_bytes_cannot_be_read_for_ever() {
        let (allowance, bytes) = (Allowance::new(), vec![1; 1 << 20]);
        let reader = Metered::new(&bytes, &allowance);
        let reads = (0..1000).take_while(|_| reader.to_slice().is_ok()).count();
        assert_eq!(reads, READS / (1 + bytes.len() / BYTES_PER_READ));
    }

    #[test]
    fn a_recursion_ends_before_the_stack_does() {
        fn depth(reader: &Metered) -> usize {
            reader.clone().read_u8().map_or(0, |_| std::hint::black_box(depth(reader)) + 1)
        }
        let allowance = Allowance::new();
        assert!((100..MAX_STACK).contains(&depth(&Metered::new(&[0], &allowance))));
    }
}
