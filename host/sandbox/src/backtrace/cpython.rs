//! Reads the Python frames out of the memory of a stopped CPython, whose WebAssembly frames tell an author nothing.
//!
//! CPython publishes the offsets of its structures for debuggers, in a table at the start of its runtime state
//! (`_Py_DebugOffsets`). The memory is the guest's and may hold anything, so every read is checked and bounded.

use super::frame::Frame;

const COOKIE: [u8; 8] = *b"xdebugpy";
/// The table's own layout changes between minor versions.
const VERSION: u32 = 0x030e;
/// The table is static data, which lies before the heap.
const SEARCHED_BYTES: usize = 32 << 20;
const MAX_FRAMES: usize = 1100;
const MAX_CHARACTERS: u32 = 256;
const MAX_LINE_TABLE_BYTES: u32 = 64 << 10;
/// A frame with this owner, or a later one, only marks a call from C.
const OWNED_BY_INTERPRETER: u8 = 3;

/// Where the Python kit keeps the standard library, packages, and `src`.
const ROOTS: [&str; 5] = [
    "/__plugin__/python/",
    "/__plugin__/packages/",
    "/__plugin__/venv/",
    "/__plugin__/",
    "/python/",
];
const KIT_FILES: [&str; 3] = ["/0/planhost/", "<frozen importlib", "/python/importlib/__init__.py"];

/// An entry of the table, by its place among the table's 64-bit words.
#[derive(Clone, Copy)]
enum Entry {
    Version = 1,
    FirstInterpreter = 5,
    FirstThread = 9,
    CurrentFrame = 26,
    FramePrevious = 32,
    FrameCode = 33,
    FrameInstruction = 34,
    FrameOwner = 36,
    CodeFile = 40,
    CodeQualifiedName = 42,
    CodeLineTable = 43,
    CodeFirstLine = 44,
    CodeInstructions = 48,
    BytesLength = 75,
    BytesContents = 76,
    TextState = 78,
    TextLength = 79,
    AsciiContents = 80,
}

/// Innermost first. `None` if the memory holds no CPython 3.14, or that runs none of the author's code.
pub(super) fn frames(memory: &[u8]) -> Option<Vec<Frame>> {
    let python = Python::find(memory)?;
    let interpreter = python.field(python.runtime, Entry::FirstInterpreter)?;
    let thread = python.field(interpreter, Entry::FirstThread)?;
    let innermost = python.field(thread, Entry::CurrentFrame);
    let frames: Vec<_> =
        std::iter::successors(innermost, |frame| python.field(*frame, Entry::FramePrevious))
            .take_while(|frame| *frame != 0)
            .take(MAX_FRAMES)
            .filter_map(|frame| python.frame(frame))
            .collect();
    (!frames.is_empty()).then_some(frames)
}

struct Python<'a> {
    memory: &'a [u8],
    runtime: u32,
}

impl<'a> Python<'a> {
    fn find(memory: &'a [u8]) -> Option<Self> {
        let (words, _) = memory[..memory.len().min(SEARCHED_BYTES)].as_chunks::<8>();
        let cookies = (0..).step_by(8).zip(words).filter(|(_, word)| **word == COOKIE);
        cookies.map(|(runtime, _)| Self { memory, runtime }).find(|python| {
            python.entry(Entry::Version).is_some_and(|version| version >> 16 == VERSION)
        })
    }

    fn frame(&self, frame: u32) -> Option<Frame> {
        if *self.bytes(self.address(frame, Entry::FrameOwner)?, 1)?.first()? >= OWNED_BY_INTERPRETER
        {
            return None;
        }
        // The low bits of this reference are a tag.
        let code = self.field(frame, Entry::FrameCode)? & !3;
        let file = self.text(self.field(code, Entry::CodeFile)?)?;
        if KIT_FILES.iter().any(|kit| file.starts_with(kit)) {
            return None;
        }
        let shown = ROOTS.iter().find_map(|root| file.strip_prefix(root)).unwrap_or(&file);
        Some(Frame {
            function: self.text(self.field(code, Entry::CodeQualifiedName)?)?,
            file: Some(shown.to_owned()),
            line: self.line(frame, code),
        })
    }

    fn line(&self, frame: u32, code: u32) -> Option<u32> {
        let instructions = self.address(code, Entry::CodeInstructions)?;
        let instruction =
            self.field(frame, Entry::FrameInstruction)?.checked_sub(instructions)? / 2;
        let table = self.field(code, Entry::CodeLineTable)?;
        let length = self.field(table, Entry::BytesLength)?.min(MAX_LINE_TABLE_BYTES);
        let table = self.bytes(self.address(table, Entry::BytesContents)?, length)?;
        line_of(instruction, self.field(code, Entry::CodeFirstLine)?, table)
    }

    /// A `str`, whose characters take one, two or four bytes each.
    fn text(&self, text: u32) -> Option<String> {
        let state = self.field(text, Entry::TextState)?;
        let (width, is_ascii) = (state >> 2 & 7, state >> 6 & 1 == 1);
        if !matches!(width, 1 | 2 | 4) {
            return None;
        }
        // Any other text has the length and address of its UTF-8 form first.
        let start =
            self.address(text, Entry::AsciiContents)?.checked_add(if is_ascii { 0 } else { 8 })?;
        let length = self.field(text, Entry::TextLength)?.min(MAX_CHARACTERS);
        let character = |bytes: &[u8]| {
            let code = bytes.iter().rfold(0, |code, byte| code << 8 | u32::from(*byte));
            char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)
        };
        Some(self.bytes(start, length * width)?.chunks(width as usize).map(character).collect())
    }

    fn field(&self, object: u32, entry: Entry) -> Option<u32> {
        self.word(self.address(object, entry)?)
    }

    fn address(&self, object: u32, entry: Entry) -> Option<u32> {
        object.checked_add(self.entry(entry)?)
    }

    fn entry(&self, entry: Entry) -> Option<u32> {
        self.word(self.runtime.checked_add(entry as u32 * 8)?)
    }

    fn word(&self, address: u32) -> Option<u32> {
        Some(u32::from_le_bytes(self.bytes(address, 4)?.try_into().ok()?))
    }

    fn bytes(&self, address: u32, length: u32) -> Option<&'a [u8]> {
        self.memory.get(address as usize..)?.get(..length as usize)
    }
}

/// Each entry of a line table starts with a byte that has its top bit set. That byte holds the entry's form, and how
/// many instructions it covers. An instruction with no line of its own gets that of the one before it.
fn line_of(instruction: u32, first_line: u32, table: &[u8]) -> Option<u32> {
    let (mut line, mut covered) = (first_line, 0);
    for entry in table.chunk_by(|_, next| next & 0x80 == 0) {
        let (first, rest) = entry.split_first()?;
        line = line.checked_add_signed(match first >> 3 & 15 {
            form @ 10..=12 => i32::from(form - 10),
            13 | 14 => signed_number(rest)?,
            _ => 0,
        })?;
        covered += u32::from(first & 7) + 1;
        if covered > instruction {
            return Some(line);
        }
    }
    None
}

/// Six bits in each byte, lowest first, and the sign in the lowest of all.
fn signed_number(bytes: &[u8]) -> Option<i32> {
    let last = bytes.iter().take(5).position(|byte| byte & 0x40 == 0)?;
    let number =
        bytes[..=last].iter().rfold(0, |number, byte| number << 6 | i32::from(byte & 0x3f));
    Some(if number & 1 == 0 { number >> 1 } else { -(number >> 1) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_table_goes_forwards_and_back() {
        // Two instructions on the first line, one two lines on, three 100 lines on, and one a line back.
        let table = [0x81, 0, 0xe0, 0, 0, 0xea, 0x48, 0x03, 0xf0, 0x03, 0, 1, 1];
        let lines: Vec<_> = (0..8).map(|instruction| line_of(instruction, 5, &table)).collect();
        assert_eq!(
            lines,
            [5, 5, 7, 107, 107, 107, 106].map(Some).into_iter().chain([None]).collect::<Vec<_>>()
        );
    }

    #[test]
    fn frames_that_form_a_circle_or_point_nowhere_give_nothing() {
        for filler in [0, 8, 1024, u32::MAX] {
            let mut memory = filler.to_le_bytes().repeat(1024);
            memory[..8].copy_from_slice(&COOKIE);
            memory[8..12].copy_from_slice(&(VERSION << 16).to_le_bytes());
            assert!(Python::find(&memory).is_some());
            assert!(frames(&memory).is_none());
        }
    }
}
