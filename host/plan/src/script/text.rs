//! A script's code, and where each part of it lies in the plan's text.

use std::ops::Range;

use ruff_text_size::{TextRange, TextSize};

use crate::source::Span;

/// A script without the indentation that all of its lines share, and with `\n` ending each line.
pub(super) struct ScriptText {
    code: String,
    /// Where each line starts in `code`, and where that is in the plan's text.
    lines: Vec<(usize, usize)>,
    first_line: usize,
}

impl ScriptText {
    /// The script at `place` in `text`. It starts in line `first_line`, from 1.
    pub fn new(text: &str, place: Range<usize>, first_line: usize) -> Self {
        let written = &text[place.clone()];
        let indent = shared_indent(written);
        let (mut code, mut lines) = (String::with_capacity(written.len()), Vec::new());
        let mut start = place.start;
        for line in written.split_inclusive('\n') {
            let kept = line.strip_prefix(indent).unwrap_or(line);
            lines.push((code.len(), start + line.len() - kept.len()));
            match kept.strip_suffix("\r\n") {
                Some(kept) => code.extend([kept, "\n"]),
                None => code.push_str(kept),
            }
            start += line.len();
        }
        if code.contains('\r') {
            code = code.replace('\r', "\n");
        }
        if lines.is_empty() {
            lines.push((0, start));
        }
        Self { code, lines, first_line }
    }

    /// What the ranges of the syntax tree point into.
    pub fn code(&self) -> &str {
        &self.code
    }

    /// The line of the plan's text, from 1.
    pub fn line(&self, offset: TextSize) -> u32 {
        (self.first_line + self.line_index(offset)) as u32
    }

    /// The same bytes in the plan's text.
    pub fn span(&self, range: TextRange) -> Span {
        let original = |offset: TextSize| {
            let (start, original) = self.lines[self.line_index(offset)];
            original + offset.to_usize() - start
        };
        Span::new(original(range.start()), original(range.end()))
    }

    fn line_index(&self, offset: TextSize) -> usize {
        self.lines.partition_point(|(start, _)| *start <= offset.to_usize()).saturating_sub(1)
    }
}

/// The indentation of the first line of code, if every other has it too.
fn shared_indent(text: &str) -> &str {
    let is_code = |line: &str| !matches!(line.trim_start().bytes().next(), None | Some(b'#'));
    let Some(first) = text.lines().find(|line| is_code(line)) else { return "" };
    let indent = &first[..first.len() - first.trim_start_matches([' ', '\t']).len()];
    if indent.is_empty() {
        return indent;
    }
    let mut strings = Strings::default();
    for line in text.lines() {
        if !strings.is_open() && is_code(line) && !line.starts_with(indent) {
            return "";
        }
        strings.read_line(line, "");
    }
    indent
}

/// Follows Python's strings from line to line, in text that need not parse.
#[derive(Default)]
pub(super) struct Strings {
    /// The quotes that end the current string.
    closer: Option<&'static str>,
}

impl Strings {
    /// Whether the next line starts inside a string.
    pub fn is_open(&self) -> bool {
        self.closer.is_some()
    }

    /// Reads a line, or the part of it before `stop`, and says where `stop` stands outside strings
    /// and comments. An empty `stop` is never found.
    pub fn read_line(&mut self, line: &str, stop: &str) -> Option<usize> {
        let (bytes, mut at) = (line.as_bytes(), 0);
        while let Some(&byte) = bytes.get(at) {
            let has = |text: &str| bytes[at..].starts_with(text.as_bytes());
            at += match (self.closer, byte) {
                (Some(_), b'\\') => 2,
                (Some(closer), b'"' | b'\'') if has(closer) => {
                    self.closer = None;
                    closer.len()
                }
                (None, b'#') => break,
                (None, b'"' | b'\'') => {
                    self.closer = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|it| has(it));
                    self.closer.map_or(1, str::len)
                }
                (None, b'`' | b'~') if !stop.is_empty() && has(stop) => return Some(at),
                _ => 1,
            };
        }
        self.closer = self.closer.filter(|closer| closer.len() == 3);
        None
    }
}
