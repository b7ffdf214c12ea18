//! Counts and summarises rows by group.

use std::collections::BTreeMap;

use planhost_sdk::{Json, Level, Result, log};
use shared::decimal::Decimal;
use shared::table::{Table, cell, free_name, text};
use unicode_normalization::UnicodeNormalization;

use crate::amounts;
use crate::column::{Column, is_empty};
use crate::keys::{self, Key, Keys};
use crate::order::{self, Comparable, Notation};

/// How the label of a row of totals starts, in lower case.
const TOTAL_LABELS: [&str; 12] = [
    "total",
    "totals",
    "grand total",
    "subtotal",
    "closing balance",
    "ending balance",
    "endsaldo",
    "gesamtsumme",
    "summe",
    "gesamt",
    "итого",
    "合計",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Summary {
    Sum,
    Min,
    Max,
    Mean,
}

/// `summaries` has what to compute, and of which column.
pub fn group(
    mut table: Table,
    by: &[String],
    summaries: &[(Summary, String)],
    keys: Option<Keys>,
    notation: Notation,
) -> Result<Table> {
    let key_columns = by.iter().map(|name| table.column(name)).collect::<Result<Vec<_>>>()?;
    if ends_with_totals(&table, summaries, notation)? {
        let row = table.rows.len();
        log(Level::Warn, format!("row {row} is the total of the rows above it, and is left out"));
        table.rows.pop();
    } else if let [_, .., last] = table.rows.as_slice()
        && let Some(label) = last.iter().find(|cell| names_a_total(cell))
    {
        let (row, label) = (table.rows.len(), text(label));
        let fix = "if it is a total, remove it with table.filter";
        log(
            Level::Warn,
            format!("row {row} is labelled `{label}`, and is counted like the others: {fix}"),
        );
    }
    let groups = groups(&keys::of_rows(&table, &key_columns, keys), keys)?;

    let start = |members: &Vec<usize>| {
        let key = key_columns.iter().map(|&column| cell(&table.rows[members[0]], column).clone());
        key.chain([members.len().into()]).collect()
    };
    let mut rows: Vec<Vec<Json>> = groups.iter().map(start).collect();
    let mut names = Vec::new();
    for (summary, name) in summaries {
        let column = Column::of(&table, name)?;
        for (row, value) in rows.iter_mut().zip(summarise(*summary, &column, &groups, notation)?) {
            row.push(value);
        }
        names.push(match summary {
            Summary::Sum => name.clone(),
            Summary::Min => format!("min_{name}"),
            Summary::Max => format!("max_{name}"),
            Summary::Mean => format!("mean_{name}"),
        });
    }

    let count = free_name("count", |name| by.iter().chain(&names).any(|other| other == name));
    let mut columns = Vec::new();
    for name in by.iter().chain([&count]).chain(&names) {
        columns.push(free_name(name, |name| columns.iter().any(|other| other == name)));
    }
    Ok(Table { columns, rows })
}

/// One value for each group. Empty cells do not count.
fn summarise(
    summary: Summary,
    column: &Column,
    groups: &[Vec<usize>],
    notation: Notation,
) -> Result<Vec<Json>> {
    let mut values = Vec::new();
    if let Summary::Min | Summary::Max = summary {
        let cells = order::read(column, notation)?;
        for members in groups {
            let filled = members.iter().filter_map(|&row| Some((cells[row].as_ref()?, row)));
            values.push(match if summary == Summary::Min { filled.min() } else { filled.max() } {
                Some((Comparable::Number(number), _)) => number.to_number(false)?.into(),
                Some((_, row)) => column.cells[row].clone(),
                None => Json::Null,
            });
        }
        return Ok(values);
    }
    let amounts = amounts::read(column, notation.decimal_mark)?;
    let exact = amounts.iter().all(|amount| amount.is_integer());
    for members in groups {
        let sum = total(members.iter().map(|&row| amounts[row]));
        values.push(if summary == Summary::Sum {
            sum.to_number(exact)?.into()
        } else {
            let filled = members.iter().filter(|&&row| !is_empty(column.cells[row])).count();
            let mean = sum.divided_by(Decimal::of(&filled.into()));
            mean.map(|mean| mean.to_number(false)).transpose()?.into()
        });
    }
    Ok(values)
}

fn total(amounts: impl Iterator<Item = Decimal>) -> Decimal {
    amounts.fold(Decimal::default(), Decimal::plus)
}

/// Whether a cell starts with the label of a total as a whole word, which `TotalEnergies` does not.
fn names_a_total(cell: &Json) -> bool {
    let cell = text(cell).trim().to_lowercase();
    TOTAL_LABELS
        .iter()
        .filter_map(|label| cell.strip_prefix(label))
        .any(|rest| !rest.starts_with(char::is_alphabetic))
}

/// Whether the last row is labelled as a total and adds up to one. Counted in, it would double the sums.
fn ends_with_totals(
    table: &Table,
    summaries: &[(Summary, String)],
    notation: Notation,
) -> Result<bool> {
    let [_, _, .., last] = table.rows.as_slice() else { return Ok(false) };
    let is_label = |cell: &Json| {
        TOTAL_LABELS.iter().any(|label| text(cell).trim().to_lowercase().starts_with(label))
    };
    if !last.iter().any(is_label) {
        return Ok(false);
    }
    for (_, name) in summaries {
        // A column that holds no numbers tells nothing here, and fails later if it must hold them.
        if let Ok(amounts) = amounts::read(&Column::of(table, name)?, notation.decimal_mark)
            && let Some((&stated, above)) = amounts.split_last()
            && stated != Decimal::default()
            && stated == total(above.iter().copied())
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The indices of each group's rows, with the groups in the order of their first rows.
fn groups(row_keys: &[Key], keys: Option<Keys>) -> Result<Vec<Vec<usize>>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut indices = BTreeMap::new();
    for (row, key) in row_keys.iter().enumerate() {
        let index = *indices.entry(key).or_insert(groups.len());
        match groups.get_mut(index) {
            Some(members) => members.push(row),
            None => groups.push(vec![row]),
        }
    }
    if keys.is_none() {
        let distinct = || groups.iter().map(|members| &row_keys[members[0]]);
        if let Some((one, other)) = first_alike(distinct(), keys::loose) {
            return Err(keys::ambiguous(one, other));
        }
        // `Acme Inc` and `Acme Inc.` are more likely a slip than two firms, but that is not for this code to say.
        let plain =
            |part: &str| keys::loose(&part.nfkd().collect::<String>()).trim_end_matches('.').into();
        if let Some((one, other)) = first_alike(distinct(), plain) {
            let (one, other) = (one.join(", "), other.join(", "));
            log(Level::Warn, format!("`{one}` and `{other}` look alike, but are separate groups"));
        }
    }
    Ok(groups)
}

/// The first two keys that `simplify` makes equal.
fn first_alike<'a>(
    mut distinct: impl Iterator<Item = &'a Key>,
    simplify: fn(&str) -> String,
) -> Option<(&'a Key, &'a Key)> {
    let mut seen = BTreeMap::<Key, _>::new();
    distinct.find_map(|key| {
        Some((seen.insert(key.iter().map(|part| simplify(part)).collect(), key)?, key))
    })
}
