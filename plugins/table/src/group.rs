//! Counts and totals by group.

use std::collections::BTreeMap;

use planhost_sdk::{Json, Result};
use shared::decimal::Decimal;
use shared::table::{Table, cell, free_name, text};

use crate::amounts::{self, Mark};

pub fn group(
    table: &Table,
    by: Vec<String>,
    sum: Vec<String>,
    mark: Option<Mark>,
) -> Result<Table> {
    let keys = by.iter().map(|name| table.column(name)).collect::<Result<Vec<_>>>()?;
    let groups = members(table, &keys);
    let start = |members: &Vec<usize>| {
        let key = keys.iter().map(|&column| cell(&table.rows[members[0]], column).clone());
        key.chain([members.len().into()]).collect()
    };
    let mut rows: Vec<Vec<Json>> = groups.iter().map(start).collect();

    let mut columns = Vec::new();
    by.iter().for_each(|name| add_column(&mut columns, name));
    columns.push(free_name("count", |name| by.iter().chain(&sum).any(|other| other == name)));
    for name in &sum {
        let index = table.column(name)?;
        let amounts = amounts::read(table.rows.iter().map(|row| cell(row, index)), name, mark)?;
        let exact = amounts.iter().all(|amount| amount.is_integer());
        for (row, members) in rows.iter_mut().zip(&groups) {
            let total = members
                .iter()
                .map(|&member| amounts[member])
                .fold(Decimal::default(), Decimal::plus);
            row.push(total.to_number(exact)?.into());
        }
        add_column(&mut columns, name);
    }
    Ok(Table { columns, rows })
}

/// The indices of each group's rows. Cells that show the same text are the same key.
fn members(table: &Table, keys: &[usize]) -> Vec<Vec<usize>> {
    let mut groups = BTreeMap::<Vec<_>, Vec<usize>>::new();
    for (index, row) in table.rows.iter().enumerate() {
        groups
            .entry(keys.iter().map(|&column| text(cell(row, column))).collect())
            .or_default()
            .push(index);
    }
    let by_first_row: BTreeMap<_, _> =
        groups.into_values().map(|members| (members[0], members)).collect();
    by_first_row.into_values().collect()
}

fn add_column(columns: &mut Vec<String>, name: &str) {
    columns.push(free_name(name, |name| columns.iter().any(|other| other == name)));
}
