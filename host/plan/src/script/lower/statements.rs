//! Blocks, branches and simple statements.
//!
//! A generator's body keeps its shape, and becomes a function that returns at each `yield`. `_ph_at` then
//! holds the offset of that `yield` in the text. The next call skips all that lies before it, and sets
//! `_ph_at` to 0 when it gets there.

use ruff_python_ast::{CmpOp, Expr, Stmt, StmtAssert, StmtIf};
use ruff_text_size::{Ranged, TextRange};

use super::code::HERE;
use super::lowering::Lowering;
use super::shapes;

impl<'a> Lowering<'a> {
    pub fn block(&mut self, statements: &'a [Stmt]) {
        let count =
            statements.iter().rposition(|it| self.yields_in(it.range())).map_or(0, |last| last + 1);
        let (skipped, rest) = statements.split_at(count);
        for statement in skipped {
            self.suite(format!("if _ph_at < {}", statement.end().to_u32()), |this| {
                this.statement(statement)
            });
        }
        for statement in rest {
            self.statement(statement);
        }
    }

    pub fn yields_in(&self, range: TextRange) -> bool {
        let yields = self.frame.yields;
        yields
            .get(yields.partition_point(|it| *it < range.start()))
            .is_some_and(|it| *it < range.end())
    }

    /// The condition for entering `body` of a statement at `range`, which a generator may resume in.
    pub fn entering(&self, range: TextRange, body: &[Stmt], test: String) -> String {
        match body.last() {
            Some(last) if self.yields_in(range) => {
                format!("_ph_at < {} if _ph_at else {test}", last.end().to_u32())
            }
            _ => test,
        }
    }

    /// Emits a simple statement that belongs to the one at `range`, and that resuming skips.
    pub fn emit_once(&mut self, range: TextRange, statement: &str) {
        let guard = if self.yields_in(range) { "if not _ph_at: " } else { "" };
        self.emit(format!("{guard}{statement}"));
    }

    /// Notes the line for exceptions, and passes a checkpoint.
    pub fn begin_statement(&mut self, range: TextRange) {
        self.line = self.analysis.text.line(range.start());
        if self.facts.has_finally {
            self.emit_once(range, &format!("_ph_l = {HERE}; _ph_left and _ph_pass()"));
        } else {
            self.note_line();
        }
    }

    pub fn note_line(&mut self) {
        if self.facts.catches {
            self.emit(format!("_ph_l = {HERE}"));
        }
    }

    /// A condition that is evaluated after other statements have noted their lines.
    pub fn later_test(&mut self, test: &'a Expr) -> String {
        self.line = self.analysis.text.line(test.start());
        let test = self.test(test);
        if self.facts.catches { format!("(_ph_l := {HERE}) and {test}") } else { test }
    }

    pub fn statement(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Pass(_) => return,
            Stmt::Expr(it) if self.last_expression(&it.value) => return,
            Stmt::Expr(it) if it.value.is_literal_expr() => return,
            Stmt::AnnAssign(it) if it.value.is_none() => return,
            Stmt::FunctionDef(def) if def.decorator_list.is_empty() => {}
            Stmt::Try(_)
            | Stmt::Break(_)
            | Stmt::Continue(_)
            | Stmt::Global(_)
            | Stmt::Nonlocal(_) => {}
            Stmt::Import(_) | Stmt::ImportFrom(_) => {}
            _ => self.begin_statement(statement.range()),
        }
        self.line = self.analysis.text.line(statement.start());
        self.frame.jumps +=
            usize::from(matches!(statement, Stmt::Return(_) | Stmt::Break(_) | Stmt::Continue(_)));
        self.places.entry(self.line).or_insert(statement.range());
        match statement {
            Stmt::If(_) | Stmt::For(_) | Stmt::While(_) | Stmt::Match(_) | Stmt::Try(_) => {
                self.jumping(|this| this.nested(|this| this.bare_statement(statement)));
            }
            _ => self.nested(|this| this.bare_statement(statement)),
        }
    }

    fn bare_statement(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Expr(it) => self.expression_statement(&it.value),
            Stmt::Assign(it) => self.assign(&it.targets, &it.value),
            Stmt::AnnAssign(it) => it
                .value
                .iter()
                .for_each(|value| self.assign(std::slice::from_ref(&it.target), value)),
            Stmt::AugAssign(it) => self.augmented(it),
            Stmt::Delete(it) => it.targets.iter().for_each(|target| self.delete(target)),
            Stmt::TypeAlias(it) => {
                let (name, object) = (self.name(&it.name), self.native("object"));
                self.emit(format!("{name} = {object}"));
            }
            Stmt::If(it) => self.branch(it),
            Stmt::For(it) => self.building_text(it.range, &it.orelse, |this| this.for_loop(it)),
            Stmt::While(it) => self.building_text(it.range, &it.orelse, |this| this.while_loop(it)),
            Stmt::Match(it) => self.match_statement(it),
            Stmt::Try(it) => self.try_statement(it),
            Stmt::With(it) => self.with(it, &it.items),
            Stmt::Raise(it) => self.raise(it),
            Stmt::Assert(it) => self.assert(it),
            Stmt::FunctionDef(it) => self.function(it),
            Stmt::ClassDef(it) => self.class(it),
            Stmt::Return(it) => self.return_statement(it.value.as_deref()),
            Stmt::Break(_) => self.emit("break"),
            Stmt::Continue(_) => self.emit("continue"),
            Stmt::Global(_) if self.frame.scope == 0 => {}
            Stmt::Global(it) => self.declare("global", &it.names),
            Stmt::Nonlocal(it) => self.declare("nonlocal", &it.names),
            Stmt::Import(_) | Stmt::ImportFrom(_) => self.import(statement),
            Stmt::Pass(_) | Stmt::IpyEscapeCommand(_) => {}
        }
    }

    fn declare(&mut self, keyword: &str, names: &[ruff_python_ast::Identifier]) {
        let names: Vec<_> = names.iter().map(|name| self.bound(name)).collect();
        self.frame.preamble.insert(0, format!("{keyword} {}", names.join(", ")));
    }

    fn expression_statement(&mut self, expr: &'a Expr) {
        match expr {
            Expr::Yield(_) | Expr::YieldFrom(_) if !self.yields_in(expr.range()) => {
                self.refuse(expr, "`yield` works only in a function; build a list");
            }
            Expr::Yield(it) => {
                let value = self.optional(it.value.as_deref(), "None");
                self.suspend(expr.range(), &value);
            }
            Expr::YieldFrom(it) => {
                let (items, item) = (self.expr(&it.value), self.temporary());
                let test = self.next_item(expr.range(), &items, &item);
                self.suite(format!("while _ph_at or {test}"), |this| {
                    this.suspend(expr.range(), &item)
                });
            }
            _ => {
                let lowered = self.value_of(expr);
                self.emit(lowered);
            }
        }
    }

    /// An expression that stands alone. `await` is never needed there.
    pub fn value_of(&mut self, expr: &'a Expr) -> String {
        let def = expr.as_call_expr().and_then(|call| {
            self.analysis.variables.get(self.analysis.variable(&call.func)?)?.function
        });
        if def.is_some_and(|def| def.is_async) { self.awaited(expr) } else { self.expr(expr) }
    }

    fn suspend(&mut self, range: TextRange, value: &str) {
        self.emit(format!(
            "if not _ph_at: _ph_t = {value}; _ph_at = {}; return _ph_t",
            range.start().to_u32()
        ));
        self.frame.jumps += 1;
        self.emit("_ph_at = 0");
        if self.frame.is_context_manager {
            self.emit("if _ph_thrown is not None: _ph_throw(_ph_thrown)");
        }
    }

    fn branch(&mut self, statement: &'a StmtIf) {
        if statement.elif_else_clauses.is_empty()
            && !self.yields_in(statement.range)
            && self.is_main_guard(&statement.test)
        {
            // It always holds, and a branch has a limited length.
            return self.block(&statement.body);
        }
        let test = self.test(&statement.test);
        self.suite(
            format!("if {}", self.entering(statement.range, &statement.body, test)),
            |this| this.block(&statement.body),
        );
        // Monty nests each `elif` in the one before.
        self.depth += statement.elif_else_clauses.len();
        for clause in &statement.elif_else_clauses {
            let head = match clause.test.as_ref().map(|test| self.later_test(test)) {
                Some(test) => {
                    format!("elif {}", self.entering(statement.range, &clause.body, test))
                }
                None => "else".into(),
            };
            self.suite(head, |this| this.block(&clause.body));
        }
        self.depth -= statement.elif_else_clauses.len();
    }

    fn is_main_guard(&self, test: &Expr) -> bool {
        let Expr::Compare(it) = test else { return false };
        shapes::path(self.analysis, &it.left) == Some("__name__")
            && matches!((&*it.ops, &*it.comparators), ([CmpOp::Eq], [Expr::StringLiteral(name)]) if name.value.to_str() == "__main__")
    }

    fn assert(&mut self, statement: &'a StmtAssert) {
        let (test, message) = (self.test(&statement.test), statement.msg.as_deref());
        let raise = match message.map(|it| self.expr(it)) {
            message if self.facts.catches => {
                format!("_ph_throw(_ph_error(\"AssertionError\")({}))", message.unwrap_or_default())
            }
            Some(message) => format!("raise AssertionError({}({message}))", self.native("str")),
            None => "raise AssertionError".into(),
        };
        self.emit(format!("if not {test}: {raise}"));
    }
}
