//! Bounds a script's size and depth, so that every pass may recurse over its tree.
//!
//! Merely dropping a deep tree overflows the stack. So a loose bound is taken from the tokens before
//! there is a tree, and the stated one from the tree.

use ruff_python_ast::token::TokenKind;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, InterpolatedStringElement, Pattern, Stmt};
use ruff_python_parser::{Mode, lexer};
use ruff_text_size::{Ranged, TextRange, TextSize};

pub(super) const MAX_BYTES: usize = 2 << 20;
const MAX_DEPTH: usize = 100;
const MAX_DEPTH_BY_TOKENS: usize = 1000;
/// The rewriting nests the branches of a statement, and the loops of a comprehension.
const MAX_BRANCHES: usize = 200;
const MAX_LOOPS: usize = 20;

pub(super) const TOO_DEEP: &str = "the script nests or chains more than 100 levels here; \
    give some of the parts a name";

/// Where the tokens may first make a tree too deep to handle, if they may.
pub(super) fn too_deep_to_parse(code: &str) -> Option<TextRange> {
    if !tokens_are_too_deep(code) {
        return None;
    }
    // The lexer gives no offsets, so search for the shortest text that is too deep.
    let (mut fits, mut too_deep) = (0, code.len());
    while too_deep - fits > 1 {
        let middle = fits.midpoint(too_deep);
        if tokens_are_too_deep(&code[..code.floor_char_boundary(middle)]) {
            too_deep = middle;
        } else {
            fits = middle;
        }
    }
    Some(TextRange::empty(TextSize::new(code.floor_char_boundary(fits) as u32)))
}

/// What is known of the tree inside one pair of brackets, or of one statement.
#[derive(Default)]
struct Level {
    /// Each may add a level. A comma starts them afresh.
    operators: usize,
    /// The `lambda`s and `yield`s, which reach past commas.
    openers: usize,
    /// The deepest brackets since the last comma.
    inner: usize,
    /// The deepest element before the last comma.
    earlier: usize,
}

impl Level {
    fn depth(&self) -> usize {
        self.openers + self.earlier.max(self.operators + self.inner)
    }
}

fn tokens_are_too_deep(code: &str) -> bool {
    use TokenKind::*;
    let mut lexer = lexer::lex(code, Mode::Module);
    let (mut level, mut outer) = (Level::default(), Vec::new());
    // The depth at which the current brackets start.
    let mut base = 0_usize;
    let mut previous = Newline;
    loop {
        let token = lexer.next_token();
        match token {
            EndOfFile => return false,
            Name | Int | Float | Complex | String | Comment | NonLogicalNewline => {}
            FStringStart | FStringMiddle | FStringEnd | True | False | None => {}
            Indent => base += 1,
            Dedent => base = base.saturating_sub(1),
            Newline if outer.is_empty() => level = Level::default(),
            Comma | Semi => {
                let earlier = level.depth() - level.openers;
                level = Level { earlier, openers: level.openers, ..Level::default() };
            }
            Lambda | Yield => level.openers += 1,
            Lpar | Lsqb | Lbrace => {
                // A call or an index wraps what stands before it.
                level.operators += usize::from(token != Lbrace && previous != Comma);
                base += level.operators + level.openers + 1;
                outer.push(std::mem::take(&mut level));
            }
            Rpar | Rsqb | Rbrace => {
                if let Some(enclosing) = outer.pop() {
                    let inner = enclosing.inner.max(level.depth() + 1);
                    base = base.saturating_sub(enclosing.operators + enclosing.openers + 1);
                    level = Level { inner, ..enclosing };
                }
            }
            _ => level.operators += 1,
        }
        if base + level.depth() > MAX_DEPTH_BY_TOKENS {
            return true;
        }
        previous = token;
    }
}

/// The first place that is past a limit, and what to say about it.
pub(super) fn exceeded(body: &[Stmt]) -> Option<(TextRange, &'static str)> {
    let mut measure = Measure { depth: 0, fault: None };
    measure.visit_body(body);
    measure.fault
}

struct Measure {
    depth: usize,
    fault: Option<(TextRange, &'static str)>,
}

impl Measure {
    fn descend(&mut self, node: &impl Ranged, walk: impl FnOnce(&mut Self)) {
        if self.depth == MAX_DEPTH {
            self.fault.get_or_insert((node.range(), TOO_DEEP));
        } else if self.fault.is_none() {
            self.depth += 1;
            walk(self);
            self.depth -= 1;
        }
    }
}

impl Visitor<'_> for Measure {
    fn visit_stmt(&mut self, stmt: &Stmt) {
        let branches = match stmt {
            Stmt::If(it) => it.elif_else_clauses.len(),
            Stmt::Match(it) => it.cases.len(),
            Stmt::Try(it) => it.handlers.len(),
            Stmt::With(it) => it.items.len(),
            _ => 0,
        };
        if branches > MAX_BRANCHES {
            let message = "this statement has more than 200 branches; look the cases up in a dict";
            self.fault.get_or_insert((stmt.range(), message));
        }
        self.descend(stmt, |measure| visitor::walk_stmt(measure, stmt));
    }

    fn visit_expr(&mut self, expr: &Expr) {
        let loops = match expr {
            Expr::ListComp(it) => it.generators.len(),
            Expr::SetComp(it) => it.generators.len(),
            Expr::DictComp(it) => it.generators.len(),
            Expr::Generator(it) => it.generators.len(),
            _ => 0,
        };
        if loops > MAX_LOOPS {
            self.fault.get_or_insert((expr.range(), "this comprehension has more than 20 loops"));
        }
        self.descend(expr, |measure| visitor::walk_expr(measure, expr));
    }

    fn visit_pattern(&mut self, pattern: &Pattern) {
        self.descend(pattern, |measure| visitor::walk_pattern(measure, pattern));
    }

    fn visit_interpolated_string_element(&mut self, element: &InterpolatedStringElement) {
        self.descend(element, |it| visitor::walk_interpolated_string_element(it, element));
    }
}
