//! The header of a table in a CSV file or a sheet: which row it is, and what its columns are called.

mod cells;
mod search;

use planhost_sdk::{Error, Level, Result, json, log};

pub use self::cells::Record;
pub use self::search::{Found, search};
use crate::table::free_name;

/// How many records show a table's shape.
pub const SAMPLE: usize = 100;

/// A fault of the table, at a line that the details carry too.
pub fn fault(code: &str, line: usize, message: &str) -> Error {
    Error::new(code, format!("line {line} {message}")).details(json!({ "line": line }))
}

/// The line of the header that was found. Warns of what is skipped, and fails if the search was in doubt.
pub fn line(sample: &[Record], found: Found) -> Result<usize> {
    let line = sample.get(found.header).map_or(1, |header| header.line);
    if let Some(rival) = found.rival {
        let rival = sample[rival].line;
        let doubt = format!(
            "may be the header, or stand above a header on line {line}: give `header_line` as {rival} or {line}"
        );
        return Err(fault("ambiguous-header", rival, &doubt));
    }
    if found.header > 0 {
        log(
            Level::Warn,
            format!("the header is on line {line}; what stands above it is skipped as a title"),
        );
    }
    Ok(line)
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
