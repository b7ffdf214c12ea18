//! Runs statements, branches and assignments.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{
    Alias, ElifElseClause, Expr, Identifier, MatchCase, Operator, Pattern, Stmt, StmtAugAssign,
};
use ruff_text_size::{Ranged, TextRange};

use super::Tracer;
use super::kinds::Kind;
use super::levels::Scope;
use super::outline::captured_by;
use super::values::{Arguments, Value};
use crate::flow::graph::{Node, What};
use crate::script::analysis::VariableId;

impl<'a> Tracer<'a> {
    pub(super) fn block(&mut self, body: &'a [Stmt]) {
        for stmt in body {
            if !self.frame.is_unreachable {
                self.at(stmt.range(), |tracer| tracer.statement(stmt));
            }
        }
    }

    fn statement(&mut self, stmt: &'a Stmt) {
        // These may fail even if all of their expressions are literal.
        if matches!(
            stmt,
            Stmt::Assign(_) | Stmt::AnnAssign(_) | Stmt::Delete(_) | Stmt::ClassDef(_)
        ) {
            self.may_fail(Node::CLEAN);
        }
        match stmt {
            Stmt::Expr(it) => {
                let value = self.eval(&it.value);
                if self.analysis.last_expression.is_some_and(|last| last.range == it.range) {
                    let when = self.when();
                    let value = self.with(value, when);
                    self.give_back(&value);
                }
            }
            Stmt::Assign(it) => {
                let value = self.eval(&it.value);
                it.targets.iter().for_each(|target| self.assign(target, value.clone()));
            }
            Stmt::AnnAssign(it) => {
                if let Some(value) = it.value.as_ref().map(|value| self.eval(value)) {
                    self.assign(&it.target, value);
                }
            }
            Stmt::AugAssign(it) => self.update_in_place(it),
            Stmt::Delete(it) => it.targets.iter().for_each(|target| self.delete(target)),
            Stmt::Return(it) => {
                let value = self.eval_optional(it.value.as_deref());
                let node = self.label(value.node, it.range, What::Returned);
                self.give_back(&Value { node, ..value });
                self.may_leave(self.frame.level, Node::CLEAN);
                self.frame.is_unreachable = true;
            }
            Stmt::If(it) => self.if_clauses(&it.test, &it.body, &it.elif_else_clauses),
            Stmt::Match(it) => {
                let subject = self.eval(&it.subject);
                self.cases(&subject, &it.cases);
            }
            Stmt::For(it) => self.for_loop(it),
            Stmt::While(it) => self.while_loop(it),
            Stmt::Break(_) => self.leave_loop(Scope::Loop),
            Stmt::Continue(_) => self.leave_loop(Scope::Round),
            Stmt::Try(it) => self.attempt(it),
            Stmt::With(it) => self.with_items(&it.items, &it.body),
            Stmt::Raise(it) => self.raise(it.exc.as_deref(), it.cause.as_deref()),
            Stmt::Assert(it) => {
                let test = self.test(&it.test);
                self.branch(test, |_| (), |tracer| tracer.fail_assertion(it.msg.as_deref()));
            }
            Stmt::FunctionDef(def) => self.define_function(def),
            Stmt::ClassDef(class) => self.define_class(class),
            Stmt::Import(it) => self.import(&it.names),
            Stmt::ImportFrom(it) => self.import(&it.names),
            Stmt::TypeAlias(it) => self.assign(&it.name, Value::default()),
            Stmt::Global(_) | Stmt::Nonlocal(_) | Stmt::Pass(_) => {}
            Stmt::IpyEscapeCommand(_) => drop(self.lose("this is not Python")),
        }
    }

    /// An import matters only where its name is a variable too, and that may then always be the import.
    fn import(&mut self, aliases: &[Alias]) {
        for alias in aliases {
            let name = alias.asname.as_ref().unwrap_or(&alias.name);
            let Some(variable) = self.analysis.bound(name) else { continue };
            let first = *self.imports.entry(variable).or_insert(name.range);
            if name == "*" || first != name.range {
                self.lose("one name is a variable and several imports");
            }
            self.assign_variable(Some(variable), name.range, Value::default());
        }
    }

    fn give_back(&mut self, value: &Value) {
        let returned = std::mem::take(&mut self.frame.returned);
        self.frame.returned = self.either(returned, value);
    }

    /// What decides whether `expr` is true.
    pub(super) fn test(&mut self, expr: &'a Expr) -> Node {
        let value = self.eval(expr);
        let truth = self.size(&value);
        self.label(truth, expr.range(), What::Condition)
    }

    /// Runs one of two branches.
    pub(super) fn branch<T>(
        &mut self,
        test: Node,
        one: impl FnOnce(&mut Self) -> T,
        other: impl FnOnce(&mut Self) -> T,
    ) -> [T; 2] {
        let mark = self.frame.mark();
        let (first, _) = self.within(Scope::Branch, test, one);
        let mut ends = Vec::from_iter(self.end_branch(mark));
        let (second, _) = self.within(Scope::Branch, test, other);
        ends.extend(self.end_branch(mark));
        self.merge(ends, test);
        [first, second]
    }

    fn if_clauses(&mut self, test: &'a Expr, body: &'a [Stmt], others: &'a [ElifElseClause]) {
        let test = self.test(test);
        let otherwise = |tracer: &mut Self| {
            let Some((clause, later)) = others.split_first() else { return };
            tracer.at(clause.range, |tracer| match &clause.test {
                Some(test) => tracer.if_clauses(test, &clause.body, later),
                None => tracer.block(&clause.body),
            });
        };
        self.branch(test, |tracer| tracer.block(body), otherwise);
    }

    /// A pattern may look at all of the subject, and bind any part of it.
    fn cases(&mut self, subject: &Value, cases: &'a [MatchCase]) {
        let Some((case, later)) = cases.split_first() else { return };
        let mut found = PatternParts::default();
        found.visit_pattern(&case.pattern);
        let mut compared = subject.clone();
        for expr in found.values {
            let value = self.eval(expr);
            self.include(&mut compared, &value);
        }
        let whole = self.whole(&compared);
        let fits = self.label(whole, case.pattern.range(), What::Condition);
        if !found.names.is_empty() {
            let parts = self.parts(subject, fits);
            let bind = |tracer: &mut Self| {
                found.names.iter().for_each(|it| tracer.bind(it, parts.clone()))
            };
            self.branch(fits, bind, |_| ());
        }
        let guard =
            |tracer: &mut Self| case.guard.as_ref().map_or(Node::CLEAN, |it| tracer.test(it));
        let [guard, _] = self.branch(fits, guard, |_| Node::CLEAN);
        let test = self.join([fits, guard]);
        let otherwise = |tracer: &mut Self| tracer.at(case.range, |it| it.cases(subject, later));
        self.branch(test, |tracer| tracer.block(&case.body), otherwise);
    }

    pub(super) fn bind(&mut self, name: &Identifier, value: Value) {
        self.assign_variable(self.analysis.bound(name), name.range, value);
    }

    fn assign_variable(&mut self, variable: Option<VariableId>, name: TextRange, value: Value) {
        if let Some(variable) = variable {
            let node = self.label(value.node, name, What::Assigned);
            self.set_variable(variable, Value { node, ..value });
        }
    }

    pub(super) fn assign(&mut self, target: &'a Expr, value: Value) {
        if let Expr::Name(name) = target {
            return self.assign_variable(self.analysis.variable(target), name.range, value);
        }
        self.at(target.range(), |tracer| match target {
            Expr::Tuple(it) => tracer.unpack(&it.elts, &value),
            Expr::List(it) => tracer.unpack(&it.elts, &value),
            Expr::Attribute(it) => {
                let owner = tracer.eval(&it.value);
                tracer.set_attribute(&owner, it.attr.as_str(), &value);
            }
            Expr::Subscript(it) => {
                let (owner, selector) = (tracer.eval(&it.value), tracer.selector(&it.slice));
                if it.slice.is_slice_expr() {
                    let elements = tracer.counted_elements(&value);
                    let elements = tracer.with(elements, selector.computed.node);
                    tracer.disturb(&owner, &elements);
                } else {
                    tracer.set_item(&owner, &selector, &value);
                }
            }
            _ => drop(tracer.lose("this cannot be assigned to")),
        });
    }

    fn unpack(&mut self, targets: &'a [Expr], value: &Value) {
        let any = targets.iter().any(Expr::is_starred_expr).then(|| self.counted_elements(value));
        for (position, target) in targets.iter().enumerate() {
            let (target, element) = match (target, &any) {
                (Expr::Starred(it), Some(any)) => {
                    (&*it.value, self.at(it.range, |tracer| tracer.list_of(any, any.node)))
                }
                (_, Some(any)) => (target, any.clone()),
                (_, None) => (target, self.nth(value, position)),
            };
            self.assign(target, element);
        }
    }

    fn delete(&mut self, target: &'a Expr) {
        match target {
            Expr::Name(_) => {
                self.eval(target);
                self.assign(target, Value::default());
            }
            Expr::Tuple(it) => it.iter().for_each(|target| self.delete(target)),
            Expr::List(it) => it.iter().for_each(|target| self.delete(target)),
            Expr::Subscript(it) => {
                let (owner, selector) = (self.eval(&it.value), self.selector(&it.slice));
                self.remove(&owner, &selector);
            }
            _ => drop(self.lose("this cannot be deleted")),
        }
    }

    fn update_in_place(&mut self, update: &'a StmtAugAssign) {
        match &*update.target {
            Expr::Attribute(it) => {
                let owner = self.eval(&it.value);
                let old = self.attribute(&owner, it.attr.as_str());
                let new = self.updated(old, update);
                self.set_attribute(&owner, it.attr.as_str(), &new);
            }
            Expr::Subscript(it) if !it.slice.is_slice_expr() => {
                let (owner, selector) = (self.eval(&it.value), self.selector(&it.slice));
                let old = self.item(&owner, &selector);
                let new = self.updated(old, update);
                self.set_item(&owner, &selector, &new);
            }
            target => {
                let old = self.eval(target);
                let new = self.updated(old, update);
                self.assign(target, new);
            }
        }
    }

    /// A list, a set or a dict changes in place, and anything else gives a new value.
    fn updated(&mut self, old: Value, update: &'a StmtAugAssign) -> Value {
        self.may_fail(old.node);
        let operand = self.eval(&update.value);
        let is_counting = update.value.is_number_literal_expr() && update.op != Operator::Mult;
        let new = self.operate(&old, update.op, &operand);
        if is_counting || old.objects.is_empty() {
            return new;
        }
        if old.objects.iter().any(|it| matches!(self.heap[*it].kind, Kind::Library(path) if path.starts_with("calendar."))) {
            return self.lose("a list of the library is changed");
        }
        match update.op {
            Operator::Add => {
                let elements = self.counted_elements(&operand);
                self.append(&old, &elements);
                // Counters add up key by key.
                let counters =
                    old.only(|it| matches!(self.heap[it].kind, Kind::Container | Kind::Mixed));
                self.absorb(&counters, &operand);
            }
            Operator::BitOr => self.update(&old, &Arguments::of([operand])),
            Operator::Sub | Operator::Mult | Operator::BitAnd | Operator::BitXor => {
                self.disturb(&old, &new)
            }
            _ => return new,
        }
        self.either(new, &old)
    }
}

#[derive(Default)]
struct PatternParts<'a> {
    names: Vec<&'a Identifier>,
    values: Vec<&'a Expr>,
}

impl<'a> Visitor<'a> for PatternParts<'a> {
    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        self.names.extend(captured_by(pattern));
        visitor::walk_pattern(self, pattern);
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        self.values.push(expr);
    }
}
