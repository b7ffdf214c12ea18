//! Explains a faulty regular expression.

use std::fmt::Display;

/// Makes one line of an error of the regex crate.
pub fn fault(pattern: &str, error: &dyn Display) -> String {
    // The lines before the last draw the pattern and a caret.
    let report = error.to_string();
    let cause = report.lines().last().unwrap_or_default().trim_start_matches("error: ");
    format!("`{pattern}` is not a regular expression: {cause}")
}
