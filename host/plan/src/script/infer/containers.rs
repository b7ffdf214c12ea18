//! Makes lists, tuples and dicts: from displays, from comprehensions and for builtins.

use ruff_python_ast::{Comprehension, Expr, ExprDict};
use ruff_text_size::{Ranged, TextRange};

use super::Inferrer;
use super::heap::Kind;
use super::values::{Atom, ObjectId, Values};
use crate::script::literal;

impl<'a> Inferrer<'a> {
    /// The elements whose places are known and, after a `*` that hides them, all others.
    pub(super) fn sequence(
        &mut self,
        elements: &'a [Expr],
    ) -> (Vec<Values<'a>>, Option<Values<'a>>) {
        let (mut placed, mut rest) = (Vec::with_capacity(elements.len()), None::<Values<'a>>);
        for element in elements {
            let Expr::Starred(starred) = element else {
                let values = self.eval(element);
                match &mut rest {
                    Some(rest) => drop(rest.join(&values)),
                    None => placed.push(values),
                }
                continue;
            };
            let iterable = self.eval(&starred.value);
            let tuple = iterable.only().filter(|it| self.heap.kind(*it) == Some(Kind::Tuple));
            let items = tuple.and_then(|it| self.heap[self.heap.contents(it)?].exact_items());
            match items.filter(|_| rest.is_none()) {
                Some(items) => placed.extend_from_slice(items),
                None => {
                    let elements = self.elements(&iterable, starred.range);
                    rest.get_or_insert_default().join(&elements);
                }
            }
        }
        (placed, rest)
    }

    pub(super) fn display(
        &mut self,
        elements: &'a [Expr],
        kind: Kind,
        at: TextRange,
    ) -> Values<'a> {
        let (placed, rest) = self.sequence(elements);
        let id = self.make(at, kind);
        self.heap.set_items(id, &placed);
        self.heap.add(id, &rest.unwrap_or_default());
        Atom::Object(id).into()
    }

    pub(super) fn dict(&mut self, dict: &'a ExprDict) -> Values<'a> {
        let id = self.make(dict.range, Kind::Dict);
        let mut sure = foldhash::HashSet::default();
        let mut others = Vec::new();
        for item in &dict.items {
            let name = item.key.as_ref().and_then(literal::text);
            let keys = item.key.as_ref().map(|key| self.eval(key));
            let values = self.eval(&item.value);
            match (name, keys) {
                (Some(name), _) => {
                    self.heap.set_field(id, name, &values);
                    sure.insert(name);
                }
                (None, Some(keys)) => others.push((keys, values)),
                (None, None) => self.heap.add_bases(id, &values),
            }
        }
        self.heap.set_sure_fields(id, sure.len());
        let dict = Atom::Object(id).into();
        for (keys, values) in others {
            self.store(&dict, &keys, &values);
        }
        dict
    }

    pub(super) fn comprehension(
        &mut self,
        loops: &'a [Comprehension],
        key: Option<&'a Expr>,
        value: &'a Expr,
        at: TextRange,
    ) -> Values<'a> {
        let outer = self.now.is_conditional;
        for each in loops {
            let iterable = self.eval(&each.iter);
            let element = self.elements(&iterable, each.iter.range());
            self.assign(&each.target, element);
            for test in &each.ifs {
                self.eval(test);
                self.now.is_conditional = true;
            }
        }
        let (keys, values) = (key.map(|key| self.eval(key)), self.eval(value));
        self.now.is_conditional = outer;
        let Some(keys) = keys else { return self.list_of(&values, at) };
        let dict = Atom::Object(self.make(at, Kind::Dict)).into();
        self.store(&dict, &keys, &values);
        dict
    }

    pub(super) fn make(&mut self, at: TextRange, kind: Kind) -> ObjectId {
        self.heap.make(at, self.now.frame, kind)
    }

    pub(super) fn list_of(&mut self, elements: &Values<'a>, at: TextRange) -> Values<'a> {
        let id = self.make(at, Kind::List);
        self.heap.add(id, elements);
        Atom::Object(id).into()
    }

    pub(super) fn tuple_of(&mut self, items: &[Values<'a>], at: TextRange) -> Values<'a> {
        let id = self.make(at, Kind::Tuple);
        self.heap.set_items(id, items);
        Atom::Object(id).into()
    }

    /// A new dict with the keys of `dicts`.
    pub(super) fn copy_of(&mut self, dicts: &Values<'a>, at: TextRange) -> Values<'a> {
        let id = self.make(at, Kind::Dict);
        self.heap.add_bases(id, dicts);
        Atom::Object(id).into()
    }
}
