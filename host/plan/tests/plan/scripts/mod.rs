//! Plans written in Python.

mod calls;
mod corpus;
mod finding;
mod following;
mod limits;
mod mistakes;
mod names;
mod planted;
mod ports;
mod realistic;

use std::sync::{Arc, LazyLock};

use planhost_plan::ir::Program;
use planhost_plan::{Catalog, Diagnostic, Source};
use serde_json::Value as Json;

use crate::support::diagnostics_of;

/// The shared catalog, and tools with nested outputs and awkward names.
static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
    let files = [include_str!("../../tools.json"), include_str!("tools.json")];
    Catalog::from_tools(
        &files.map(|text| serde_json::from_str::<Vec<Json>>(text).unwrap()).concat(),
    )
});

fn file(script: &str) -> Source {
    Source::from_bytes("plan.py", script)
}

fn diagnostics(script: &str) -> Vec<Diagnostic> {
    diagnostics_of(CATALOG.check(file(script)))
}

#[track_caller]
fn program(script: &str) -> Arc<Program> {
    let list = CATALOG.check(file(script)).unwrap_or_else(|rejected| panic!("{rejected}{script}"));
    Arc::clone(list.program())
}

/// Why a script does not get exactly the diagnostics that it is marked with. `«code|` marks the
/// place of one, and `«code?|` that of a warning.
fn misjudgement(marked: &str) -> Option<String> {
    let mut pieces = marked.split('«');
    let mut script = pieces.next().unwrap().to_owned();
    let mut expected = Vec::new();
    for piece in pieces {
        let (code, rest) = piece.split_once('|').unwrap();
        let column = script.rsplit('\n').next().unwrap().chars().count() + 1;
        expected.push((code.to_owned(), script.matches('\n').count() + 1, column));
        script += rest;
    }
    let found = diagnostics(&script);
    let place = |it: &Diagnostic| {
        let mark = if it.severity == planhost_plan::Severity::Warning { "?" } else { "" };
        (format!("{}{mark}", it.code), it.line, it.column)
    };
    let lines: String = found.iter().map(|it| format!("{it}\n")).collect();
    (!found.iter().map(place).eq(expected)).then(|| format!("{marked}\n-- gives:\n{lines}"))
}

#[track_caller]
fn judge(scripts: impl IntoIterator<Item = impl AsRef<str>>) {
    let wrong: Vec<String> =
        scripts.into_iter().filter_map(|it| misjudgement(it.as_ref())).collect();
    assert!(
        wrong.is_empty(),
        "{} wrong:\n\n{}",
        wrong.len(),
        wrong[..wrong.len().min(20)].join("\n")
    );
}
