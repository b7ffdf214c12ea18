//! Pairs the rows of two tables that have the same key.

use std::collections::BTreeMap;

use planhost_sdk::{Error, Json, Level, Result, log};
use shared::decimal::Decimal;
use shared::table::{Table, cell, free_name};

use crate::amounts::{self, Mark};
use crate::column::{Column, is_empty};
use crate::keys::{self, Key, Keys};

#[planhost_sdk::data]
#[derive(Clone, Copy, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum How {
    Inner,
    Left,
    Full,
}

/// A table, and the names of its key columns.
pub struct Side<'a> {
    pub table: &'a Table,
    pub on: &'a [String],
}

pub fn join(
    left: Side,
    right: Side,
    how: Option<How>,
    keys: Option<Keys>,
    mark: Option<Mark>,
) -> Result<Table> {
    if left.on.is_empty() || left.on.len() != right.on.len() {
        let message = "`on` needs a column, and `right_on` as many columns as `on`";
        return Err(Error::new("invalid-input", message));
    }
    let (left_on, right_on) = (left.key_columns()?, right.key_columns()?);
    let mut left_keys = keys::of_rows(left.table, &left_on, keys);
    let mut right_keys = keys::of_rows(right.table, &right_on, keys);
    for (part, (left_name, right_name)) in left.on.iter().zip(right.on).enumerate() {
        let (one, other) =
            (Column::of(left.table, left_name)?, Column::of(right.table, right_name)?);
        // Between texts alone, `1.1` and `1.10` may well be two keys.
        if one.cells.iter().chain(&other.cells).any(|cell| cell.is_number()) {
            spell_numbers_alike(&one, &mut left_keys, part, mark)?;
            spell_numbers_alike(&other, &mut right_keys, part, mark)?;
        }
    }
    let (left, right) = (left.table, right.table);
    let partners = partners(&left_keys, &right_keys, keys)?;

    let mut columns = left.columns.clone();
    // Without a row on the left, there is no left column to hold the key.
    let is_shown = |column: &usize| left.rows.is_empty() || !right_on.contains(column);
    let added: Vec<_> = (0..right.columns.len()).filter(is_shown).collect();
    for &column in &added {
        columns.push(free_name(&right.columns[column], |name| columns.iter().any(|it| it == name)));
    }
    let joined = |left_row: &[Json], right_row: &[Json]| -> Vec<Json> {
        let start = (0..left.columns.len()).map(|column| cell(left_row, column));
        start.chain(added.iter().map(|&column| cell(right_row, column))).cloned().collect()
    };

    let mut rows = Vec::new();
    let mut is_paired = vec![false; right.rows.len()];
    for (left_row, partners) in left.rows.iter().zip(&partners) {
        for &partner in partners {
            is_paired[partner] = true;
            rows.push(joined(left_row, &right.rows[partner]));
        }
        if partners.is_empty() && matches!(how, Some(How::Left | How::Full)) {
            rows.push(joined(left_row, &[]));
        }
    }
    if how == Some(How::Full) {
        for (right_row, _) in right.rows.iter().zip(is_paired).filter(|(_, paired)| !paired) {
            let mut key_row = vec![Json::Null; left.columns.len().max(1)];
            for (&to, &from) in left_on.iter().zip(&right_on) {
                key_row[to] = cell(right_row, from).clone();
            }
            rows.push(joined(&key_row, right_row));
        }
    }
    let unpaired = partners.iter().filter(|partners| partners.is_empty()).count();
    if how.is_none() && unpaired > 0 {
        let fix = r#"give `how` as "left" to keep them"#;
        log(
            Level::Warn,
            format!("{unpaired} row(s) of `left` have no partner, and are left out: {fix}"),
        );
    }
    Ok(Table { columns, rows })
}

impl Side<'_> {
    fn key_columns(&self) -> Result<Vec<usize>> {
        self.on.iter().map(|name| self.table.column(name)).collect()
    }
}

/// Where `column` has a number as text, makes that `part` of the row's key what the number itself gives.
fn spell_numbers_alike(
    column: &Column,
    row_keys: &mut [Key],
    part: usize,
    mark: Option<Mark>,
) -> Result<()> {
    let texts = column.only(|cell| cell.is_string() && amounts::is_amount(cell));
    for ((key, cell), amount) in
        row_keys.iter_mut().zip(&texts.cells).zip(amounts::read(&texts, mark)?)
    {
        // Rounded, two long keys could become one.
        if !is_empty(cell)
            && let Ok(number) = amount.to_number(false)
            && Decimal::of(&number) == amount
        {
            key[part] = keys::exact(&number.into());
        }
    }
    Ok(())
}

/// For each left key, the indices of the equal right keys. A key that is all empty equals nothing.
fn partners(left: &[Key], right: &[Key], keys: Option<Keys>) -> Result<Vec<Vec<usize>>> {
    let mut by_loose_key = BTreeMap::<Key, Vec<usize>>::new();
    for (index, key) in right.iter().enumerate() {
        by_loose_key.entry(keys::loose_key(key)).or_default().push(index);
    }
    by_loose_key.retain(|key, _| !key.iter().all(String::is_empty));
    let mut partners = Vec::new();
    for key in left {
        let alike = by_loose_key.get(&keys::loose_key(key)).into_iter().flatten();
        let (equal, unequal): (Vec<usize>, Vec<usize>) =
            alike.partition(|&&index| right[index] == *key);
        if let (Some(&index), None) = (unequal.first(), keys) {
            return Err(keys::ambiguous(key, &right[index]));
        }
        partners.push(equal);
    }
    Ok(partners)
}
