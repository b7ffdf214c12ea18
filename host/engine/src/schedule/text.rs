//! Writes values as templates do, and stops before the text is longer than allowed.

use std::io::{self, Write};

use planhost_plan::Value;

/// The text of `value`, unless it has more than `max_bytes`.
pub(crate) fn text_of(value: &Value, mut max_bytes: usize) -> Option<String> {
    let mut text = Vec::new();
    write_text(&mut text, value, &mut max_bytes)?;
    String::from_utf8(text).ok()
}

/// Appends the text of `value`, and takes its length from `room`. `None` if that is not enough.
pub(super) fn write_text(text: &mut Vec<u8>, value: &Value, room: &mut usize) -> Option<()> {
    let mut writer = Bounded { text, room };
    match value {
        // Sharing lets a small value stand for a huge text, so it is never written whole and then measured.
        Value::Array(_) | Value::Object(_) => serde_json::to_writer(writer, value).ok(),
        _ => write!(writer, "{value}").ok(),
    }
}

struct Bounded<'a> {
    text: &'a mut Vec<u8>,
    room: &'a mut usize,
}

impl Write for Bounded<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        *self.room = self.room.checked_sub(bytes.len()).ok_or(io::ErrorKind::OutOfMemory)?;
        self.text.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
