//! From text to a table whose rows all fit its header.

use planhost_sdk::{Error, Json, Result};
use shared::table::Table;

use crate::header;
use crate::records::{Record, Records, fault};

pub fn table(
    text: &str,
    delimiter: Option<char>,
    header_line: Option<usize>,
    pad_rows: bool,
) -> Result<Table> {
    let all = records(text, delimiter)?;
    let first = header_line.map_or_else(|| header::line(all.clone()), Ok)?;
    let mut records =
        all.filter(|record| record.as_ref().map_or(true, |it| it.line >= first && it.filled() > 0));
    let Some(header) = records.next().transpose()? else {
        let empty = || Error::new("not-a-table", "the text is empty: it has not even a header");
        return Err(header_line
            .map_or_else(empty, |line| fault("not-a-table", line, "is past the last row")));
    };
    let records = records.collect::<Result<Vec<_>>>()?;

    // Spreadsheets write the empty columns to the right of a table too.
    let used = |record: &Record| {
        record.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    };
    let width =
        records.iter().chain([&header]).map(used).max().unwrap_or(0).min(header.cells.len());
    // A delimiter after every row is a habit; after just one, it is a sign that its cells have shifted.
    let longest =
        records.iter().map(|record| record.cells.len()).min().unwrap_or(0).max(header.cells.len());
    for record in &records {
        let count = record.cells.len();
        let advice = if used(record) > width || count > longest {
            "quote any cell that holds the delimiter, or give `delimiter` or `header_line`"
        } else if count < width && !pad_rows {
            "complete or remove the row, or set `pad_rows`"
        } else {
            continue;
        };
        let (line, columns) = (header.line, header.cells.len());
        let message =
            format!("has {count} cell(s), but the header on line {line} has {columns}: {advice}");
        return Err(fault("ragged-row", record.line, &message));
    }

    let row = |Record { mut cells, .. }| {
        cells.resize(width, String::new());
        cells.into_iter().map(Json::String).collect()
    };
    Ok(Table {
        columns: header::names(&header.cells[..width]),
        rows: records.into_iter().map(row).collect(),
    })
}

fn records(text: &str, delimiter: Option<char>) -> Result<Records<'_>> {
    // DOS programs end a file with Ctrl-Z.
    let text = text.trim_start_matches('\u{FEFF}').trim_end_matches('\u{1A}');
    let (text, line) = in_code_fence(text).map_or((text, 1), |inside| (inside, 2));
    if let Some(kind) = other_format(text) {
        return Err(Error::new("not-a-table", format!("the text is {kind}, not CSV")));
    }
    Ok(match stated_delimiter(text) {
        Some((stated, rest)) => {
            Records { rest, line: line + 1, delimiter: delimiter.unwrap_or(stated) }
        }
        None => Records {
            rest: text,
            line,
            delimiter: delimiter.unwrap_or_else(|| header::delimiter(text)),
        },
    })
}

/// Language models put a table between fences.
fn in_code_fence(text: &str) -> Option<&str> {
    Some(text.strip_prefix("```")?.trim_end().strip_suffix("```")?.split_once('\n')?.1)
}

/// Excel's first line `sep=;`, and the text after it.
fn stated_delimiter(text: &str) -> Option<(char, &str)> {
    let (first, rest) = text.split_once(['\r', '\n'])?;
    let stated =
        first.trim_start_matches('"').to_ascii_lowercase().strip_prefix("sep=")?.chars().next()?;
    let rest = if text[first.len()..].starts_with("\r\n") { &rest[1..] } else { rest };
    (stated.is_ascii() && stated != '"').then_some((stated, rest))
}

/// What a download gives in place of a table often enough.
fn other_format(text: &str) -> Option<&'static str> {
    let start: String = text.chars().filter(|c| !c.is_whitespace()).take(16).collect();
    let starts = |prefixes: &[&str]| {
        prefixes.iter().any(|prefix| start.to_ascii_lowercase().starts_with(prefix))
    };
    if text.contains('\0') {
        Some("binary or wrongly decoded")
    } else if starts(&["{\"", "[{", "[[", "[\""]) {
        Some("JSON")
    } else if starts(&["<!doctype", "<html", "<?xml", "<table"]) {
        Some("HTML or XML")
    } else {
        None
    }
}
