//! Mistakes that valid Python hides until the script has run, or for good.

mod arguments;
mod handlers;
mod idle;

use ruff_python_ast::Expr;

use super::analysis::{Analysis, Meaning};
use super::report::Report;

pub(super) fn check(analysis: &Analysis<'_>, report: &mut Report<'_>) {
    idle::check(analysis, report);
    handlers::check(analysis, report);
    arguments::check(analysis, report);
}

/// The classes that an `except` names.
fn classes(caught: &Expr) -> &[Expr] {
    caught.as_tuple_expr().map_or(std::slice::from_ref(caught), |tuple| &tuple.elts[..])
}

/// The name of a builtin, or the last part of a library's path.
fn python_name<'s>(analysis: &'s Analysis<'_>, expr: &Expr) -> Option<&'s str> {
    match analysis.meaning(expr)? {
        Meaning::Builtin(name) => Some(name),
        Meaning::Library(path) => path.rsplit('.').next(),
        Meaning::Variable(_) => None,
    }
}
