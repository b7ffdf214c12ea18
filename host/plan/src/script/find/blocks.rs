//! Splits a reply into code fences, reasoning and the rest.

use std::ops::Range;

use crate::options::ReplyRules;
use crate::parse::reasoning::{self, Marker};
use crate::script::text::Strings;

const PYTHON: [&str; 4] = ["python", "py", "python3", "py3"];
/// The longest special token, such as `<|message|>`, and the longest word after a fence.
const MAX_WORD: usize = 40;

/// A part of the text that may be a script.
pub(super) struct Block {
    pub place: Range<usize>,
    /// The line in which it starts, from 1.
    pub line: usize,
    /// False if the text ends before the closing fence.
    pub is_closed: bool,
}

/// What a reply holds outside its reasoning.
pub(super) struct Layout {
    pub python: Vec<Block>,
    /// The fences that name no language.
    pub plain: Vec<Block>,
    /// All that follows the last reasoning.
    pub answer: Block,
}

/// Fails with the offset of reasoning that never ends.
pub(super) fn layout(text: &str) -> Result<Layout, usize> {
    let (bytes, rules) = (text.as_bytes(), ReplyRules::default());
    let past_end = |end: usize| end + reasoning::end_length(&bytes[end..]);
    let mut answer = match reasoning::leading(text, rules) {
        Some(Marker::Block(length)) => past_end(length - 1),
        Some(Marker::Unclosed) => return Err(0),
        _ => 0,
    };
    let (mut python, mut plain, mut lines) = (Vec::new(), Vec::new(), Lines::new(text));
    let mut at = answer;
    let may_matter = |byte: &u8| matches!(byte, b'`' | b'~') || reasoning::may_start(*byte);
    while let Some(found) = bytes[at..].iter().position(may_matter) {
        let start = at + found;
        if let Some(fence) = Fence::at(text, start, answer) {
            let (end, next) = fence.end(text);
            let place = fence.body..end;
            let block = Block { line: lines.at(place.start), place, is_closed: next.is_some() };
            match fence.language {
                _ if fence.is_python() => python.push(block),
                "" => plain.push(block),
                _ => {}
            }
            at = next.unwrap_or(text.len());
            continue;
        }
        at = match reasoning::marker(&bytes[start..], rules) {
            None => start + 1,
            Some(Marker::Unclosed) => return Err(start),
            Some(Marker::Block(length)) => {
                answer = past_end(start + length - 1);
                answer
            }
            Some(Marker::End) => {
                python.clear();
                plain.clear();
                answer = past_end(start);
                answer
            }
        };
    }
    let place = without_special_tokens(text, text.ceil_char_boundary(answer));
    let line = Lines::new(text).at(place.start);
    Ok(Layout { python, plain, answer: Block { place, line, is_closed: true } })
}

/// The text from `start`, without what a chat template leaves around an answer.
fn without_special_tokens(text: &str, start: usize) -> Range<usize> {
    if start == 0 {
        return 0..text.len();
    }
    let mut rest = text[start..].trim_start_matches(' ');
    while rest.starts_with("<|")
        && let Some(end) = rest.find("|>").filter(|end| *end < MAX_WORD)
    {
        rest = rest[end + 2..].trim_start_matches(' ');
    }
    let start = text.len() - rest.len();
    while rest.trim_end().ends_with("|>")
        && let Some(token) = rest.rfind("<|").filter(|token| rest.len() - token < MAX_WORD)
    {
        rest = &rest[..token];
    }
    start..start + rest.len()
}

/// The opening of a code fence.
struct Fence<'t> {
    marks: &'t str,
    language: &'t str,
    /// Where its first line starts.
    body: usize,
}

impl<'t> Fence<'t> {
    /// Only a Python fence may follow prose on its line. `answer` counts as the start of a line.
    fn at(text: &'t str, start: usize, answer: usize) -> Option<Self> {
        let bytes = text.as_bytes();
        let mark = bytes[start];
        let length = bytes[start..].iter().take(MAX_WORD).take_while(|it| **it == mark).count();
        if !matches!(mark, b'`' | b'~') || length < 3 {
            return None;
        }
        let rest = &text[start + length..];
        let rest = &rest[..rest.floor_char_boundary(5 * MAX_WORD)];
        let info = rest.split_inclusive('\n').next().unwrap_or_default();
        let language = info.split_whitespace().next().unwrap_or_default();
        let marks = &text[start..start + length];
        let fence = Self { marks, language, body: start + length + info.len() };
        let before = text.get(answer..start)?.trim_end_matches([' ', '\t']);
        let starts_line = before.is_empty() || before.ends_with('\n');
        (!info.contains(marks) && (starts_line || fence.is_python())).then_some(fence)
    }

    fn is_python(&self) -> bool {
        PYTHON.iter().any(|name| name.eq_ignore_ascii_case(self.language))
    }

    /// Where its content ends and, if it is closed, where the text goes on.
    fn end(&self, text: &str) -> (usize, Option<usize>) {
        let may_be_python = self.is_python() || self.language.is_empty();
        let (mut strings, mut start) = (Strings::default(), self.body);
        for line in text[self.body..].split_inclusive('\n') {
            // Anywhere but at the start of a line, tildes are operators.
            let is_closer = !strings.is_open() && line.trim_start().starts_with(self.marks);
            let stop = if self.marks.starts_with('`') { self.marks } else { "" };
            if is_closer {
                let rest = line.trim_start().trim_start_matches(['`', '~']);
                return (start, Some(start + line.len() - rest.len()));
            }
            if may_be_python && let Some(found) = strings.read_line(line, stop) {
                return (start + found, Some(start + found + self.marks.len()));
            }
            start += line.len();
        }
        (text.len(), None)
    }
}

/// Gives the lines of offsets that never decrease.
struct Lines<'t> {
    text: &'t [u8],
    offset: usize,
    line: usize,
}

impl<'t> Lines<'t> {
    fn new(text: &'t str) -> Self {
        Self { text: text.as_bytes(), offset: 0, line: 1 }
    }

    fn at(&mut self, offset: usize) -> usize {
        self.line += self.text[self.offset..offset].iter().filter(|byte| **byte == b'\n').count();
        self.offset = offset;
        self.line
    }
}
