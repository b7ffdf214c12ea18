//! Counts and totals by group.

use std::borrow::Cow;
use std::collections::BTreeMap;

use planhost_sdk::{Json, Level, Result, log};
use shared::decimal::Decimal;
use shared::table::{Table, cell, free_name, text};
use unicode_normalization::UnicodeNormalization;

use crate::amounts::{self, Mark};

/// How the label of a row of totals starts, in lower case.
const TOTAL_LABELS: [&str; 6] = ["total", "grand total", "summe", "gesamt", "итого", "合計"];

pub fn group(
    table: &Table,
    by: Vec<String>,
    sum: Vec<String>,
    mark: Option<Mark>,
) -> Result<Table> {
    let keys = by.iter().map(|name| table.column(name)).collect::<Result<Vec<_>>>()?;
    let read = |name: &String| {
        let column = table.column(name)?;
        amounts::read(table.rows.iter().map(|row| cell(row, column)), name, mark)
    };
    let amounts = sum.iter().map(read).collect::<Result<Vec<_>>>()?;
    let data = without_totals(&table.rows, &amounts);
    let groups = members(data, &keys);

    let start = |members: &Vec<usize>| {
        let key = keys.iter().map(|&column| cell(&data[members[0]], column).clone());
        key.chain([members.len().into()]).collect()
    };
    let mut rows: Vec<Vec<Json>> = groups.iter().map(start).collect();
    warn_of_near_twins(rows.iter().map(|row| &row[..keys.len()]));
    for amounts in &amounts {
        let exact = amounts.iter().all(|amount| amount.is_integer());
        for (row, members) in rows.iter_mut().zip(&groups) {
            row.push(total(members.iter().map(|&member| amounts[member])).to_number(exact)?.into());
        }
    }

    let count = free_name("count", |name| by.iter().chain(&sum).any(|other| other == name));
    let mut columns = Vec::new();
    for name in by.iter().chain([&count]).chain(&sum) {
        columns.push(free_name(name, |name| columns.iter().any(|other| other == name)));
    }
    Ok(Table { columns, rows })
}

fn total(amounts: impl Iterator<Item = Decimal>) -> Decimal {
    amounts.fold(Decimal::default(), Decimal::plus)
}

/// Leaves out a last row that is labelled as a total and adds up to one: it would double the sums.
fn without_totals<'a>(rows: &'a [Vec<Json>], amounts: &[Vec<Decimal>]) -> &'a [Vec<Json>] {
    let Some((last, above @ [_, _, ..])) = rows.split_last() else { return rows };
    let is_label =
        |cell: &Json| TOTAL_LABELS.iter().any(|label| text(cell).to_lowercase().starts_with(label));
    let adds_up = |column: &Vec<Decimal>| {
        let stated = column[above.len()];
        stated != Decimal::default() && stated == total(column[..above.len()].iter().copied())
    };
    if !(last.iter().any(is_label) && amounts.iter().any(adds_up)) {
        return rows;
    }
    log(
        Level::Warn,
        format!("row {} is the total of the rows above it, and is left out", rows.len()),
    );
    above
}

/// The indices of each group's rows. Cells that show the same text are the same key.
fn members(rows: &[Vec<Json>], keys: &[usize]) -> Vec<Vec<usize>> {
    let shown = |cell| match text(cell) {
        text if text.is_ascii() => text,
        // An accent may be part of its letter or follow it.
        text => Cow::Owned(text.nfd().collect()),
    };
    let mut groups = BTreeMap::<Vec<_>, Vec<usize>>::new();
    for (index, row) in rows.iter().enumerate() {
        groups
            .entry(keys.iter().map(|&column| shown(cell(row, column))).collect())
            .or_default()
            .push(index);
    }
    let by_first_row: BTreeMap<_, _> =
        groups.into_values().map(|members| (members[0], members)).collect();
    by_first_row.into_values().collect()
}

/// `North` and `NORTH.` are two groups, but more often a slip than not. One warning is enough to make someone look.
fn warn_of_near_twins<'a>(keys: impl Iterator<Item = &'a [Json]>) {
    let loose =
        |key: &str| key.nfkd().collect::<String>().trim().trim_end_matches('.').to_lowercase();
    let mut seen = BTreeMap::new();
    for key in keys {
        let key = key.iter().map(text).collect::<Vec<_>>().join(", ");
        if let Some(twin) = seen.insert(loose(&key), key.clone()).filter(|twin| *twin != key) {
            return log(
                Level::Warn,
                format!("`{twin}` and `{key}` look alike, but are separate groups"),
            );
        }
    }
}
