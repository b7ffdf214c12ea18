//! Puts a column's cells in order: as numbers, dates or text, whichever it holds.

use planhost_sdk::{Json, Result};
use shared::decimal::Decimal;
use shared::table::text;
use unicode_normalization::UnicodeNormalization;

use crate::amounts::{self, Mark};
use crate::column::{Column, is_empty};
use crate::dates::{self, Date, Order};

#[planhost_sdk::data]
#[derive(Clone, Copy)]
#[serde(rename_all = "lowercase")]
pub enum ReadAs {
    Text,
    Number,
    Dmy,
    Mdy,
}

/// What the caller says of how cells are written.
#[derive(Clone, Copy)]
pub struct Notation {
    pub decimal_mark: Option<Mark>,
    pub read_as: Option<ReadAs>,
}

/// A cell in the form in which it is compared. All cells of a column have the same variant.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Comparable {
    Number(Decimal),
    Date(Date),
    Text(String),
}

/// `None` for an empty cell.
pub fn read(column: &Column, notation: Notation) -> Result<Vec<Option<Comparable>>> {
    let filled: Vec<_> = column.cells.iter().copied().filter(|cell| !is_empty(cell)).collect();
    // A stray word among numbers is a fault. Read as text, the column would put 10 before 9.
    let mostly = |test: fn(&Json) -> bool| {
        filled.iter().filter(|cell| test(cell)).count() * 2 >= filled.len()
    };
    let as_dates = |order| {
        let dates = dates::read(column, order)?;
        Ok(dates.into_iter().map(|date| date.map(Comparable::Date)).collect())
    };
    match notation.read_as {
        Some(ReadAs::Dmy) => as_dates(Some(Order::DayFirst)),
        Some(ReadAs::Mdy) => as_dates(Some(Order::MonthFirst)),
        Some(ReadAs::Number) => as_numbers(column, notation),
        None if mostly(|cell| cell.as_str().is_some_and(dates::is_date)) => as_dates(None),
        None if mostly(amounts::is_amount) => as_numbers(column, notation),
        Some(ReadAs::Text) | None => Ok(column.cells.iter().map(|cell| as_text(cell)).collect()),
    }
}

fn as_numbers(column: &Column, notation: Notation) -> Result<Vec<Option<Comparable>>> {
    let numbers = amounts::read(column, notation.decimal_mark)?.into_iter().zip(&column.cells);
    Ok(numbers
        .map(|(number, cell)| (!is_empty(cell)).then_some(Comparable::Number(number)))
        .collect())
}

/// In lower case and with accents split off, so that `école` comes before `Zoo`.
fn as_text(cell: &Json) -> Option<Comparable> {
    (!is_empty(cell)).then(|| Comparable::Text(text(cell).trim().to_lowercase().nfd().collect()))
}
