//! Splits text into records of cells.
//!
//! The csv crate accepts any input: one quote that is never closed would swallow the rest of a file in silence.

use planhost_sdk::Result;
use shared::header::{Record, fault};

/// Gives the records that are not empty, and ends after its first error.
#[derive(Clone)]
pub struct Records<'a> {
    pub rest: &'a str,
    pub line: usize,
    pub delimiter: char,
}

impl Iterator for Records<'_> {
    type Item = Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut after_gap = false;
        while !self.rest.is_empty() {
            let line = self.line;
            match self.cells() {
                Ok(cells) if cells.iter().all(String::is_empty) => after_gap = true,
                Ok(cells) => return Some(Ok(Record { line, after_gap, cells })),
                Err(error) => {
                    self.rest = "";
                    return Some(Err(error));
                }
            }
        }
        None
    }
}

impl Records<'_> {
    /// As `next`, but a line with faulty quotes is one cell: a title need not be CSV.
    pub fn next_or_raw_line(&mut self) -> Option<Record> {
        let start = self.clone();
        if let Ok(record) = self.next()? {
            return Some(record);
        }
        *self = start;
        Some(Record { line: self.line, after_gap: false, cells: vec![self.raw_line()] })
    }

    pub fn skip_to_line(&mut self, line: usize) {
        while self.line < line && !self.rest.is_empty() {
            self.raw_line();
        }
    }

    fn raw_line(&mut self) -> String {
        let line;
        (line, self.rest) =
            self.rest.split_at(self.rest.find(['\n', '\r']).unwrap_or(self.rest.len()));
        self.line_break();
        line.into()
    }

    fn cells(&mut self) -> Result<Vec<String>> {
        let mut cells = Vec::new();
        loop {
            cells.push(if self.skip_spaces_and("\"") { self.quoted()? } else { self.plain() });
            if let Some(rest) = self.rest.strip_prefix(self.delimiter) {
                self.rest = rest;
            } else if self.line_break() || self.rest.is_empty() {
                return Ok(cells);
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
