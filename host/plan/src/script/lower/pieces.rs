//! Picks the parts of the prelude that lowered code needs.
//!
//! A piece is a top-level statement of a prelude file that binds one name starting with `_ph_` or `_Ph`.
//! It needs the pieces that it names. `name__mode` takes the place of `name` in a script that has that
//! mode. Other statements, annotations and docstrings are there for readers and mypy, and are dropped.

use std::sync::{LazyLock, OnceLock};

use foldhash::{HashMap, HashSet};
use ruff_python_ast::visitor::transformer::{self, Transformer};
use ruff_python_ast::{self as ast, Parameter, Stmt};
use ruff_python_codegen::{Generator, Indentation};

use crate::script::library;

const FILES: &[&str] = &[
    include_str!("prelude/calls.py"),
    include_str!("prelude/classes.py"),
    include_str!("prelude/contexts.py"),
    include_str!("prelude/enums.py"),
    include_str!("prelude/errors.py"),
    include_str!("prelude/functions.py"),
    include_str!("prelude/iterators.py"),
    include_str!("prelude/operators.py"),
    include_str!("prelude/overlap.py"),
    include_str!("prelude/records.py"),
    include_str!("prelude/stop.py"),
    include_str!("prelude/tasks.py"),
];

struct Piece {
    name: &'static str,
    source: &'static str,
    /// Made on first use, since a script needs few pieces and parsing all takes milliseconds.
    code: OnceLock<String>,
}

/// The pieces by their names without the mode.
static PIECES: LazyLock<HashMap<&'static str, Vec<Piece>>> = LazyLock::new(|| {
    let mut pieces = HashMap::<_, Vec<_>>::default();
    for source in FILES.iter().chain(library::PRELUDE).flat_map(|file| statements(file)) {
        if let Some(name) = bound_name(source) {
            let plain = name.split_once("__").filter(|(_, mode)| !mode.contains('_'));
            let piece = Piece { name, source, code: OnceLock::new() };
            pieces.entry(plain.map_or(name, |(plain, _)| plain)).or_default().push(piece);
        }
    }
    pieces
});

/// Splits a formatted file at each line that begins a top-level statement.
fn statements(file: &str) -> Vec<&str> {
    let (mut found, mut start, mut end) = (Vec::new(), 0, 0);
    let (mut is_in_string, mut follows_decorator) = (false, false);
    for line in file.split_inclusive('\n') {
        if !is_in_string && !line.starts_with([' ', '\n', '\r', ')', ']', '}']) {
            if !follows_decorator {
                found.push(&file[start..end]);
                start = end;
            }
            follows_decorator = line.starts_with('@');
        }
        is_in_string ^= line.contains('"') && line.matches("\"\"\"").count() % 2 == 1;
        end += line.len();
    }
    found.push(&file[start..]);
    found
}

fn bound_name(statement: &str) -> Option<&str> {
    let line = statement.lines().find(|line| !line.starts_with(['@', ' ', ')']))?;
    let rest = match line.split_once(' ') {
        Some(("def" | "class", rest)) => rest,
        Some(("import", rest)) => rest.split_once(" as ")?.1,
        _ => line,
    };
    prelude_names(rest).next().filter(|name| rest.starts_with(name))
}

/// Each identifier in `code` that could name a piece.
fn prelude_names(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| word.starts_with("_ph_") || word.starts_with("_Ph"))
}

/// The piece for `name` in a script with these modes, of which the earlier win.
fn find(name: &str, modes: &[&str]) -> Option<&'static Piece> {
    let Some(pieces) = PIECES.get(name) else {
        return PIECES.get(name.split_once("__")?.0)?.iter().find(|piece| piece.name == name);
    };
    let mut wanted = modes.iter().copied().chain([""]);
    wanted.find_map(|mode| {
        pieces.iter().find(|piece| piece.name[name.len()..].trim_start_matches('_') == mode)
    })
}

pub(super) fn exists(name: &str, modes: &[&str]) -> bool {
    find(name, modes).is_some()
}

/// Appends every piece that `code` needs, each after those that it needs in turn.
pub(super) fn append_needed(code: &str, modes: &[&str], prelude: &mut String) {
    append(code, modes, &mut HashSet::default(), prelude);
}

fn append<'c>(code: &'c str, modes: &[&str], seen: &mut HashSet<&'c str>, prelude: &mut String) {
    for name in prelude_names(code) {
        if !seen.insert(name) {
            continue;
        }
        let Some(piece) = find(name, modes) else { continue };
        if piece.name == name {
            let code = piece.code.get_or_init(|| stripped(piece.source));
            append(code, modes, seen, prelude);
            prelude.extend([code, "\n"]);
        } else {
            append(piece.name, modes, seen, prelude);
            prelude.extend([name, " = ", piece.name, "\n"]);
        }
    }
}

fn stripped(source: &str) -> String {
    let parsed = ruff_python_parser::parse_module(source).ok();
    let Some(mut statement) = parsed.and_then(|it| it.into_syntax().body.into_iter().next()) else {
        return source.trim_end().into();
    };
    Strip.visit_stmt(&mut statement);
    let code = Generator::new(&Indentation::new(" ".into()), Default::default()).stmt(&statement);
    code.trim().replace('\r', "")
}

/// Removes annotations and docstrings.
struct Strip;

impl Transformer for Strip {
    fn visit_stmt(&self, statement: &mut Stmt) {
        let (range, node_index) = Default::default();
        match statement {
            Stmt::FunctionDef(def) => def.returns = None,
            Stmt::AnnAssign(ast::StmtAnnAssign { target, value: Some(value), .. }) => {
                let (targets, value) = (vec![(**target).clone()], value.clone());
                *statement = Stmt::Assign(ast::StmtAssign { range, node_index, targets, value });
            }
            Stmt::Expr(it) if it.value.is_string_literal_expr() => {
                *statement = Stmt::Pass(ast::StmtPass { range, node_index });
            }
            _ => {}
        }
        transformer::walk_stmt(self, statement);
    }

    fn visit_parameter(&self, parameter: &mut Parameter) {
        parameter.annotation = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_piece_is_one_statement() {
        for piece in PIECES.values().flatten() {
            let parsed = ruff_python_parser::parse_module(piece.source);
            assert_eq!(parsed.map(|it| it.syntax().body.len()).ok(), Some(1), "{}", piece.name);
        }
    }

    #[test]
    fn a_mode_brings_in_only_what_it_needs() {
        let prelude = |modes: &[&str]| {
            let mut prelude = String::new();
            append_needed("_ph_act(0, {})", modes, &mut prelude);
            prelude
        };
        assert!(prelude(&[]).lines().count() < 12, "{}", prelude(&[]));
        assert!(prelude(&["catching"]).contains("_ph_failed = _ph_failed__catching\n"));
        assert!(!prelude(&["catching"]).contains("_ph_checkpoint"));
    }
}
