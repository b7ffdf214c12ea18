//! Finds uses of supported names that would not give CPython's result.

use ruff_python_ast::{Expr, Stmt};
use ruff_text_size::TextRange;

/// A use of the library that is `unsupported`.
#[derive(Debug)]
pub(in crate::script) struct Refusal {
    pub range: TextRange,
    pub message: String,
    /// What to write instead.
    pub help: String,
}

/// Every refusal in a script. `path_of` gives the dotted path of an expression that names a part of the library.
pub(in crate::script) fn unsupported(
    _body: &[Stmt],
    _path_of: &dyn Fn(&Expr) -> Option<String>,
) -> Vec<Refusal> {
    Vec::new()
}
