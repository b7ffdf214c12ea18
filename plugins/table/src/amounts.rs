//! Numbers as people write them. A column is read one way throughout, and never by a guess.

use planhost_sdk::{Error, Json, Result, json};
use shared::decimal::Decimal;
use shared::table::text;

const CURRENCIES: [char; 8] = ['$', '€', '£', '¥', '₹', '₩', '₽', '₺'];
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
pub fn read<'a>(
    cells: impl Iterator<Item = &'a Json>,
    column: &str,
    mark: Option<Mark>,
) -> Result<Vec<Decimal>> {
    let column = Column { name: column, cells: cells.collect() };
    column.require_one_currency()?;
    let not_a_number =
        |row, how| column.fault("not-a-number", row, &format!("is not a number{how}"));
    if let Some(mark) = mark {
        return column.read(mark).map_err(|row| not_a_number(row, " with this `decimal_mark`"));
    }
    match (column.read(Mark::Point), column.read(Mark::Comma)) {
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
            let unreadable = |cell: &&Json| {
                amount(cell, Mark::Point).or_else(|| amount(cell, Mark::Comma)).is_none()
            };
            let mixed = || {
                let clash =
                    format!("has another decimal mark than row {}", by_point.min(by_comma) + 1);
                column.fault("ambiguous-number", by_point.max(by_comma), &clash)
            };
            Err(column
                .cells
                .iter()
                .position(unreadable)
                .map_or_else(mixed, |row| not_a_number(row, "")))
        }
    }
}

struct Column<'a> {
    name: &'a str,
    cells: Vec<&'a Json>,
}

impl Column<'_> {
    /// The error is the first row that does not read with `mark`.
    fn read(&self, mark: Mark) -> Result<Vec<Decimal>, usize> {
        self.cells.iter().enumerate().map(|(row, cell)| amount(cell, mark).ok_or(row)).collect()
    }

    fn require_one_currency(&self) -> Result<()> {
        let sign = |cell: &Json| cell.as_str()?.chars().find(|c| CURRENCIES.contains(c));
        let mut signs =
            self.cells.iter().enumerate().filter_map(|(row, cell)| Some((row, sign(cell)?)));
        let Some((_, first)) = signs.next() else { return Ok(()) };
        let mixed = |(row, _)| {
            Err(self.fault(
                "mixed-currencies",
                row,
                &format!("cannot be added to amounts in {first}"),
            ))
        };
        signs.find(|&(_, sign)| sign != first).map_or(Ok(()), mixed)
    }

    fn fault(&self, code: &str, index: usize, cause: &str) -> Error {
        let (row, column, value) = (index + 1, self.name, self.cells[index]);
        Error::new(code, format!("`{}` in row {row} of column `{column}` {cause}", text(value)))
            .details(json!({"row": row, "column": column, "value": value}))
    }
}

fn amount(cell: &Json, mark: Mark) -> Option<Decimal> {
    match cell {
        Json::Null => Some(Decimal::default()),
        Json::Number(number) => Some(Decimal::of(number)),
        Json::String(text) if text.trim().is_empty() => Some(Decimal::default()),
        Json::String(text) => signed(text, mark),
        _ => None,
    }
}

/// Reads `-5`, `−5`, `5-` and `(5)`, with a currency sign on either side of any.
fn signed(text: &str, mark: Mark) -> Option<Decimal> {
    fn bare(text: &str) -> &str {
        text.trim_matches(|c: char| c.is_whitespace() || CURRENCIES.contains(&c))
    }
    let text = bare(text);
    let in_brackets = || text.strip_prefix('(')?.strip_suffix(')');
    match text.strip_prefix(['-', '−']).or_else(|| text.strip_suffix('-')).or_else(in_brackets) {
        Some(negative) => unsigned(bare(negative), mark).map(Decimal::negated),
        None => unsigned(bare(text.strip_prefix('+').unwrap_or(text)), mark),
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
