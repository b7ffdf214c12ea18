//! Finds a table's delimiter and header, and names its columns.

use planhost_sdk::{Level, Result, log};
use shared::table::free_name;

use crate::records::{Record, Records, fault};

/// In a tie the first wins: commas turn up inside cells far more often than tabs or semicolons do.
const DELIMITERS: [char; 4] = ['\t', ';', ',', '|'];
/// How many records show a table's shape.
const SAMPLE: usize = 100;

/// The delimiter that gives the most records one width, of two cells or more.
pub fn delimiter(text: &str) -> char {
    let agreement = |&delimiter: &char| {
        let (width, count) = usual_width(&sample(Records { rest: text, line: 1, delimiter }));
        if width > 1 { count } else { 0 }
    };
    DELIMITERS
        .into_iter()
        .rev()
        .filter(|delimiter| agreement(delimiter) > 0)
        .max_by_key(agreement)
        .unwrap_or(',')
}

/// The line of the first record that is not part of a title.
pub fn line(records: Records) -> Result<usize> {
    let sample = sample(records);
    let widest = sample.iter().map(Record::filled).max().unwrap_or(0);
    let (width, _) = usual_width(&sample);
    let is_title = |pair: &[Record]| {
        let (record, next) = (&pair[0], &pair[1]);
        let lone_cell = record.filled() == 1 && (widest > 2 || !record.cells[0].is_empty());
        // Such as `Exported,2024-05-01`. Only its width or the gap below tells it from a header with blank names.
        let note =
            record.filled() * 2 <= widest && record.cells.last().is_some_and(String::is_empty);
        let narrow = record.cells.len() < width;
        let above_gap = sample
            .windows(2)
            .any(|gap| gap[0].line >= record.line && gap[1].line > gap[0].line + 1);
        let set_apart = (narrow || note)
            && above_gap
            && (next.line > record.line + 1 || next.filled() < widest);
        width > 1 && (lone_cell || set_apart)
    };
    let titles = sample.windows(2).take_while(|pair| is_title(pair)).count();
    let Some(header) = sample.get(titles) else { return Ok(1) };
    if let Some(title) = sample.first().filter(|_| titles > 0) {
        // Column names may be years, but not under a lone cell that could itself be the header.
        let suspect = if widest > 2 { &header.cells[..1] } else { &header.cells[..] };
        if suspect.iter().any(|cell| looks_like_a_number(cell)) {
            let doubt = format!(
                "may be a title or the header, as line {} holds numbers: give `header_line`",
                header.line
            );
            return Err(fault("ambiguous-header", title.line, &doubt));
        }
        log(
            Level::Info,
            format!(
                "the header is on line {}; what stands above it is skipped as a title",
                header.line
            ),
        );
    }
    Ok(header.line)
}

/// Gives each blank or repeated name a new one, so that no column hides another.
pub fn names(written: &[String]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for (number, name) in (1..).zip(written) {
        if !name.is_empty() && !names.contains(name) {
            names.push(name.clone());
            continue;
        }
        let (wanted, flaw) = match name.as_str() {
            "" => (format!("column_{number}"), "has no name".to_owned()),
            _ => (name.clone(), format!("repeats the name `{name}`")),
        };
        let free =
            free_name(&wanted, |name| names.iter().chain(written).any(|other| other == name));
        log(Level::Warn, format!("column {number} {flaw}, and is called `{free}`"));
        names.push(free);
    }
    names
}

fn sample(records: Records) -> Vec<Record> {
    records.map_while(Result::ok).filter(|record| record.filled() > 0).take(SAMPLE).collect()
}

/// The commonest number of cells, and how many records have it. In a tie, the later record's.
fn usual_width(sample: &[Record]) -> (usize, usize) {
    let widths = || sample.iter().map(|record| record.cells.len());
    let counted = widths().map(|width| (width, widths().filter(|&other| other == width).count()));
    counted.max_by_key(|&(_, count)| count).unwrap_or_default()
}

pub fn looks_like_a_number(cell: &str) -> bool {
    let unsigned = cell.strip_prefix(['-', '+']).unwrap_or(cell);
    unsigned.ends_with(|c: char| c.is_ascii_digit())
        && unsigned.chars().all(|c| matches!(c, '0'..='9' | '.' | ','))
}
