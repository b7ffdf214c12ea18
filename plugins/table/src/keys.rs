//! Decides which cells count as the same.

use planhost_sdk::{Error, Json, json};
use shared::table::{Table, cell, text};
use unicode_normalization::UnicodeNormalization;

use crate::column::narrow;

#[planhost_sdk::data]
#[derive(Clone, Copy, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Keys {
    Exact,
    Loose,
}

/// The cells of one row that make its key.
pub type Key = Vec<String>;

/// The text that a cell shows.
pub fn exact(cell: &Json) -> String {
    match cell {
        // `2.0` is the key `2`.
        Json::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        // An accent may be part of its letter or follow it.
        Json::String(text) if !text.is_ascii() => text.nfc().collect(),
        _ => text(cell).into_owned(),
    }
}

/// `exact` text without its case, spacing and width.
pub fn loose(exact: &str) -> String {
    let unspaced: String = exact.chars().filter(|c| !c.is_whitespace()).map(narrow).collect();
    // Through upper case, so that `ß` meets `SS`.
    unspaced.to_uppercase().to_lowercase()
}

pub fn loose_key(key: &[String]) -> Key {
    key.iter().map(|part| loose(part)).collect()
}

/// Each row's key. It is exact unless `keys` is loose.
pub fn of_rows(table: &Table, columns: &[usize], keys: Option<Keys>) -> Vec<Key> {
    let part = |cell| if keys == Some(Keys::Loose) { loose(&exact(cell)) } else { exact(cell) };
    let key = |row| columns.iter().map(|&column| part(cell(row, column))).collect();
    table.rows.iter().map(Vec::as_slice).map(key).collect()
}

pub fn ambiguous(one: &[String], other: &[String]) -> Error {
    let (one, other) = (one.join(", "), other.join(", "));
    let fix = r#"give `keys` as "loose" to treat them as one, or as "exact" to keep them apart"#;
    Error::new(
        "ambiguous-key",
        format!("`{one}` and `{other}` differ only in case or spacing: {fix}"),
    )
    .details(json!({"values": [one, other]}))
}

pub fn ambiguous_part(whole: &str, part: &str) -> Error {
    let fix = r#"give `keys` as "loose" to ignore them, or as "exact" to heed them"#;
    let message =
        format!("`{whole}` contains `{part}` only if case and spacing are ignored: {fix}");
    Error::new("ambiguous-key", message).details(json!({"values": [whole, part]}))
}
