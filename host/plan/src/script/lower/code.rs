//! Lowered code, each line with the line of the plan that it comes from.
//!
//! Until it is rendered, line breaks are control characters, which no string literal in it holds.

use std::fmt::Write;

const BREAK: char = '\u{1}';
const END_OF_NUMBER: char = '\u{2}';
/// Becomes the number of the line of code that it stands on.
pub(super) const HERE: char = '\u{3}';

/// A line break inside brackets. What follows comes from `line`.
pub(super) fn line_break(line: u32) -> String {
    format!("{BREAK}{line}{END_OF_NUMBER}")
}

#[derive(Default)]
pub(super) struct Code {
    text: String,
    pub indent: usize,
}

impl Code {
    pub fn push(&mut self, line: u32, statement: &str) {
        // Writing to a string cannot fail.
        let _ = write!(self.text, "{BREAK}{line}{END_OF_NUMBER}{:1$}{statement}", "", self.indent);
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Puts statements of the current indentation where the text was `offset` long.
    pub fn insert(&mut self, offset: usize, statements: &[String]) {
        let later = self.text.split_off(offset);
        for statement in statements {
            self.push(0, statement);
        }
        self.text.push_str(&later);
    }

    /// The whole program, and the plan's line for each of its lines.
    pub fn render(&self, mut program: String) -> (String, Vec<u32>) {
        let mut lines = vec![0; program.matches('\n').count()];
        program.reserve(self.text.len());
        for (line, text) in self.text.split(BREAK).filter_map(|it| it.split_once(END_OF_NUMBER)) {
            lines.push(line.parse().unwrap_or(0));
            for (index, part) in text.split(HERE).enumerate() {
                if index > 0 {
                    let _ = write!(program, "{}", lines.len());
                }
                program.push_str(part);
            }
            program.push('\n');
        }
        (program, lines)
    }
}
