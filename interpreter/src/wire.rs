//! The binary form of values. The interpreter and the sandbox both compile this file.
//!
//! A value is a series of [`Token`]s, each a tag byte and little-endian numbers. In a long message,
//! a short text that comes again is sent as the number of a slot, so that the reader can share it.

/// How deep a value that leaves a script may nest: as deep as a plugin can read.
pub const MAX_DEPTH: usize = 127;

/// How many texts a reader may be told to remember.
pub const SLOTS: usize = 1 << 12;
const MAX_SHARED_TEXT: usize = 32;
/// A shorter message would spend more on the slots than they save.
const SHARE_FROM: usize = 4096;

const NULL: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
const INT: u8 = 3;
const UINT: u8 = 4;
const FLOAT: u8 = 5;
const TEXT: u8 = 6;
const REMEMBER: u8 = 7;
const RECALL: u8 = 8;
const BYTES: u8 = 9;
const ARRAY: u8 = 10;
const TUPLE: u8 = 11;
const OBJECT: u8 = 12;

#[derive(Clone, Copy)]
pub enum Token<'a> {
    Null,
    Bool(bool),
    Int(i64),
    /// An integer that is too large for `Int`.
    Uint(u64),
    Float(f64),
    Text(&'a str),
    /// A text that also goes into this slot.
    Remember(u16, &'a str),
    /// The text that is in this slot.
    Recall(u16),
    Bytes(&'a [u8]),
    /// So many values follow.
    Array(usize),
    /// An array that a script gets as a tuple.
    Tuple(usize),
    /// So many pairs of a text and a value follow.
    Object(usize),
}

pub struct Writer<'a> {
    pub bytes: Vec<u8>,
    slots: Vec<Option<&'a str>>,
}

impl<'a> Writer<'a> {
    pub fn new() -> Self {
        Self { bytes: Vec::with_capacity(128), slots: Vec::new() }
    }

    #[inline]
    pub fn put(&mut self, token: Token) {
        match token {
            Token::Null => self.bytes.push(NULL),
            Token::Bool(flag) => self.bytes.push(if flag { TRUE } else { FALSE }),
            Token::Int(number) => self.tagged(INT, number.to_le_bytes()),
            Token::Uint(number) => self.tagged(UINT, number.to_le_bytes()),
            Token::Float(number) => self.tagged(FLOAT, number.to_le_bytes()),
            Token::Text(text) => self.data(TEXT, text.as_bytes()),
            Token::Remember(slot, text) => {
                self.data(REMEMBER, text.as_bytes());
                self.bytes.extend(slot.to_le_bytes());
            }
            Token::Recall(slot) => self.tagged(RECALL, slot.to_le_bytes()),
            Token::Bytes(bytes) => self.data(BYTES, bytes),
            Token::Array(count) => self.counted(ARRAY, count),
            Token::Tuple(count) => self.counted(TUPLE, count),
            Token::Object(count) => self.counted(OBJECT, count),
        }
    }

    /// Writes a text that is likely to come again.
    pub fn share(&mut self, text: &'a str) {
        if text.len() > MAX_SHARED_TEXT || self.bytes.len() < SHARE_FROM {
            return self.put(Token::Text(text));
        }
        self.slots.resize(SLOTS, None);
        // FNV-1a. A collision only costs the sharing.
        let hash = text
            .bytes()
            .fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
        let slot = (hash ^ hash >> 16) as usize % SLOTS;
        if self.slots[slot].replace(text) == Some(text) {
            self.put(Token::Recall(slot as u16));
        } else {
            self.put(Token::Remember(slot as u16, text));
        }
    }

    fn tagged<const N: usize>(&mut self, tag: u8, bytes: [u8; N]) {
        self.bytes.push(tag);
        self.bytes.extend(bytes);
    }

    /// Nothing longer than `u32::MAX` fits into a guest, so a message with a cut count is never read.
    fn counted(&mut self, tag: u8, count: usize) {
        self.tagged(tag, (count as u32).to_le_bytes());
    }

    fn data(&mut self, tag: u8, bytes: &[u8]) {
        self.counted(tag, bytes.len());
        self.bytes.extend_from_slice(bytes);
    }
}

/// What is left of a message.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    /// `None` if the message is damaged. No count is larger than the number of bytes left.
    #[inline]
    pub fn token(&mut self) -> Option<Token<'a>> {
        let [tag] = self.take()?;
        Some(match tag {
            NULL => Token::Null,
            FALSE | TRUE => Token::Bool(tag == TRUE),
            INT => Token::Int(i64::from_le_bytes(self.take()?)),
            UINT => Token::Uint(u64::from_le_bytes(self.take()?)),
            FLOAT => Token::Float(f64::from_le_bytes(self.take()?)),
            TEXT => Token::Text(str::from_utf8(self.data()?).ok()?),
            REMEMBER => {
                let text = str::from_utf8(self.data()?).ok()?;
                Token::Remember(self.slot()?, text)
            }
            RECALL => Token::Recall(self.slot()?),
            BYTES => Token::Bytes(self.data()?),
            ARRAY => Token::Array(self.count()?),
            TUPLE => Token::Tuple(self.count()?),
            OBJECT => Token::Object(self.count()?),
            _ => return None,
        })
    }

    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*taken)
    }

    fn slot(&mut self) -> Option<u16> {
        Some(u16::from_le_bytes(self.take()?)).filter(|slot| usize::from(*slot) < SLOTS)
    }

    fn count(&mut self) -> Option<usize> {
        let count = u32::from_le_bytes(self.take()?) as usize;
        (count <= self.0.len()).then_some(count)
    }

    fn data(&mut self) -> Option<&'a [u8]> {
        let count = self.count()?;
        self.0.split_off(..count)
    }
}
