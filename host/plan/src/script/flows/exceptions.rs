//! `raise`, `try` and `with`.

use ruff_python_ast::{ExceptHandler, Expr, Stmt, StmtTry, WithItem};
use ruff_text_size::{Ranged, TextRange};

use super::Tracer;
use super::kinds::{Address, Fact, Kind};
use super::levels::Scope;
use super::values::{Arguments, Value};
use super::variables::Changes;
use crate::flow::graph::{Node, What};
use crate::script::analysis::Meaning;

/// Code that may have been left at any point.
struct Interrupted {
    /// Where the variables stood before it.
    mark: usize,
    /// All that it assigns, by variable.
    assigned: Changes,
    /// What decides whether it is left, and where.
    cause: Node,
    message: Node,
}

impl<'a> Tracer<'a> {
    pub(super) fn raise(&mut self, error: Option<&'a Expr>, cause: Option<&'a Expr>) {
        let mut error = self.eval_optional(error);
        let classes = error.only(|it| matches!(self.heap[it].kind, Kind::Class(_)));
        if !classes.objects.is_empty() {
            let made = self.call_value(&classes, &Arguments::default());
            self.include(&mut error, &made);
        }
        self.eval_optional(cause);
        self.throw(&error);
        self.frame.is_unreachable = true;
    }

    pub(super) fn fail_assertion(&mut self, message: Option<&'a Expr>) {
        let message = self.eval_optional(message);
        let error = self.parts(&message, message.node);
        self.throw(&error);
        self.frame.is_unreachable = true;
    }

    pub(super) fn throw(&mut self, error: &Value) {
        let raised = self.cell(Address::Raised);
        self.add(raised, &Value { node: Node::CLEAN, ..error.clone() });
        let message = self.whole(error);
        self.may_raise(error.node, message);
        self.may_end();
    }

    /// Any exception that depends on `node`.
    pub(super) fn exception(&mut self, node: Node) -> Value {
        // Python's own exceptions are one object, which holds the keys that were not found.
        let own = self.constant(Kind::Mixed);
        self.fill(own.objects[0], None, &own);
        let raised = Value { node, ..self.get(Address::Raised) };
        self.either(raised, &own)
    }

    /// A `KeyError` holds the key itself.
    pub(super) fn may_miss(&mut self, key: &Value) {
        let key =
            key.only(|it| matches!(self.heap[it].kind, Kind::Instance | Kind::Tuple | Kind::Mixed));
        if !key.objects.is_empty() && self.heap.holds(Fact::Catches) {
            let own = self.constant(Kind::Mixed);
            self.fill(own.objects[0], None, &Value { node: Node::CLEAN, ..key });
        }
    }

    fn interruptible(
        &mut self,
        scope: Scope,
        range: TextRange,
        follow: impl FnOnce(&mut Self),
    ) -> Interrupted {
        self.heap.learn(Fact::Catches);
        let (mark, outer) = (self.frame.mark(), self.frame.history.replace(Vec::new()));
        let ((), level) = self.within(scope, Node::CLEAN, follow);
        let mut assigned = std::mem::replace(&mut self.frame.history, outer).unwrap_or_default();
        if let Some(outer) = &mut self.frame.history {
            outer.extend_from_slice(&assigned);
        }
        assigned.sort_by_key(|(variable, _)| *variable);
        let [cause, message] =
            [level.left, level.message].map(|it| self.label(it, range, What::Caught));
        Interrupted { mark, assigned, cause, message }
    }

    fn handling(&mut self, error: Node, follow: impl FnOnce(&mut Self)) {
        let outer = self.control.handling;
        self.control.handling = self.join([outer, error]);
        follow(self);
        self.control.handling = outer;
    }

    pub(super) fn attempt(&mut self, attempt: &'a StmtTry) {
        let Some(last) = attempt.finalbody.first() else { return self.handle(attempt) };
        let loops = [Scope::Loop, Scope::Round].map(|scope| self.control.innermost(scope));
        let count_ends =
            |tracer: &Self| loops.map(|it| it.map_or(0, |it| tracer.control.levels[it].ends.len()));
        let ends_before = count_ends(self);
        let body = self.interruptible(Scope::Guarded, last.range(), |it| it.handle(attempt));
        let (ends_after, normal_end) = (count_ends(self), self.end_branch(body.mark));

        self.widen(&body.assigned, body.cause);
        let (start, error) = (self.frame.mark(), self.join([body.cause, body.message]));
        self.handling(error, |tracer| tracer.block(&attempt.finalbody));
        let cleaned = self.end_branch(start);
        self.go_back(body.mark);
        self.may_raise(body.cause, body.message);

        // A `break` or `continue` in the body goes through the block too.
        for (index, level) in loops.into_iter().enumerate() {
            let (Some(level), Some(cleaned)) = (level, &cleaned) else { continue };
            for end in &mut self.control.levels[level].ends[ends_before[index]..ends_after[index]] {
                self.work += end.len() + cleaned.len();
                end.retain(|(variable, _)| {
                    cleaned.binary_search_by_key(variable, |it| it.0).is_err()
                });
                end.extend_from_slice(cleaned);
            }
        }
        match normal_end.zip(cleaned) {
            Some((normal, cleaned)) => self.frame.apply([normal, cleaned].concat()),
            None => self.frame.is_unreachable = true,
        }
    }

    fn handle(&mut self, attempt: &'a StmtTry) {
        let handlers = || attempt.handlers.iter().map(|ExceptHandler::ExceptHandler(it)| it);
        let Some(first) = handlers().next() else { return self.block(&attempt.body) };
        let catches_others = handlers().any(|handler| {
            let class = handler.type_.as_ref().and_then(|it| self.analysis.meaning(it));
            class != Some(&Meaning::Builtin("ActionError"))
        });
        let body = self
            .interruptible(Scope::Try(catches_others), first.range, |it| it.block(&attempt.body));
        self.may_raise(body.cause, body.message);
        self.within(Scope::Branch, body.cause, |tracer| tracer.block(&attempt.orelse));
        let (mut ends, mut choice) = (Vec::from_iter(self.end_branch(body.mark)), body.cause);

        self.widen(&body.assigned, body.cause);
        let error = self.join([body.cause, body.message]);
        for handler in handlers() {
            let classes = |tracer: &mut Self| tracer.eval_optional(handler.type_.as_deref());
            let [classes, _] = self.branch(choice, classes, |_| Value::default());
            let classes = self.whole(&classes);
            choice = self.join([choice, classes]);
            let start = self.frame.mark();
            self.within(Scope::Branch, choice, |tracer| {
                tracer.handling(error, |tracer| {
                    if let Some(name) = &handler.name {
                        let error = tracer.exception(tracer.control.handling);
                        tracer.bind(name, error);
                    }
                    tracer.block(&handler.body);
                });
            });
            if !self.frame.is_unreachable {
                ends.push(self.changes_since(body.mark));
            }
            self.go_back(start);
        }
        self.go_back(body.mark);
        self.merge(ends, choice);
    }

    pub(super) fn with_items(&mut self, items: &'a [WithItem], body: &'a [Stmt]) {
        let Some((item, inner)) = items.split_first() else { return self.block(body) };
        let manager = self.eval(&item.context_expr);
        let own = manager.only(|it| self.heap[it].kind == Kind::Instance);
        let rest = |tracer: &mut Self, entered: Value| {
            if let Some(target) = &item.optional_vars {
                tracer.assign(target, entered);
            }
            tracer.at(item.range, |tracer| tracer.with_items(inner, body));
        };
        let mut entered = self.call_special(&own, ["__enter__", "__aenter__"], Vec::new());
        let others = manager.only(|it| self.heap[it].kind != Kind::Instance);
        let (yielded, _) = self.elements(&others.only(|it| self.heap[it].is_stateful()));
        self.include(&mut entered, &yielded);
        self.include(&mut entered, &others.only(|it| !self.heap[it].runs_code));
        if own.objects.is_empty() && !others.objects.iter().any(|it| self.heap[*it].runs_code) {
            // A buffer is closed at the end, whenever that is.
            self.consume(&others, Node::CLEAN, u32::MAX);
            return rest(self, entered);
        }

        // The manager sees how the body ends, and may swallow an exception.
        let left = self.interruptible(Scope::Guarded, item.range, |tracer| rest(tracer, entered));
        self.go_back(left.mark);
        let error = self.join([left.cause, left.message]);
        self.consume(&others, error, u32::MAX);
        let error = self.exception(error);
        let swallows = self.call_special(&own, ["__exit__", "__aexit__"], vec![error; 3]);
        let swallows = [self.size(&swallows), self.size(&others)];
        let choice = self.join(swallows.into_iter().chain([left.cause]));
        self.widen(&left.assigned, choice);
        self.may_raise(choice, left.message);
    }

    fn call_special(&mut self, owners: &Value, names: [&'a str; 2], given: Vec<Value>) -> Value {
        let mut methods = Value::scalar(owners.node);
        for name in names {
            let method = self.attribute(owners, name);
            self.include(&mut methods, &method);
        }
        if methods.objects.is_empty() {
            return methods;
        }
        let result =
            self.call_value(&methods, &Arguments { is_awaited: true, ..Arguments::of(given) });
        self.awaited(result)
    }
}
