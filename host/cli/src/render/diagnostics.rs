//! What the checker has to say.

use std::io;

use planhost::{Diagnostic, Rejected, Report, Severity, Source};

use super::screen::wants_colour;
use super::{count, json, note, one_line};
use crate::exit::Exit;
use crate::options::Shared;

/// More than anyone reads; `--json` has them all.
const MOST_SHOWN: usize = 100;

/// Each diagnostic with its line and a caret, on standard error. Errors are the last to be left out.
pub fn diagnostics(all: &[Diagnostic], source: &Source) {
    let mut shown: Vec<&Diagnostic> = all.iter().collect();
    if shown.len() > MOST_SHOWN {
        shown.sort_by_key(|diagnostic| diagnostic.severity != Severity::Error);
        shown.truncate(MOST_SHOWN);
    }
    for diagnostic in &shown {
        note(format_args!("{}\n", diagnostic.render(source, wants_colour()).trim_end()));
    }
    if all.len() > shown.len() {
        note(format_args!("… and {} more; --json lists them all.", all.len() - shown.len()));
    }
}

/// Tells why a plan does not run.
pub fn rejected(rejected: &Rejected, shared: &Shared) -> io::Result<Exit> {
    if shared.json {
        json(&Report::from(rejected))?;
    } else {
        diagnostics(rejected.diagnostics(), rejected.plan());
        let name = one_line(rejected.plan().name());
        note(format_args!("{name} was rejected{}; nothing ran.", tally(rejected.diagnostics())));
    }
    Ok(Exit::Rejected)
}

/// Such as ` (2 errors, 1 warning)`; empty if there is nothing to count.
pub fn tally(diagnostics: &[Diagnostic]) -> String {
    let errors =
        diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error).count();
    let kinds = [(errors, "error"), (diagnostics.len() - errors, "warning")];
    let parts: Vec<String> =
        kinds.into_iter().filter(|kind| kind.0 > 0).map(|(n, noun)| count(n, noun)).collect();
    if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(", ")) }
}
