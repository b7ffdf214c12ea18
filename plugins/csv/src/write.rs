//! CSV that spreadsheets read as text.

use std::borrow::Cow;

pub fn text<'a>(lines: impl Iterator<Item = Vec<Cow<'a, str>>>, delimiter: char) -> String {
    let mut text = String::new();
    for line in lines {
        for (index, cell) in line.iter().enumerate() {
            if index > 0 {
                text.push(delimiter);
            }
            let guard = if is_formula(cell) { "'" } else { "" };
            // Whichever delimiter a reader assumes, it must not split a cell. And an empty line is no row.
            let splits = cell.contains([delimiter, ',', ';', '\t', '"', '\n', '\r']);
            if splits || cell.trim() != cell || (cell.is_empty() && line.len() == 1) {
                text.extend(["\"", guard, &cell.replace('"', "\"\""), "\""]);
            } else {
                text.extend([guard, cell]);
            }
        }
        text.push('\n');
    }
    text
}

fn is_formula(cell: &str) -> bool {
    let starts_one = cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let is_number = || cell.splitn(2, ['e', 'E']).all(looks_like_a_number);
    cell.starts_with(['\t', '\r']) || (starts_one && !is_number())
}

fn looks_like_a_number(cell: &str) -> bool {
    let unsigned = cell.strip_prefix(['-', '+']).unwrap_or(cell);
    unsigned.ends_with(|c: char| c.is_ascii_digit())
        && unsigned.chars().all(|c| matches!(c, '0'..='9' | '.' | ','))
}
