//! Runs statements: branches, loops and handlers.

use ruff_python_ast::{ExceptHandler, Expr, Stmt, StmtIf, StmtMatch, StmtTry, StmtWith};
use ruff_text_size::{Ranged, TextRange};

use super::heap::Kind;
use super::values::{Arguments, Atom, Values};
use super::{Inferrer, branches};
use crate::script::analysis::Meaning;
use crate::script::resolve::is_main_guard;

/// The exceptions that a missing key or attribute raises.
const MISSING: [&str; 3] = ["KeyError", "AttributeError", "LookupError"];

impl<'a> Inferrer<'a> {
    pub(super) fn block(&mut self, body: &'a [Stmt]) {
        self.depth += 1;
        for stmt in body {
            self.statement(stmt);
        }
        self.depth -= 1;
    }

    fn statement(&mut self, stmt: &'a Stmt) {
        if self.fuel == 0 {
            return;
        }
        match stmt {
            Stmt::If(it) if is_main_guard(&it.test) => self.block(&it.body),
            Stmt::If(it) => self.branch(it),
            Stmt::Match(it) => self.match_cases(it),
            Stmt::Try(it) => self.attempt(it),
            Stmt::With(it) => self.with(it),
            Stmt::FunctionDef(def) => self.define_function(def),
            Stmt::ClassDef(class) => self.define_class(class),
            Stmt::For(each) => {
                let iterable = self.eval(&each.iter);
                let element = self.elements(&iterable, each.iter.range());
                self.repeat(each.range, &each.orelse, true, |inferrer| {
                    inferrer.assign(&each.target, element);
                    inferrer.block(&each.body);
                });
            }
            Stmt::While(each) => {
                let is_endless = each.test.as_boolean_literal_expr().is_some_and(|it| it.value);
                self.repeat(each.range, &each.orelse, !is_endless, |inferrer| {
                    inferrer.eval(&each.test);
                    inferrer.conditionally(|it| it.block(&each.body));
                });
            }
            _ => self.simple_statement(stmt),
        }
    }

    fn simple_statement(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Expr(it) => {
                let value = self.eval(&it.value);
                if self.analysis.last_expression.is_some_and(|last| last.range == it.range) {
                    self.last_value = value;
                }
            }
            Stmt::Assign(it) => {
                let value = self.eval(&it.value);
                for target in &it.targets {
                    self.assign(target, value.clone());
                }
            }
            Stmt::AnnAssign(it) => {
                if let Expr::Name(name) = &*it.target {
                    self.declare_field(&name.id);
                }
                if let Some(value) = &it.value {
                    let value = self.eval(value);
                    self.assign(&it.target, value);
                }
            }
            Stmt::AugAssign(it) => self.update(it),
            Stmt::Delete(it) => {
                for target in &it.targets {
                    self.delete(target);
                }
            }
            Stmt::Return(it) => {
                let value = it.value.as_ref().map_or(Atom::NONE.into(), |it| self.eval(it));
                if self.branches.is_reachable {
                    self.give_back(&value);
                }
                self.leave();
            }
            Stmt::Raise(it) => {
                self.eval_all([&it.exc, &it.cause].into_iter().flatten().map(|it| &**it));
                self.leave();
            }
            Stmt::Assert(it) => {
                self.eval_all([&*it.test].into_iter().chain(it.msg.as_deref()));
            }
            Stmt::Break(_) => {
                self.now.has_break = true;
                self.leave();
            }
            Stmt::Continue(_) => self.leave(),
            Stmt::TypeAlias(it) => self.assign(&it.name, Atom::Any.into()),
            _ => {}
        }
    }

    fn leave(&mut self) {
        self.branches.is_reachable = false;
        self.now.may_have_left = true;
    }

    /// Runs code that a test may skip.
    pub(super) fn conditionally<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.now.is_conditional, true);
        let result = run(self);
        self.now.is_conditional = outer;
        result
    }

    fn branch(&mut self, branch: &'a StmtIf) {
        self.eval(&branch.test);
        let clauses = branch.elif_else_clauses.iter().map(|it| (it.test.as_ref(), &it.body));
        let mut ends = Vec::new();
        for (test, body) in [(None, &branch.body)].into_iter().chain(clauses) {
            self.conditionally(|inferrer| {
                inferrer.eval_all(test);
                let mark = inferrer.branches.mark();
                inferrer.block(body);
                ends.push(inferrer.branches.end_branch(mark));
            });
        }
        if branch.elif_else_clauses.last().is_none_or(|last| last.test.is_some()) {
            ends.push(Some(Vec::new()));
        }
        self.branches.merge(ends);
    }

    fn match_cases(&mut self, statement: &'a StmtMatch) {
        let subject = self.eval(&statement.subject);
        let mut ends = Vec::new();
        for case in &statement.cases {
            self.conditionally(|inferrer| {
                inferrer.match_pattern(&case.pattern, &subject);
                inferrer.eval_all(case.guard.as_deref());
                let mark = inferrer.branches.mark();
                inferrer.block(&case.body);
                ends.push(inferrer.branches.end_branch(mark));
            });
        }
        if !statement.cases.iter().any(|it| it.guard.is_none() && it.pattern.is_irrefutable()) {
            ends.push(Some(Vec::new()));
        }
        self.branches.merge(ends);
    }

    /// At its start and after it, a variable may hold whatever the loop ever gives it.
    fn repeat(
        &mut self,
        range: TextRange,
        orelse: &'a [Stmt],
        may_end: bool,
        body: impl FnOnce(&mut Self),
    ) {
        let key = (range, self.now.frame);
        let mut known = self.frames.loops.remove(&key).unwrap_or_default();
        self.branches.widen(&known);
        let (mark, outer) = (self.branches.mark(), std::mem::take(&mut self.now.has_break));
        body(self);
        let has_break = std::mem::replace(&mut self.now.has_break, outer);
        self.branches.end_branch(mark);
        if branches::grow(&mut known, self.branches.assigned_since(mark)) {
            self.heap.has_grown = true;
            self.branches.widen(&known);
        }
        self.frames.loops.insert(key, known);
        if may_end && orelse.is_empty() {
            return;
        }
        let mark = self.branches.mark();
        self.branches.is_reachable &= may_end;
        self.block(orelse);
        let ends = vec![self.branches.end_branch(mark), has_break.then(Vec::new)];
        self.branches.merge(ends);
    }

    /// A handler may start after any statement of the body, and `finally` after any at all.
    fn attempt(&mut self, attempt: &'a StmtTry) {
        let handlers = || attempt.handlers.iter().map(|ExceptHandler::ExceptHandler(it)| it);
        let (start, outer) = (self.branches.mark(), self.now.expects_missing);
        self.now.expects_missing |=
            handlers().any(|it| self.names_any(it.type_.as_deref(), &MISSING));
        self.block(&attempt.body);
        self.now.expects_missing = outer;
        let assigned = self.branches.assigned_since(start);
        self.block(&attempt.orelse);
        let mut ends = vec![self.branches.end_branch(start)];
        for handler in handlers() {
            let mark = self.branches.mark();
            self.branches.widen(&assigned);
            if let Some(name) = &handler.name {
                let meaning = handler.type_.as_ref().and_then(|it| self.analysis.meaning(it));
                let is_failure = meaning == Some(&Meaning::Builtin("ActionError"));
                self.assign_identifier(
                    name,
                    if is_failure { Atom::Failure } else { Atom::Any }.into(),
                );
            }
            self.conditionally(|it| it.block(&handler.body));
            ends.push(self.branches.end_branch(mark));
        }
        if attempt.finalbody.is_empty() {
            return self.branches.merge(ends);
        }
        let (anything, mark) = (self.branches.assigned_since(start), self.branches.mark());
        self.branches.widen(&anything);
        let before = self.branches.mark();
        self.block(&attempt.finalbody);
        let in_finally = self.branches.assigned_since(before);
        let ends_normally = self.branches.end_branch(mark).is_some();
        self.branches.merge(ends);
        self.branches.widen(&in_finally);
        self.branches.is_reachable &= ends_normally;
    }

    /// Whether `classes` is one of these builtins, or a tuple with one.
    fn names_any(&self, classes: Option<&Expr>, builtins: &[&str]) -> bool {
        match classes {
            Some(Expr::Tuple(tuple)) => tuple.iter().any(|it| self.names_any(Some(it), builtins)),
            other => matches!(
                other.and_then(|it| self.analysis.meaning(it)),
                Some(Meaning::Builtin(name)) if builtins.contains(name)
            ),
        }
    }

    /// A context manager may swallow an exception, and so end the body anywhere.
    fn with(&mut self, with: &'a StmtWith) {
        let outer = self.now.expects_missing;
        for item in &with.items {
            let manager = self.eval(&item.context_expr);
            let entered = self.enter(&manager, item.range);
            if let Some(target) = &item.optional_vars {
                self.assign(target, entered);
            }
            // As in `suppress(KeyError)`.
            let mut given =
                item.context_expr.as_call_expr().into_iter().flat_map(|it| &it.arguments.args);
            self.now.expects_missing |= given.any(|it| self.names_any(Some(it), &MISSING));
        }
        let mark = self.branches.mark();
        self.block(&with.body);
        self.now.expects_missing = outer;
        self.branches.end_branch(mark);
        self.branches.widen(&self.branches.assigned_since(mark));
    }

    fn enter(&mut self, manager: &Values<'a>, at: TextRange) -> Values<'a> {
        let mut entered = Values::default();
        for atom in manager.iter() {
            entered.join(&match (atom, self.heap.kind(atom)) {
                (Atom::Object(id), Some(Kind::Instance)) => {
                    let method = self.member(id, "__enter__", at);
                    self.invoke(&method, &Arguments::default(), at)
                }
                // A generator under `contextmanager`.
                (Atom::Object(id), Some(Kind::List)) => self.heap[id].all.clone(),
                _ => self.unknown_part_of(atom, at),
            });
        }
        entered
    }
}
