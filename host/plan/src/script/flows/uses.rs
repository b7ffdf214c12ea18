//! The ways to look at a value: at its size, at its elements, or at all that it holds.

use foldhash::HashSet;

use super::Tracer;
use super::kinds::{Fact, Kind, Part};
use super::values::{Key, ObjectId, Objects, Selector, Value};
use crate::flow::graph::Node;

impl Tracer<'_> {
    /// What decides its length, and whether it is true.
    pub(super) fn size(&mut self, value: &Value) -> Node {
        self.work += value.objects.len();
        let sizes = value.objects.iter().map(|object| self.heap[*object].size());
        let size = self.graph.net.join(sizes.chain([value.node]));
        self.may_fail(size);
        size
    }

    /// All that it holds. An iterator in it may be used up, as far as any of that decides.
    pub(super) fn whole(&mut self, value: &Value) -> Node {
        self.work += value.objects.len();
        let wholes = value.objects.iter().map(|object| self.heap[*object].whole());
        let whole = self.graph.net.join(wholes.chain([value.node]));
        self.may_fail(whole);
        if !value.objects.is_empty() && self.heap.holds(Fact::HoldsState) {
            let objects = self.reachable(&value.objects);
            self.consume(&Value { node: value.node, objects }, whole, 0);
        } else {
            self.consume(value, whole, 0);
        }
        whole
    }

    /// Uses the iterators that `value` may be, as far as `cause` decides. `newest` is as in
    /// [`Self::conditions`].
    pub(super) fn consume(&mut self, value: &Value, cause: Node, newest: u32) {
        let mut waiting: Vec<_> =
            value.objects.iter().copied().filter(|it| self.heap[*it].is_stateful()).collect();
        let mut seen: Objects = waiting.iter().copied().collect();
        while let Some(object) = waiting.pop() {
            let when = self.since(self.heap.born(object), newest);
            for node in [value.node, cause, when] {
                self.edge(node, self.heap[object].demand());
            }
            let drawn_on = self.heap.get_part(object, Part::Link).objects;
            waiting.extend(drawn_on.iter().filter(|it| seen.insert(**it)));
        }
    }

    /// These objects, and all that they hold. What a class or a function holds is no part of it.
    pub(super) fn reachable(&mut self, objects: &[ObjectId]) -> Objects {
        let (mut waiting, mut seen) =
            (objects.to_vec(), HashSet::from_iter(objects.iter().copied()));
        while let Some(object) = waiting.pop() {
            let parts: &[Part] = match self.heap[object].kind {
                Kind::Instance | Kind::Data(_) | Kind::Stateful => &[Part::All, Part::Keys],
                Kind::Mixed => &[Part::All, Part::Keys, Part::Link],
                Kind::Class(_) => &[Part::Rest],
                _ if self.is_function(object) => &[],
                _ => &[Part::All, Part::Keys],
            };
            for part in parts {
                let held = self.heap.get_part(object, *part).objects;
                self.work += 1 + held.len();
                waiting.extend(held.iter().filter(|it| seen.insert(**it)));
            }
        }
        seen.into_iter().collect()
    }

    /// What a loop over it gives, and what decides how many.
    pub(super) fn elements(&mut self, value: &Value) -> (Value, Node) {
        let mut element = Value::scalar(value.node);
        for &object in value.objects.iter() {
            self.open_data(object, None);
            let parts: &[Part] = match self.heap[object].kind {
                Kind::List | Kind::Tuple | Kind::Stateful => &[Part::All],
                Kind::Dict | Kind::DefaultDict => &[Part::Keys],
                _ if self.is_function(object) => &[],
                _ => &[Part::All, Part::Keys],
            };
            for part in parts {
                let held = self.heap.get_part(object, *part);
                self.include(&mut element, &held);
            }
        }
        self.consume(value, Node::CLEAN, 0);
        self.may_fail(element.node);
        (element, self.size(value))
    }

    /// Its elements, for where their number decides which ends up where.
    pub(super) fn counted_elements(&mut self, value: &Value) -> Value {
        let (element, count) = self.elements(value);
        self.with(element, count)
    }

    /// The element that a loop over it gives at this position.
    pub(super) fn nth(&mut self, value: &Value, position: usize) -> Value {
        let has_positions =
            |it| matches!(self.heap[it].kind, Kind::List | Kind::Tuple | Kind::Instance);
        let (ordered, others) = (value.only(has_positions), value.only(|it| !has_positions(it)));
        let (known, (other, _)) =
            (self.item(&ordered, &Key::Index(position).into()), self.elements(&others));
        let element = self.either(known, &other);
        self.may_fail(element.node);
        element
    }

    /// The library may look any key up in `value`, which adds it to a `defaultdict`.
    pub(super) fn may_be_indexed(&mut self, value: &Value, cause: Node) {
        if !value.objects.is_empty() && self.heap.holds(Fact::HasDefaultDict) {
            let held = Value { node: value.node, objects: self.reachable(&value.objects) };
            let dicts = held.only(|it| self.heap[it].kind == Kind::DefaultDict);
            self.item(&dicts, &Selector { key: None, computed: Value::scalar(cause) });
        }
    }
}
