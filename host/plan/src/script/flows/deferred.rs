//! Code that runs at a time that is not known: generators, lazy iterators and what is awaited later.
//!
//! It is followed where it is created. It may see every write to a store, its calls depend on its
//! object's demand, and its failures show in that object's size.

use super::Tracer;
use super::kinds::{Fact, Kind, Part};
use super::levels::Scope;
use super::values::{Arguments, Key, ObjectId, Value};
use crate::flow::graph::Node;

/// How deferred code depends on its users.
#[derive(Clone, Copy)]
pub(super) struct Deferral {
    /// What decides whether it runs, and how far.
    pub demand: Node,
    /// What decides when, and so which changes to other objects it sees.
    pub timing: Node,
    /// See [`Scope::Deferred`].
    pub shares_objects: bool,
}

impl<'a> Tracer<'a> {
    /// Also returns what decides whether it fails, and what it then says.
    pub(super) fn defer<T>(
        &mut self,
        deferral: Deferral,
        follow: impl FnOnce(&mut Self) -> T,
    ) -> (T, Node) {
        self.heap.learn(Fact::DefersCode);
        let (outer, first_call) = (self.control.timing, self.graph.calls.len());
        self.control.timing = self.join([outer, deferral.timing]);
        let (result, level) =
            self.within(Scope::Deferred(deferral.shares_objects), deferral.demand, follow);
        self.control.timing = outer;
        self.may_follow_until(first_call, usize::MAX);
        (result, self.join([level.left, level.message]))
    }

    fn on_demand_of(&self, object: ObjectId, shares_objects: bool) -> Deferral {
        Deferral {
            demand: self.heap[object].demand(),
            timing: self.heap[object].state(),
            shares_objects,
        }
    }

    /// Calls `function` as if anything could, at any time. Its result includes its failures.
    pub(super) fn call_at_any_time(
        &mut self,
        function: &Value,
        arguments: &Arguments<'a>,
    ) -> Value {
        let everything = self.graph.everything;
        let deferral = Deferral { demand: everything, timing: everything, shares_objects: false };
        let (result, failure) =
            self.defer(deferral, |tracer| tracer.call_value(function, arguments));
        self.with(result, failure)
    }

    /// A new iterator, which draws on those that `sources` may be.
    pub(super) fn new_iterator(&mut self, sources: &Value) -> ObjectId {
        let iterator = self.make(Kind::Stateful);
        let drawn_on = sources.only(|it| self.heap[it].is_stateful());
        self.heap.add_objects(self.heap.part(iterator, Part::Link), &drawn_on.objects);
        iterator
    }

    pub(super) fn iterator_of(&mut self, sources: &Value, element: &Value, count: Node) -> Value {
        let iterator = self.new_iterator(sources);
        self.fill(iterator, None, element);
        self.edge(count, self.heap[iterator].size());
        Value::object(Node::CLEAN, iterator)
    }

    /// An iterator whose elements are made by code, as they are asked for.
    pub(super) fn lazy_iterator(
        &mut self,
        sources: &Value,
        shares_objects: bool,
        follow: impl FnOnce(&mut Self, ObjectId),
    ) -> Value {
        let iterator = self.new_iterator(sources);
        self.heap.set_runs_code(iterator);
        let ((), failure) =
            self.defer(self.on_demand_of(iterator, shares_objects), |it| follow(it, iterator));
        self.edge(failure, self.heap[iterator].size());
        Value::object(Node::CLEAN, iterator)
    }

    /// `yield`
    pub(super) fn give_element(&mut self, element: Value) -> Value {
        let Some(generator) = self.frame.generator else {
            return self.lose("this yields outside a function");
        };
        let place = self.conditions(self.frame.level + 1, self.newest(&element.objects));
        let element = self.with(element, place);
        self.fill(generator, None, &element);
        self.edge(place, self.heap[generator].size());
        // As a context manager, it gets the exception that ends the `with`.
        if self.catcher(true).is_some_and(|level| level > self.frame.level) {
            let demand = self.heap[generator].demand();
            self.may_raise(demand, demand);
        }
        Value::default()
    }

    /// A call that is made at once or when it is awaited. The value is both its result and the awaitable.
    pub(super) fn awaitable(&mut self, follow: impl FnOnce(&mut Self) -> Value) -> Value {
        let awaitable = self.make(Kind::Awaitable);
        let (mut result, failure) = self.defer(self.on_demand_of(awaitable, false), follow);
        self.edge(failure, self.heap[awaitable].size());
        self.may_raise(failure, Node::CLEAN);
        result.objects.insert(awaitable);
        result
    }

    /// `await`
    pub(super) fn awaited(&mut self, value: Value) -> Value {
        let awaitables = value.only(|it| self.heap[it].kind == Kind::Awaitable);
        let mut result = value.only(|it| self.heap[it].kind != Kind::Awaitable);
        for &awaitable in awaitables.objects.iter() {
            self.may_raise(self.heap[awaitable].size(), Node::CLEAN);
            result = self.with(result, self.heap[awaitable].state());
        }
        self.consume(&awaitables, Node::CLEAN, 0);
        result
    }

    pub(super) fn gather(&mut self, arguments: &Arguments<'a>) -> Value {
        let keeps_errors = !arguments.keywords.is_empty() || arguments.mapping.is_some();
        if keeps_errors {
            self.heap.learn(Fact::Catches);
        }
        let settings =
            Arguments { positional: Default::default(), spread: None, ..arguments.clone() };
        let settings = self.all_of(&settings);
        let (settings, results) = (self.whole(&settings), self.make(Kind::List));
        let known = arguments.positional.iter().enumerate();
        let mut items: Vec<_> =
            known.map(|(at, item)| (Some(Key::Index(at)), item.clone())).collect();
        if let Some(spread) = &arguments.spread {
            let (item, count) = self.elements(spread);
            self.edge(count, self.heap[results].size());
            self.consume(&item, count, 0);
            items.push((None, item));
        }
        for (key, item) in items {
            let mut result = self.awaited(item.clone());
            if keeps_errors {
                let failure = self.size(&item.only(|it| self.heap[it].kind == Kind::Awaitable));
                let failure = self.join([failure, settings]);
                let error = self.exception(failure);
                self.include(&mut result, &error);
            }
            self.fill(results, key, &result);
        }
        Value::object(Node::CLEAN, results)
    }
}
