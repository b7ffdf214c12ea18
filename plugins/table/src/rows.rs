//! Sorts and filters rows, and selects columns.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::mem::take;

use planhost_sdk::{Error, Json, Result};
use shared::table::{Table, cell};

use crate::column::{Column, is_empty};
use crate::keys::{self, Keys};
use crate::order::{self, Notation, ReadAs};
use crate::{amounts, dates};

#[planhost_sdk::data]
#[derive(Clone, Copy, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Operator {
    #[serde(rename = "==")]
    Equal,
    #[serde(rename = "!=")]
    Unequal,
    #[serde(rename = "<")]
    Less,
    #[serde(rename = "<=")]
    AtMost,
    #[serde(rename = ">")]
    Greater,
    #[serde(rename = ">=")]
    AtLeast,
    In,
    Contains,
    Empty,
    NotEmpty,
}

/// `by` has each column's name, and whether it descends. Empty cells come last, and ties keep their order.
pub fn sort(mut table: Table, by: &[(String, bool)], notation: Notation) -> Result<Table> {
    let mut indices: Vec<_> = (0..table.rows.len()).collect();
    // The sort is stable, so the column that counts most goes last.
    for (name, descending) in by.iter().rev() {
        let cells = order::read(&Column::of(&table, name)?, notation)?;
        indices.sort_by(|&a, &b| match (&cells[a], &cells[b]) {
            (Some(a), Some(b)) if *descending => b.cmp(a),
            (Some(a), Some(b)) => a.cmp(b),
            (a, b) => a.is_none().cmp(&b.is_none()),
        });
    }
    table.rows = indices.into_iter().map(|index| take(&mut table.rows[index])).collect();
    Ok(table)
}

pub fn filter(
    mut table: Table,
    name: &str,
    operator: Operator,
    value: Option<Json>,
    keys: Option<Keys>,
    notation: Notation,
) -> Result<Table> {
    let column = Column::of(&table, name)?;
    let invalid = |message: &str| Err(Error::new("invalid-input", message));
    let passes: Vec<bool> = match (operator, &value) {
        (Operator::Empty, _) => column.cells.iter().map(|cell| is_empty(cell)).collect(),
        (Operator::NotEmpty, _) => column.cells.iter().map(|cell| !is_empty(cell)).collect(),
        (_, None | Some(Json::Null)) => {
            return invalid(r#"give a `value` to compare with, or `op` as "empty" or "not_empty""#);
        }
        (Operator::In, Some(Json::Array(values))) => equal_to_any(column, values, keys, notation)?,
        (Operator::In, _) | (_, Some(Json::Array(_))) => {
            return invalid(r#"`value` is a list if `op` is "in", and only then"#);
        }
        (Operator::Equal | Operator::Unequal, Some(value)) => {
            let equal = equal_to_any(column, std::slice::from_ref(value), keys, notation)?;
            equal.into_iter().map(|equal| equal == (operator == Operator::Equal)).collect()
        }
        (Operator::Contains, Some(value)) => {
            matching_text(&column, std::slice::from_ref(value), keys, operator)?
        }
        (Operator::Less, Some(value)) => ordered(column, value, notation, Ordering::is_lt)?,
        (Operator::AtMost, Some(value)) => ordered(column, value, notation, Ordering::is_le)?,
        (Operator::Greater, Some(value)) => ordered(column, value, notation, Ordering::is_gt)?,
        (Operator::AtLeast, Some(value)) => ordered(column, value, notation, Ordering::is_ge)?,
    };
    let mut passes = passes.into_iter();
    table.rows.retain(|_| passes.next() == Some(true));
    Ok(table)
}

/// Dates and numbers are compared by what they mean, so that `5` finds `5.00`.
fn equal_to_any<'a>(
    column: Column<'a>,
    values: &'a [Json],
    keys: Option<Keys>,
    notation: Notation,
) -> Result<Vec<bool>> {
    let are_numbers = !values.is_empty() && values.iter().all(Json::is_number);
    match notation.read_as.or(are_numbers.then_some(ReadAs::Number)) {
        Some(ReadAs::Text) => matching_text(&column, values, keys, Operator::Equal),
        None if values.iter().any(dates::is_date) && column.is_mostly(dates::is_date) => {
            same_meaning(column, values, notation)
        }
        None => {
            // A word or a code among numbers is no fault here: it equals only the same text.
            let (numbers, words): (Vec<_>, Vec<_>) =
                values.iter().cloned().partition(amounts::is_quantity);
            if numbers.is_empty() || !column.is_mostly(amounts::is_amount) {
                return matching_text(&column, values, keys, Operator::Equal);
            }
            let notation = Notation { read_as: Some(ReadAs::Number), ..notation };
            let by_number = same_meaning(column.only(amounts::is_quantity), &numbers, notation)?;
            let by_text = matching_text(&column, &words, keys, Operator::Equal)?;
            Ok(by_number.into_iter().zip(by_text).map(|(number, text)| number || text).collect())
        }
        read_as => same_meaning(column, values, Notation { read_as, ..notation }),
    }
}

fn same_meaning<'a>(
    column: Column<'a>,
    values: &'a [Json],
    notation: Notation,
) -> Result<Vec<bool>> {
    let (cells, bounds) = order::read_with_bounds(column, values, notation)?;
    let passes = |cell: &Option<_>| {
        bounds.iter().any(|bound| bound.compare(cell.as_ref()) == Some(Ordering::Equal))
    };
    Ok(cells.iter().map(passes).collect())
}

fn matching_text(
    column: &Column,
    values: &[Json],
    keys: Option<Keys>,
    operator: Operator,
) -> Result<Vec<bool>> {
    let is_search = operator == Operator::Contains;
    let matches =
        |cell: &str, value: &str| if is_search { cell.contains(value) } else { cell == value };
    let values: Vec<_> = values.iter().map(keys::exact).map(|it| (keys::loose(&it), it)).collect();
    let mut passes = Vec::new();
    for cell in &column.cells {
        let exact = keys::exact(cell);
        let loose = keys::loose(&exact);
        let is_exact_match = values.iter().any(|(_, value)| matches(&exact, value));
        passes.push(match (values.iter().find(|(value, _)| matches(&loose, value)), keys) {
            _ if is_exact_match => true,
            (Some((_, value)), None) if is_search => {
                return Err(keys::ambiguous_part(&exact, value));
            }
            (Some((_, value)), None) => {
                return Err(keys::ambiguous(&[exact], std::slice::from_ref(value)));
            }
            (alike, _) => alike.is_some() && keys == Some(Keys::Loose),
        });
    }
    Ok(passes)
}

/// An empty cell is neither less nor greater than anything.
fn ordered<'a>(
    column: Column<'a>,
    value: &'a Json,
    notation: Notation,
    wanted: fn(Ordering) -> bool,
) -> Result<Vec<bool>> {
    let read_as = notation.read_as.or(value.is_number().then_some(ReadAs::Number));
    let (cells, bounds) = order::read_with_bounds(
        column,
        std::slice::from_ref(value),
        Notation { read_as, ..notation },
    )?;
    let passes = |cell: &Option<_>| {
        cell.is_some()
            && bounds.iter().any(|bound| bound.compare(cell.as_ref()).is_some_and(wanted))
    };
    Ok(cells.iter().map(passes).collect())
}

pub fn select(
    table: &Table,
    columns: Option<Vec<String>>,
    rename: BTreeMap<String, String>,
) -> Result<Table> {
    let mut names = columns.unwrap_or_else(|| table.columns.clone());
    let indices = names.iter().map(|name| table.column(name)).collect::<Result<Vec<_>>>()?;
    if table.rows.is_empty() {
        return Ok(Table::default());
    }
    for (old, new) in rename {
        let renamed = table.column(&old)?;
        let Some(at) = indices.iter().position(|&index| index == renamed) else {
            return Err(Error::new(
                "unknown-column",
                format!("`{old}` is renamed, but is not in `columns`"),
            ));
        };
        names[at] = new;
    }
    if let Some(at) = (0..names.len()).find(|&at| names[..at].contains(&names[at])) {
        return Err(Error::new(
            "invalid-input",
            format!("two columns would be called `{}`", names[at]),
        ));
    }
    let selected =
        |row: &Vec<Json>| indices.iter().map(|&index| cell(row, index).clone()).collect();
    Ok(Table { columns: names, rows: table.rows.iter().map(selected).collect() })
}
