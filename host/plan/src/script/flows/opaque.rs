//! Calls of the library that are known only by the most that they may do.

use ruff_text_size::TextRange;

use super::Tracer;
use super::kinds::{Fact, Kind, Part};
use super::names::{self, Does, Gives};
use super::values::{Arguments, ObjectId, Value};
use crate::flow::graph::Node;

impl<'a> Tracer<'a> {
    /// Any part of `value`, or anything made of its parts.
    pub(super) fn parts(&mut self, value: &Value, node: Node) -> Value {
        let all = Value { node, objects: self.reachable(&value.objects) };
        all.objects.iter().for_each(|object| self.heap.close_data(*object));
        let (mixed, functions) = (self.make(Kind::Mixed), all.only(|it| self.is_function(it)));
        let mut parts = all.only(|it| !self.is_function(it));
        parts.objects.insert(mixed);
        self.fill(mixed, None, &parts);
        self.edge(node, self.heap[mixed].size());
        self.heap.add_objects(self.heap.part(mixed, Part::Link), &functions.objects);
        parts
    }

    /// Whether calling it may do more than compute a result from the arguments.
    fn has_effects(&mut self, object: ObjectId) -> bool {
        match self.heap[object].kind {
            Kind::Library(path) => !names::only_computes(path),
            Kind::Method(name, receiver) => receiver.is_some() || matches!(name, "sub" | "subn"),
            Kind::Mixed => !self.heap.get_part(object, Part::Link).objects.is_empty(),
            Kind::Instance => {
                let classes = self.heap.get_part(object, Part::Link);
                !self.member(&classes, "__call__").objects.is_empty()
            }
            Kind::Class(_) => true,
            _ => self.is_function(object),
        }
    }

    pub(super) fn may_be_called(&mut self, value: &Value) -> bool {
        let objects = value.objects.iter();
        objects
            .copied()
            .any(|it| !matches!(self.heap[it].kind, Kind::Method(..)) && self.has_effects(it))
            || value.objects.iter().any(|it| self.is_changing_method(*it))
    }

    /// Data with a key such as `count` is taken to be that method too, which does no harm.
    fn is_changing_method(&self, object: ObjectId) -> bool {
        matches!(self.heap[object].kind, Kind::Method(name, Some(_)) if names::may_change_receiver(name))
    }

    pub(super) fn opaque(
        &mut self,
        gives: Gives,
        does: Does,
        receiver: &Value,
        arguments: &Arguments<'a>,
    ) -> Value {
        let given = self.all_of(arguments);
        let mut callbacks = Value::scalar(given.node);
        if does == Does::CallBack {
            callbacks.objects =
                given.objects.iter().copied().filter(|it| self.has_effects(*it)).collect();
        }
        let all = self.either(given, receiver);
        let whole = self.whole(&all);
        if does != Does::Nothing {
            self.inspect(&all, whole);
        }
        if !callbacks.objects.is_empty() {
            return self.call_back(gives, &callbacks, Value { node: whole, ..all }, arguments);
        }
        match gives {
            Gives::Scalar => Value::scalar(whole),
            Gives::Data => self.new_data(whole),
            Gives::Parts => self.parts(&all, whole),
            Gives::DataIterator => {
                let element = self.new_data(whole);
                self.iterator_of(&all, &element, whole)
            }
            Gives::Iterator | Gives::Iterators => {
                let element = self.parts(&all, whole);
                let iterator = self.iterator_of(&element, &element, whole);
                self.may_hold_itself(&iterator, gives)
            }
        }
    }

    fn may_hold_itself(&mut self, iterator: &Value, gives: Gives) -> Value {
        if gives == Gives::Iterators {
            self.fill(iterator.objects[0], None, iterator);
        }
        iterator.clone()
    }

    /// Much of the library is Python, and calls the methods of whatever it is given.
    fn inspect(&mut self, value: &Value, whole: Node) {
        self.may_be_indexed(value, whole);
        if !value.objects.is_empty() && self.heap.holds(Fact::HasLookalike) {
            let held = self.reachable(&value.objects);
            if held.iter().any(|it| matches!(self.heap[*it].kind, Kind::Instance | Kind::Class(_)))
            {
                self.lose("the library gets an object whose methods are named like Python's own");
            }
        }
    }

    /// Calls `callbacks` any number of times, with any parts of `all` and of their own results.
    fn call_back(
        &mut self,
        gives: Gives,
        callbacks: &Value,
        all: Value,
        arguments: &Arguments<'a>,
    ) -> Value {
        let node = self.graph.net.node();
        self.edge(all.node, node);
        // A function is given itself only if several arguments may be functions.
        let values = arguments.positional.iter().chain(arguments.keywords.iter().map(|it| &it.1));
        let is_callback = |it: &ObjectId| callbacks.objects.contains(it) && self.is_function(*it);
        let is_alone = arguments.is_plain()
            && values.filter(|it| it.objects.iter().any(is_callback)).count() < 2;
        let data = all.only(|it| !is_alone || !is_callback(&it));
        let run = |tracer: &mut Self| {
            let mut results = Value::default();
            tracer.repeat(
                (&[], &[]),
                |_| node,
                |tracer| {
                    tracer.at(TextRange::empty(tracer.at.end()), |tracer| {
                        tracer.parts(&data, node);
                        let mixed = tracer.make(Kind::Mixed);
                        let any = tracer.held(mixed, None);
                        let spread = Some(tracer.list_of(&any, node));
                        results = tracer
                            .call_value(callbacks, &Arguments { spread, ..Arguments::default() });
                        let whole = tracer.whole(&results);
                        tracer.edge(whole, node);
                        tracer.parts(&results, node);
                    });
                },
            );
            let made_of = tracer.either(results, &all);
            match gives {
                Gives::Scalar => Value::scalar(node),
                _ => tracer.parts(&made_of, node),
            }
        };
        if !matches!(gives, Gives::Iterator | Gives::Iterators | Gives::DataIterator) {
            return run(self);
        }
        let sources = Value { node, objects: self.reachable(&all.objects) };
        let iterator = self.lazy_iterator(&sources, false, |tracer, iterator| {
            let element = run(tracer);
            tracer.fill(iterator, None, &element);
            tracer.edge(node, tracer.heap[iterator].size());
        });
        self.may_hold_itself(&iterator, gives)
    }
}
