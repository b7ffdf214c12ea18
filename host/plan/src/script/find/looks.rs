//! Tells code from prose and from data. `Sorry` and `Plan: [1]` are valid Python too.

use ruff_python_ast::token::TokenKind;
use ruff_python_ast::visitor::{Visitor, walk_expr};
use ruff_python_ast::{Expr, Stmt};
use ruff_python_parser::{Mode, lexer};
use ruff_text_size::Ranged;

const OPENERS: [&str; 6] = ["def ", "async def ", "import ", "try:", "await ", "\"\"\""];
const BLOCK_OPENERS: [&str; 5] = ["for ", "if ", "while ", "with ", "class "];
/// How many tokens are searched for two words in a row.
const MAX_SAMPLED: usize = 64;

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Whether the first line is so like Python that the text was meant as a script, even if it is broken.
pub(super) fn opens_as_python(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim);
    let Some(line) = lines.find(|line| !line.is_empty() && !line.starts_with('#')) else {
        return false;
    };
    let after_name = line.trim_start_matches(|it| is_word(it) || it == '.');
    let has_name = after_name.len() < line.len() && !line.starts_with(char::is_numeric);
    let is_assignment =
        after_name.trim_start().strip_prefix('=').is_some_and(|value| !value.starts_with('='));
    OPENERS.iter().any(|opener| line.starts_with(opener))
        || BLOCK_OPENERS.iter().any(|opener| line.starts_with(opener)) && line.ends_with(':')
        || line.starts_with("from ") && line.contains(" import ")
        || has_name && (after_name.starts_with('(') || is_assignment)
}

/// Whether the text is not worth parsing.
pub(super) fn opens_as_prose(text: &str) -> bool {
    let mut lexer = lexer::lex(text, Mode::Module);
    let mut previous = TokenKind::Newline;
    for _ in 0..MAX_SAMPLED {
        match (previous, lexer.next_token()) {
            (TokenKind::Name, TokenKind::Name) | (_, TokenKind::Unknown) => return true,
            (_, token) => previous = token,
        }
    }
    // A value without a call is JSON, however large.
    text.trim_start().starts_with(['[', '{']) && !has_call(text)
}

/// Each dotted name that a bracket follows at once.
pub(super) fn callees(text: &str) -> impl Iterator<Item = &str> {
    let before = text.split_inclusive('(').filter_map(|part| part.strip_suffix('('));
    let names = before.map(|it| &it[it.trim_end_matches(|it| is_word(it) || it == '.').len()..]);
    names.filter(|name| name.ends_with(is_word))
}

pub(super) fn has_call(text: &str) -> bool {
    callees(text).next().is_some()
}

/// Whether the statements do anything that words, numbers and JSON do not.
pub(super) fn is_code(body: &[Stmt]) -> bool {
    body.iter().any(|stmt| match stmt {
        Stmt::Expr(_) | Stmt::AnnAssign(_) => computes(stmt),
        Stmt::Pass(_) | Stmt::Break(_) | Stmt::Continue(_) => false,
        _ => true,
    })
}

/// Whether the statements only spell out values, and perhaps name them.
pub(in crate::script) fn is_data(body: &[Stmt]) -> bool {
    body.iter().all(|stmt| match stmt {
        Stmt::Expr(it) => is_spelt_out(&it.value),
        Stmt::Assign(it) => is_spelt_out(&it.value),
        Stmt::AnnAssign(it) => it.value.as_deref().is_none_or(is_spelt_out),
        _ => false,
    })
}

fn is_spelt_out(expr: &Expr) -> bool {
    match expr {
        Expr::List(list) => list.iter().all(is_spelt_out),
        Expr::Tuple(tuple) => tuple.iter().all(is_spelt_out),
        Expr::Dict(dict) => dict.iter_values().all(is_spelt_out),
        Expr::UnaryOp(unary) => unary.operand.is_literal_expr(),
        Expr::Name(name) => matches!(name.id.as_str(), "true" | "false" | "null"),
        _ => expr.is_literal_expr(),
    }
}

fn computes(stmt: &Stmt) -> bool {
    let mut search = Computation(false);
    search.visit_stmt(stmt);
    search.0
}

struct Computation(bool);

impl Visitor<'_> for Computation {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            // `Yes (probably)` is prose.
            Expr::Call(call) if call.func.end() == call.arguments.start() => self.0 = true,
            Expr::ListComp(_) | Expr::DictComp(_) | Expr::SetComp(_) | Expr::FString(_) => {
                self.0 = true;
            }
            _ if self.0 => {}
            _ => walk_expr(self, expr),
        }
    }
}
