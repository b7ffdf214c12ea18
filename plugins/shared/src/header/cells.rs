//! Tells the names of columns from the values under them.

/// A row of a file that is not empty.
#[derive(Debug)]
pub struct Record {
    /// Where it starts, from 1.
    pub line: usize,
    /// Whether an empty row stands right above it.
    pub after_gap: bool,
    pub cells: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Empty,
    Text,
    /// A year or a date, which may name a column too.
    Period,
    /// Any other number or amount.
    Number,
}

/// How many rows under a header show what its columns hold.
const ROWS_COMPARED: usize = 5;
/// Words that stand for a missing value.
const PLACEHOLDERS: &[&str] = &[
    "#n/a", "absent", "error", "inf", "missing", "n/a", "na", "nan", "none", "null", "pending",
    "tbd", "unknown",
];

pub fn kind(cell: &str) -> Kind {
    let is_spreadsheet_error = cell.starts_with('#') && cell.ends_with(['!', '?']);
    if is_spreadsheet_error || PLACEHOLDERS.iter().any(|word| word.eq_ignore_ascii_case(cell)) {
        return Kind::Empty;
    }
    let Some(first) = cell.chars().find(|c| c.is_alphanumeric()) else {
        return Kind::Empty;
    };
    // A few letters may be a unit or a month: `5 kg`, `12.50 EUR`, `3 May 2024`.
    if !first.is_ascii_digit() || cell.chars().filter(|c| c.is_alphabetic()).count() > 3 {
        return Kind::Text;
    }
    let parts: Vec<_> = cell.split(['-', '/', '.']).collect();
    let is_year = |part: &&str| matches!(part.parse(), Ok(1900..=2100_u16));
    let is_period = !parts[0].is_empty()
        && (parts.len() == 3 || (parts.iter().any(is_year) && !cell.contains('.')));
    if is_period { Kind::Period } else { Kind::Number }
}

impl Record {
    /// How many cells hold something.
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// How many cells there are up to the last that holds something.
    pub fn used(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    /// Whether it has a cell for each name of `header`, and nothing beyond its cells.
    pub fn fits_under(&self, header: &Self) -> bool {
        self.cells.len() >= header.used() && self.used() <= header.cells.len()
    }

    pub(super) fn kinds(&self) -> impl Iterator<Item = Kind> {
        self.cells.iter().map(|cell| kind(cell))
    }

    /// Whether its cells could be the names of two columns or more.
    pub fn may_be_names(&self) -> bool {
        let periods = self.kinds().filter(|&kind| kind == Kind::Period).count();
        // One year among words is a value. Several are the columns of a table over time.
        let periods_fit = periods != 1 && self.kinds().next() != Some(Kind::Period);
        self.filled() > 1
            && periods_fit
            && self.kinds().all(|kind| kind != Kind::Number)
            && !self.cells[0].ends_with(':')
    }

    /// In how many columns it has a name, where the rows right `below` have numbers or dates.
    pub fn names_over_values(&self, below: &[Self]) -> usize {
        let rows = below.iter().take(ROWS_COMPARED).take_while(|row| row.fits_under(self));
        let rows: Vec<_> = rows.filter(|row| row.cells != self.cells).collect();
        let stands_out = |&(column, own): &(usize, Kind)| {
            let cells = rows.iter().filter_map(|row| row.cells.get(column));
            let under: Vec<_> =
                cells.map(|cell| kind(cell)).filter(|&it| it != Kind::Empty).collect();
            let is_value = |&it: &Kind| it != Kind::Text && it != own;
            // Further down, any word may stand for a value.
            matches!(own, Kind::Text | Kind::Period)
                && under.first().is_some_and(is_value)
                && under.iter().copied().filter(is_value).count() * 2 > under.len()
        };
        self.kinds().enumerate().filter(stands_out).count()
    }
}
