//! One column of a table.

use planhost_sdk::{Error, Json, Result, json};
use shared::table::{Table, cell, text};

pub struct Column<'a> {
    pub name: &'a str,
    /// One for each row, and then the values that a filter compares them with.
    pub cells: Vec<&'a Json>,
    pub rows: usize,
}

impl<'a> Column<'a> {
    pub fn of(table: &'a Table, name: &'a str) -> Result<Self> {
        let index = table.column(name)?;
        let cells = table.rows.iter().map(|row| cell(row, index)).collect();
        Ok(Self { name, cells, rows: table.rows.len() })
    }

    /// The column with every cell emptied that fails `test`.
    pub fn only(&self, test: fn(&Json) -> bool) -> Self {
        static EMPTY: Json = Json::Null;
        let cells = self.cells.iter().map(|&cell| if test(cell) { cell } else { &EMPTY });
        Self { cells: cells.collect(), ..*self }
    }

    /// Whether half of the filled cells or more pass `test`.
    pub fn is_mostly(&self, test: fn(&Json) -> bool) -> bool {
        let filled = || self.cells.iter().filter(|cell| !is_empty(cell));
        filled().filter(|cell| test(cell)).count() * 2 >= filled().count()
    }

    /// What a message calls the cell at `index`.
    pub fn place(&self, index: usize) -> String {
        if index < self.rows { format!("row {}", index + 1) } else { "`value`".into() }
    }

    /// A failure that is due to the cell at `index`.
    pub fn fault(&self, code: &str, index: usize, cause: &str) -> Error {
        let (row, column, value) = (index + 1, self.name, self.cells[index]);
        let shown = text(value);
        if index >= self.rows {
            return Error::new(
                code,
                format!("the `value` `{shown}` for column `{column}` {cause}"),
            )
            .details(json!({"column": column, "value": value}));
        }
        Error::new(code, format!("`{shown}` in row {row} of column `{column}` {cause}"))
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
