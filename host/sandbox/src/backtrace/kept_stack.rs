//! A call stack that a guest keeps in its own memory, as the JavaScript kit's guests do.
//!
//! The guest shows where it is by passing that memory as the key of a `setting`. It has three lines:
//! [`HEADING`]; a slot for each open call, outermost first; and a JSON list of places, each
//! `[function, file, line]`. A slot is an index into that list, as four digits in base 36. The first
//! slot that is anything else ends the stack.

use super::frame::Frame;

const HEADING: &str = "planhost.call-stack\n";
const MAX_BYTES: usize = 1 << 20;
const SLOT_BYTES: usize = 4;
const MOST_SLOTS: usize = 256;

/// Whether this key of a setting is a call stack.
pub(crate) fn is_stack(key: &str) -> bool {
    key.starts_with(HEADING) && key.len() <= MAX_BYTES
}

pub(super) fn frames(text: &str) -> Option<Vec<Frame>> {
    let (slots, places) = text.strip_prefix(HEADING)?.split_once('\n')?;
    let places: Vec<(String, String, u32)> = serde_json::from_str(places).ok()?;
    let open = slots.as_bytes().chunks(SLOT_BYTES).take(MOST_SLOTS);
    let open = open.map_while(|slot| usize::from_str_radix(str::from_utf8(slot).ok()?, 36).ok());
    let frame = |(function, file, line): &(String, String, u32)| Frame {
        function: super::names::short(function),
        file: Some(super::names::short(file)),
        line: Some(*line),
    };
    let mut frames: Vec<_> = open.filter_map(|index| places.get(index)).map(frame).collect();
    frames.reverse();
    Some(frames)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stack_ends_at_the_first_empty_slot() {
        let places = r#"[["outer","a.js",1],["inner","b.js",2]]"#;
        let frames = frames(&format!("{HEADING}0000zzzz0001    0000\n{places}")).unwrap();
        let lines: Vec<_> = frames.iter().map(Frame::to_string).collect();
        assert_eq!(lines, ["at inner (b.js:2)", "at outer (a.js:1)"]);
    }
}
