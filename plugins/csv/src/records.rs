//! Splits text into records of cells.
//!
//! The csv crate accepts any input: one quote that is never closed would swallow the rest of a file in silence.

use planhost_sdk::{Error, Result, json};

pub struct Record {
    /// Where it starts, from 1.
    pub line: usize,
    pub cells: Vec<String>,
}

impl Record {
    /// How many cells hold something.
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

/// A fault of the table, at a line that the details carry too.
pub fn fault(code: &str, line: usize, message: &str) -> Error {
    Error::new(code, format!("line {line} {message}")).details(json!({ "line": line }))
}

/// Ends after its first error.
#[derive(Clone)]
pub struct Records<'a> {
    pub rest: &'a str,
    pub line: usize,
    pub delimiter: char,
}

impl Iterator for Records<'_> {
    type Item = Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        (!self.rest.is_empty()).then(|| self.record().inspect_err(|_| self.rest = ""))
    }
}

impl Records<'_> {
    fn record(&mut self) -> Result<Record> {
        let mut record = Record { line: self.line, cells: Vec::new() };
        loop {
            let cell = if self.skip_spaces_and("\"") { self.quoted()? } else { self.plain() };
            record.cells.push(cell);
            if let Some(rest) = self.rest.strip_prefix(self.delimiter) {
                self.rest = rest;
            } else if self.line_break() || self.rest.is_empty() {
                return Ok(record);
            } else {
                let advice = "has text after a closing quote: inside quotes, write a quote twice";
                return Err(fault("invalid-quote", self.line, advice));
            }
        }
    }

    fn plain(&mut self) -> String {
        let end = self
            .rest
            .bytes()
            .position(|byte| byte == self.delimiter as u8 || byte == b'\n' || byte == b'\r');
        let cell;
        (cell, self.rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        cell.trim().into()
    }

    fn quoted(&mut self) -> Result<String> {
        let (start, mut cell) = (self.line, String::new());
        loop {
            let unclosed = || fault("invalid-quote", start, "opens a quote that is never closed");
            let text;
            (text, self.rest) =
                self.rest.split_at(self.rest.find(['"', '\n', '\r']).ok_or_else(unclosed)?);
            cell += text;
            if self.line_break() {
                cell.push('\n');
            } else if self.skip("\"\"") {
                cell.push('"');
            } else {
                self.skip("\"");
                self.skip_spaces_and("");
                return Ok(cell);
            }
        }
    }

    fn line_break(&mut self) -> bool {
        let found = self.skip("\r\n") || self.skip("\n") || self.skip("\r");
        self.line += usize::from(found);
        found
    }

    fn skip_spaces_and(&mut self, prefix: &str) -> bool {
        self.rest = self.rest.trim_start_matches(' ');
        self.skip(prefix)
    }

    fn skip(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }
}
