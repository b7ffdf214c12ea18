//! Text, as editors and servers encode it.

use planhost_sdk::{Error, Result};

#[planhost_sdk::data]
#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    #[serde(rename = "utf-8")]
    Utf8,
    #[serde(rename = "utf-16le")]
    Utf16Le,
    #[serde(rename = "utf-16be")]
    Utf16Be,
    #[serde(rename = "windows-1252")]
    Windows1252,
}

const MARKS: [(&[u8], Encoding); 3] = [
    (b"\xEF\xBB\xBF", Encoding::Utf8),
    (b"\xFF\xFE", Encoding::Utf16Le),
    (b"\xFE\xFF", Encoding::Utf16Be),
];
const UTF32_MARKS: [&[u8]; 2] = [b"\xFF\xFE\0\0", b"\0\0\xFE\xFF"];
/// Bytes 0x80 to 0x9F, the only ones in which Windows-1252 differs from Unicode.
const WINDOWS_1252: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8D}Ž\u{8F}\u{90}‘’“”•–—˜™š›œ\u{9D}žŸ";

/// Decodes by the byte order mark, else as `stated`, else as UTF-8 or evident UTF-16.
///
/// `advice` ends the message of a failure; `name` starts it.
pub fn decode(
    mut bytes: Vec<u8>,
    stated: Option<Encoding>,
    name: &str,
    advice: &str,
) -> Result<String> {
    let invalid = |cause: &str| Error::new("invalid-encoding", format!("{name} {cause}: {advice}"));
    if UTF32_MARKS.iter().any(|mark| bytes.starts_with(mark)) {
        return Err(invalid("is in the encoding UTF-32"));
    }
    let marked = MARKS.iter().find(|(mark, _)| bytes.starts_with(mark)).map(|&(mark, encoding)| {
        bytes.drain(..mark.len());
        encoding
    });
    let utf16 = |unit| from_utf16(&bytes, unit).ok_or_else(|| invalid("is not valid UTF-16 text"));
    match marked.or(stated).unwrap_or_else(|| guess(&bytes)) {
        Encoding::Utf16Le => utf16(u16::from_le_bytes as fn(_) -> _),
        Encoding::Utf16Be => utf16(u16::from_be_bytes),
        Encoding::Windows1252 => Ok(bytes.iter().map(|&byte| from_windows_1252(byte)).collect()),
        Encoding::Utf8 => String::from_utf8(bytes).map_err(|error| {
            let valid = error.as_bytes().iter().take(error.utf8_error().valid_up_to());
            let line = 1 + valid.filter(|&&byte| byte == b'\n').count();
            invalid(&format!("is not UTF-8 text, from line {line} on"))
        }),
    }
}

/// Without its mark, UTF-16 shows by a zero in every other byte of Latin text.
fn guess(bytes: &[u8]) -> Encoding {
    let (pairs, _) = bytes.get(..1024).unwrap_or(bytes).as_chunks::<2>();
    let zeros = |at: usize| pairs.iter().filter(|pair| pair[at] == 0).count();
    match (zeros(0), zeros(1)) {
        (even, odd) if pairs.len() > 1 && odd * 2 > pairs.len() && even * 8 < odd => {
            Encoding::Utf16Le
        }
        (even, odd) if pairs.len() > 1 && even * 2 > pairs.len() && odd * 8 < even => {
            Encoding::Utf16Be
        }
        _ => Encoding::Utf8,
    }
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let (pairs, []) = bytes.as_chunks() else { return None };
    char::decode_utf16(pairs.iter().copied().map(unit)).map(Result::ok).collect()
}

fn from_windows_1252(byte: u8) -> char {
    let special = byte.checked_sub(0x80).and_then(|index| WINDOWS_1252.chars().nth(index.into()));
    special.unwrap_or(byte.into())
}
