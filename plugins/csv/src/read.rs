//! From text to a table whose rows all fit its header.

use planhost_sdk::{Error, Json, Level, Result, log};
use shared::fence::unfenced;
use shared::header::{self, Record, fault};
use shared::table::Table;

use crate::layout;
use crate::records::Records;

pub fn table(
    text: &str,
    delimiter: Option<char>,
    header_line: Option<usize>,
    pad_rows: bool,
) -> Result<Table> {
    let (records, stated) = records(text)?;
    let mut records = layout::at_header(records, delimiter.or(stated), header_line)?;
    let Some(header) = records.next().transpose()? else {
        let empty = || Error::new("not-a-table", "the text is empty: it has not even a header");
        return Err(header_line
            .map_or_else(empty, |line| fault("not-a-table", line, "is past the last row")));
    };
    let mut records = records.collect::<Result<Vec<_>>>()?;
    drop_repeated_headers(&mut records, &header);
    if !pad_rows {
        drop_footer(&mut records, &header);
    }

    // Spreadsheets write the empty columns to the right of a table too.
    let width = records
        .iter()
        .chain([&header])
        .map(Record::used)
        .max()
        .unwrap_or(0)
        .min(header.cells.len());
    // Some programs end every row with a delimiter. If only some rows have one more, their cells have shifted.
    let longest =
        records.iter().map(|record| record.cells.len()).min().unwrap_or(0).max(header.cells.len());
    for record in &records {
        let count = record.cells.len();
        let advice = if record.used() > width || count > longest {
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

/// Files that were joined have their header more than once.
fn drop_repeated_headers(records: &mut Vec<Record>, header: &Record) {
    let is_header = |record: &Record| header.filled() > 1 && record.cells == header.cells;
    if let Some(first) = records.iter().find(|record| is_header(record)) {
        log(
            Level::Warn,
            format!("the header is repeated on line {}; repeats are left out", first.line),
        );
        records.retain(|record| !is_header(record));
    }
}

fn drop_footer(records: &mut Vec<Record>, header: &Record) {
    let start = layout::without_footer(records, header).len();
    if let Some(Record { line, .. }) = records.get(start) {
        log(
            Level::Warn,
            format!("the table ends above line {line}; the rest is skipped as a footer"),
        );
        records.truncate(start);
    }
}

/// The records, and the delimiter that the text states.
fn records(text: &str) -> Result<(Records<'_>, Option<char>)> {
    // DOS programs end a file with Ctrl-Z.
    let text = unfenced(text.trim_end_matches('\u{1A}'));
    if let Some(kind) = other_format(text) {
        return Err(Error::new("not-a-table", format!("the text is {kind}, not CSV")));
    }
    // A code fence leaves an empty first line.
    let (text, line) = text.strip_prefix('\n').map_or((text, 1), |rest| (rest, 2));
    Ok(match stated_delimiter(text) {
        Some((delimiter, rest)) => (Records { rest, line: line + 1, delimiter }, Some(delimiter)),
        None => (Records { rest: text, line, delimiter: ',' }, None),
    })
}

/// Excel's first line `sep=;`, and the text after it.
fn stated_delimiter(text: &str) -> Option<(char, &str)> {
    let (first, rest) = text.split_once(['\r', '\n'])?;
    let stated =
        first.trim_start_matches('"').to_ascii_lowercase().strip_prefix("sep=")?.chars().next()?;
    let rest = if text[first.len()..].starts_with("\r\n") { &rest[1..] } else { rest };
    (stated.is_ascii() && stated != '"').then_some((stated, rest))
}

/// Formats that a download often gives in place of a table.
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
