//! The sizes that Monty's compiler takes.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Stmt};

/// Of one call, and the targets of one unpacking.
pub(super) const MAX_ARGUMENTS: usize = 250;

/// Monty's limit is 200.
const MAX_DEPTH: usize = 190;

/// No level of a script becomes more than this many.
const MAX_GROWTH: usize = 8;

/// Whether Monty would refuse `program`, which comes from a script that is `script_depth` deep.
pub(super) fn is_too_deep(program: &str, script_depth: usize) -> bool {
    if script_depth * MAX_GROWTH <= MAX_DEPTH {
        return false;
    }
    let mut depth = Depth::default();
    if let Ok(parsed) = ruff_python_parser::parse_module(program) {
        depth.visit_body(&parsed.syntax().body);
    }
    depth.is_exceeded
}

#[derive(Default)]
struct Depth {
    now: usize,
    is_exceeded: bool,
}

impl Depth {
    fn descend(&mut self, levels: usize, walk: impl FnOnce(&mut Self)) {
        self.now += levels;
        self.is_exceeded |= self.now > MAX_DEPTH;
        if !self.is_exceeded {
            walk(self);
        }
        self.now -= levels;
    }
}

impl<'a> Visitor<'a> for Depth {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        // Monty nests each `elif` in the one before.
        let clauses = statement.as_if_stmt().map_or(0, |it| it.elif_else_clauses.len());
        self.descend(1 + clauses, |depth| visitor::walk_stmt(depth, statement));
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        let operands = expr.as_bool_op_expr().map_or(1, |it| it.values.len());
        self.descend(operands, |depth| visitor::walk_expr(depth, expr));
    }
}
