//! One column of a table.

use planhost_sdk::{Error, Json, Result, json};
use shared::table::{Table, cell, text};

pub struct Column<'a> {
    pub name: &'a str,
    pub cells: Vec<&'a Json>,
}

impl<'a> Column<'a> {
    pub fn of(table: &'a Table, name: &'a str) -> Result<Self> {
        let index = table.column(name)?;
        Ok(Self { name, cells: table.rows.iter().map(|row| cell(row, index)).collect() })
    }

    /// A failure that is due to the cell at `index`.
    pub fn fault(&self, code: &str, index: usize, cause: &str) -> Error {
        let (row, column, value) = (index + 1, self.name, self.cells[index]);
        Error::new(code, format!("`{}` in row {row} of column `{column}` {cause}", text(value)))
            .details(json!({"row": row, "column": column, "value": value}))
    }
}

pub fn is_empty(cell: &Json) -> bool {
    cell.is_null() || cell.as_str().is_some_and(|text| text.trim().is_empty())
}

/// East Asian keyboards type ASCII in a full-width form, as in `１２`. This gives the plain character.
pub fn narrow(character: char) -> char {
    match character {
        '！'..='～' => char::from_u32(u32::from(character) - 0xFEE0).unwrap_or(character),
        _ => character,
    }
}
