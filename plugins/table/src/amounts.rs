//! Numbers as people write them. A column is read one way throughout, and never by a guess.

use planhost_sdk::{Json, Result};
use shared::decimal::Decimal;

use crate::column::{Column, is_empty, narrow};
use crate::currency;

/// What groups thousands with either decimal mark.
const SEPARATORS: [char; 6] = [' ', '\u{A0}', '\u{202F}', '\u{2009}', '\'', '’'];

#[planhost_sdk::data]
#[derive(Clone, Copy)]
pub enum Mark {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

/// Each cell's number; an empty cell's is zero.
pub fn read(column: &Column, mark: Option<Mark>) -> Result<Vec<Decimal>> {
    require_one_currency(column)?;
    let not_a_number =
        |row, how| column.fault("not-a-number", row, &format!("is not a number{how}"));
    if let Some(mark) = mark {
        return read_with(column, mark)
            .map_err(|row| not_a_number(row, " with this `decimal_mark`"));
    }
    match (read_with(column, Mark::Point), read_with(column, Mark::Comma)) {
        (Ok(amounts), Err(_)) | (Err(_), Ok(amounts)) => Ok(amounts),
        (Ok(by_point), Ok(by_comma)) => {
            match by_point.iter().zip(&by_comma).position(|(a, b)| a != b) {
                None => Ok(by_point),
                Some(row) => {
                    let doubt = r#"may have a fraction or a thousands separator: give `decimal_mark` as "." or ",""#;
                    Err(column.fault("ambiguous-number", row, doubt))
                }
            }
        }
        (Err(by_point), Err(by_comma)) => {
            match column.cells.iter().position(|cell| !is_amount(cell)) {
                Some(row) => Err(not_a_number(row, "")),
                None => {
                    let clash = format!(
                        "has another decimal mark than {}",
                        column.place(by_point.min(by_comma))
                    );
                    Err(column.fault("ambiguous-number", by_point.max(by_comma), &clash))
                }
            }
        }
    }
}

/// Whether a cell reads as a number with either decimal mark.
pub fn is_amount(cell: &Json) -> bool {
    amount(cell, Mark::Point).or_else(|| amount(cell, Mark::Comma)).is_some()
}

/// Whether a cell is a number, and not a code such as `007`, whose zeros count.
pub fn is_quantity(cell: &Json) -> bool {
    !matches!(cell.as_str().unwrap_or_default().trim().as_bytes(), [b'0', b'0'..=b'9', ..])
        && !is_empty(cell)
        && is_amount(cell)
}

/// The error is the first row that does not read with `mark`.
fn read_with(column: &Column, mark: Mark) -> Result<Vec<Decimal>, usize> {
    column.cells.iter().enumerate().map(|(row, cell)| amount(cell, mark).ok_or(row)).collect()
}

fn require_one_currency(column: &Column) -> Result<()> {
    let sign = |cell: &Json| {
        let text: String = cell.as_str()?.chars().map(narrow).collect();
        currency::named_in(&text).next().filter(|_| is_amount(cell))
    };
    let mut signs =
        column.cells.iter().enumerate().filter_map(|(row, cell)| Some((row, sign(cell)?)));
    if let Some((_, first)) = signs.next()
        && let Some((row, _)) = signs.find(|&(_, sign)| sign != first)
    {
        return Err(column.fault(
            "mixed-currencies",
            row,
            &format!("does not go with amounts in {first}"),
        ));
    }
    Ok(())
}

fn amount(cell: &Json, mark: Mark) -> Option<Decimal> {
    match cell {
        Json::Null => Some(Decimal::default()),
        Json::Number(number) => Some(Decimal::of(number)),
        Json::String(text) if text.trim().is_empty() => Some(Decimal::default()),
        Json::String(text) if text.is_ascii() => signed(text, mark),
        Json::String(text) => signed(&text.chars().map(narrow).collect::<String>(), mark),
        _ => None,
    }
}

/// Reads `-5`, `−5`, `5-` and `(5)`, with a currency on either side of any.
fn signed(text: &str, mark: Mark) -> Option<Decimal> {
    let text = currency::trim(text);
    let in_brackets = || text.strip_prefix('(')?.strip_suffix(')');
    match text.strip_prefix(['-', '−']).or_else(|| text.strip_suffix('-')).or_else(in_brackets) {
        Some(negative) => unsigned(currency::trim(negative), mark).map(Decimal::negated),
        None => unsigned(currency::trim(text.strip_prefix('+').unwrap_or(text)), mark),
    }
}

fn unsigned(text: &str, mark: Mark) -> Option<Decimal> {
    let (decimal, thousands) = match mark {
        Mark::Point => ('.', ','),
        Mark::Comma => (',', '.'),
    };
    let (mantissa, exponent) = text.split_at(text.find(['e', 'E']).unwrap_or(text.len()));
    let (whole, fraction) = mantissa.split_once(decimal).unwrap_or((mantissa, ""));
    let groups: Vec<_> = whole.split(|c| c == thousands || SEPARATORS.contains(&c)).collect();
    let well_grouped = match groups.as_slice() {
        // India groups by twos above the thousands.
        [first, middle @ .., last] => {
            let regular = [2, 3]
                .iter()
                .any(|&size| first.len() <= size && middle.iter().all(|it| it.len() == size));
            let one_separator = !(whole.contains(thousands) && whole.contains(SEPARATORS));
            let leads = !first.is_empty() && !first.starts_with('0');
            regular && one_separator && leads && last.len() == 3 && exponent.is_empty()
        }
        _ => true,
    };
    let digits_only =
        groups.iter().chain([&fraction]).all(|part| part.bytes().all(|byte| byte.is_ascii_digit()));
    (well_grouped && digits_only)
        .then(|| Decimal::parse(&[&groups.concat(), ".", fraction, exponent].concat()))?
}
