//! The sizes that Monty's compiler takes.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Stmt, StmtTry};
use ruff_text_size::{Ranged, TextSize};

/// Of one call, and the targets of one unpacking.
pub(super) const MAX_ARGUMENTS: usize = 250;

/// Monty's limit is 200.
const MAX_DEPTH: usize = 190;

/// No level of a script becomes more levels than this.
const MAX_GROWTH: usize = 8;

/// The nodes of a branch or loop. Monty jumps at most 32 KiB, and a node takes about three bytes.
const MAX_JUMP: usize = 8_000;

/// The literals of a function or of the top level. Monty's limit is 65,535.
const MAX_LITERALS: usize = 65_000;

/// The copies of `finally` blocks in a function. Monty's limit is 1,024.
const MAX_COPIES: usize = 1_000;

/// How large a lowered script is at most. Only one that may be too large is measured exactly.
#[derive(Default)]
pub(super) struct Bounds {
    /// Of the script's tree.
    pub depth: usize,
    /// The bytes of the longest branch or loop.
    pub jump: usize,
    /// The bytes of all copies of `finally` blocks.
    pub copied: usize,
    /// The bytes of the longest function of the top level, and of all of them.
    pub function: usize,
    pub functions: usize,
}

/// The offset of the first statement of `program` that Monty would refuse, and what to do about it.
pub(super) fn excess(program: &str, bounds: &Bounds) -> Option<(usize, &'static str)> {
    let top_level = program.len().saturating_add(bounds.copied).saturating_sub(bounds.functions);
    // A node takes at least two bytes.
    if bounds.depth * MAX_GROWTH <= MAX_DEPTH
        && bounds.jump <= 2 * MAX_JUMP
        && top_level.max(bounds.function) <= 2 * MAX_LITERALS
    {
        return None;
    }
    let mut measure = Measure::default();
    measure.visit_body(&ruff_python_parser::parse_module(program).ok()?.syntax().body);
    measure.excess.map(|(offset, advice)| (offset.to_usize(), advice))
}

#[derive(Default)]
struct Measure {
    statement: TextSize,
    depth: usize,
    counts: Counts,
    excess: Option<(TextSize, &'static str)>,
}

/// So far in one function.
#[derive(Clone, Copy, Default)]
struct Counts {
    nodes: usize,
    literals: usize,
    jumps: usize,
    copies: usize,
}

impl Measure {
    fn descend(&mut self, levels: usize, walk: impl FnOnce(&mut Self)) {
        self.depth += levels;
        self.counts.nodes += 1;
        if self.depth > MAX_DEPTH {
            self.exceed("this is nested too deeply; give parts of it names of their own");
        } else if self.excess.is_none() {
            walk(self);
        }
        self.depth -= levels;
    }

    fn exceed(&mut self, advice: &'static str) {
        self.excess.get_or_insert((self.statement, advice));
    }

    /// Monty compiles a `finally` block once for each way out of its `try`.
    fn try_finally(&mut self, statement: &StmtTry) {
        let jumps = self.counts.jumps;
        self.visit_body(&statement.body);
        for handler in &statement.handlers {
            self.visit_except_handler(handler);
        }
        let (before, times) = (self.counts, 2 + self.counts.jumps - jumps);
        self.visit_body(&statement.finalbody);
        if self.excess.is_none() {
            self.counts.nodes += (self.counts.nodes - before.nodes) * (times - 1);
            self.counts.copies += (self.counts.copies - before.copies) * (times - 1) + times;
        }
    }
}

impl<'a> Visitor<'a> for Measure {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let before = self.counts;
        self.statement = statement.start();
        match statement {
            Stmt::FunctionDef(_) => self.counts = Counts::default(),
            Stmt::Return(_) | Stmt::Break(_) | Stmt::Continue(_) => self.counts.jumps += 1,
            _ => {}
        }
        // Monty nests each `elif` in the one before.
        let clauses = statement.as_if_stmt().map_or(0, |it| it.elif_else_clauses.len());
        self.descend(1 + clauses, |measure| match statement {
            Stmt::Try(it) if !it.finalbody.is_empty() => measure.try_finally(it),
            _ => visitor::walk_stmt(measure, statement),
        });
        self.statement = statement.start();
        let is_jumped =
            matches!(statement, Stmt::If(_) | Stmt::For(_) | Stmt::While(_) | Stmt::Match(_));
        if statement.is_function_def_stmt() {
            self.counts = before;
        } else if is_jumped && self.counts.nodes - before.nodes > MAX_JUMP
            || self.counts.copies > MAX_COPIES
        {
            self.exceed("this block is too long; move parts of it into functions");
        }
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        self.counts.literals += usize::from(expr.is_literal_expr());
        if self.counts.literals > MAX_LITERALS {
            self.exceed("there are too many literals here; pass the data as an input, or read it from a file");
        }
        let operands = expr.as_bool_op_expr().map_or(1, |it| it.values.len());
        self.descend(operands, |measure| visitor::walk_expr(measure, expr));
    }
}
