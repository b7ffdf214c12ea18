//! Loops. Each is run once, with its variables holding whatever any round gives them.

use ruff_python_ast::{Stmt, StmtFor, StmtWhile};
use ruff_text_size::{Ranged, TextRange};

use super::Tracer;
use super::kinds::Address;
use super::levels::Scope;
use super::values::Value;

use crate::flow::graph::{Node, What};
use crate::script::analysis::VariableId;

impl<'a> Tracer<'a> {
    pub(super) fn for_loop(&mut self, each: &'a StmtFor) {
        let iterable = self.eval(&each.iter);
        let variables = self.outline.assigned_in(each.range);
        self.for_each(
            &iterable,
            (&variables, &each.orelse),
            each.iter.range(),
            |tracer, element| {
                tracer.assign(&each.target, element);
                tracer.block(&each.body);
            },
        );
    }

    pub(super) fn while_loop(&mut self, each: &'a StmtWhile) {
        let variables = self.outline.assigned_in(each.range);
        let body = |tracer: &mut Self| tracer.block(&each.body);
        self.repeat((&variables, &each.orelse), |tracer| tracer.test(&each.test), body);
    }

    /// Runs `body` for each element. The rest is as in [`Self::repeat`].
    pub(super) fn for_each(
        &mut self,
        iterable: &Value,
        parts: (&[VariableId], &'a [Stmt]),
        range: TextRange,
        body: impl FnOnce(&mut Self, Value),
    ) -> Node {
        // How far an iterator is used up depends on all that may end the loop early.
        let left = self.graph.net.node();
        self.consume(iterable, left, u32::MAX);
        let (element, count) = self.elements(iterable);
        let count = self.label(count, range, What::Repetition);
        let [_, early] = self.repeat(parts, |_| count, |tracer| body(tracer, element));
        self.edge(early, left);
        self.join([count, early])
    }

    /// Runs `body` while `test` says so, and then `orelse`. The two may assign `variables`. Returns
    /// what decides the test, and what decides whether the loop is left early.
    pub(super) fn repeat(
        &mut self,
        (variables, orelse): (&[VariableId], &'a [Stmt]),
        test: impl FnOnce(&mut Self) -> Node,
        body: impl FnOnce(&mut Self),
    ) -> [Node; 2] {
        let cells = variables.iter().map(|&variable| {
            let cell = self.cell(Address::Loop(self.frame.context, self.at, variable));
            let mut slot = self.frame.slot(variable);
            self.add(cell, &slot.value);
            slot.value.node = self.heap.node(cell);
            slot.carried.push(cell);
            self.set_slot(variable, slot.clone());
            (variable, cell, slot.carried)
        });
        let cells: Vec<_> = cells.collect();
        self.work += cells.len();
        let (mark, first_call, goes_on) =
            (self.frame.mark(), self.graph.calls.len(), self.graph.net.node());
        let (after_test, level) = self.within(Scope::Loop, goes_on, |tracer| {
            let test = test(tracer);
            tracer.edge(test, goes_on);
            let (after_test, start) = (tracer.changes_since(mark), tracer.frame.mark());
            let ((), mut round) = tracer.within(Scope::Round, Node::CLEAN, body);
            round.ends.extend(tracer.end_branch(start));
            tracer.merge(round.ends, round.left);
            for (variable, cell, carried) in &cells {
                let mut slot = tracer.frame.slot(*variable);
                tracer.settle(&mut slot, |it| !carried.contains(&it));
                tracer.add(*cell, &slot.value);
            }
            tracer.go_back(mark);
            after_test
        });
        if !self.control.repeats() {
            self.may_follow_until(first_call, self.graph.calls.len());
        }

        let (mut ends, choice) = (level.ends, self.join([goes_on, level.left]));
        self.frame.apply(after_test);
        self.within(Scope::Branch, level.left, |tracer| tracer.block(orelse));
        ends.extend(self.end_branch(mark));
        self.merge(ends, choice);
        for (variable, cell, _) in cells {
            let mut slot = self.frame.slot(variable);
            self.settle(&mut slot, |it| it == cell);
            slot.value.node = self.join([slot.value.node, choice]);
            self.set_slot(variable, slot);
        }
        [goes_on, level.left]
    }

    /// `break` or `continue`.
    pub(super) fn leave_loop(&mut self, scope: Scope) {
        if let Some(target) = self.control.innermost(scope) {
            self.may_leave(target, Node::CLEAN);
            let end = self.changes_since(self.control.levels[target].mark);
            self.control.levels[target].ends.push(end);
        }
        self.frame.is_unreachable = true;
    }

    /// Notes that the calls from `first` on may be made after those before `end`.
    pub(super) fn may_follow_until(&mut self, first: usize, end: usize) {
        self.work += self.graph.calls.len() - first;
        for call in &mut self.graph.calls[first..] {
            call.follows_until = call.follows_until.max(Some(end));
        }
    }
}
