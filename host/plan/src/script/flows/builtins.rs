//! The builtins that keep the parts of their arguments apart.

use super::Tracer;
use super::kinds::{Kind, Wrapper};
use super::values::{Arguments, Key, Value};
use crate::flow::graph::Node;

impl<'a> Tracer<'a> {
    /// For arguments without `*` and `**`. `None` leaves the call to [`names`](super::names).
    pub(super) fn known_builtin(&mut self, name: &str, arguments: &Arguments<'a>) -> Option<Value> {
        let (first, count) = (arguments.at(0), arguments.positional.len());
        if !arguments.has_only(match name {
            "sorted" => &["key", "reverse"],
            "min" | "max" => &["key", "default"],
            "enumerate" => &["start"],
            "zip" => &["strict"],
            _ => &[],
        }) {
            return None;
        }
        Some(match (name, count) {
            ("len" | "bool", 1) => Value::scalar(self.size(&first)),
            ("isinstance", 2) => {
                let classes = self.whole(&arguments.at(1));
                Value::scalar(self.join([first.node, classes]))
            }
            ("type", 1) => self.class_of(&first),
            ("list" | "tuple", 0 | 1) => {
                let (element, count) = self.elements(&first);
                self.list_of(&element, count)
            }
            ("set" | "frozenset", 0 | 1) => self.set_of(&first),
            ("sorted", 1) => {
                let element = self.ordered(&first, arguments);
                let count = self.size(&first);
                self.list_of(&element, count)
            }
            ("min" | "max", 1..) => {
                let candidates = if count == 1 {
                    first
                } else {
                    self.sequence(&arguments.positional, None, Kind::Tuple)
                };
                let element = self.ordered(&candidates, arguments);
                self.either(element, &arguments.keyword("default").cloned().unwrap_or_default())
            }
            ("next", 1 | 2) => {
                let element = self.counted_elements(&first);
                self.either(element, &arguments.at(1))
            }
            ("iter", 1) => {
                let (element, count) = self.elements(&first);
                self.iterator_of(&first, &element, count)
            }
            ("reversed", 1) => {
                let (element, count) = (self.counted_elements(&first), self.size(&first));
                self.iterator_of(&first, &element, count)
            }
            ("enumerate", 1 | 2) => {
                let start = self.all_of(&arguments.without_first()).node;
                let (element, count) = self.elements(&first);
                let pair = self.sequence(&[Value::scalar(start), element], None, Kind::Tuple);
                self.iterator_of(&first, &pair, count)
            }
            ("zip", _) => self.zip(arguments),
            ("map" | "filter", 2) => self.map(&first, &arguments.at(1), name == "filter"),
            ("getattr", 2 | 3) => {
                let Key::Name(attribute) = arguments.literals[1]? else { return None };
                let found = self.attribute(&first, attribute);
                self.either(found, &arguments.at(2))
            }
            ("setattr", 3) => {
                let Key::Name(attribute) = arguments.literals[1]? else { return None };
                self.set_attribute(&first, attribute, &arguments.at(2));
                Value::default()
            }
            ("staticmethod", 1) => self.wrap(Wrapper::Static, &first),
            ("classmethod", 1) => self.wrap(Wrapper::ClassMethod, &first),
            ("property", 1) => self.wrap(Wrapper::Property, &first),
            _ => return None,
        })
    }

    /// The elements of `iterable`, depending on all that `key` and `reverse` put them in order by.
    pub(super) fn ordered(&mut self, iterable: &Value, arguments: &Arguments<'a>) -> Value {
        let (mut element, mut order) = (Value::default(), Node::CLEAN);
        let count = self.for_each(iterable, (&[], &[]), self.at, |tracer, each| {
            let mut compared =
                if arguments.has_key_function { Value::default() } else { each.clone() };
            if let Some(key) = arguments.keyword("key") {
                let key = tracer.call_value(key, &Arguments::of([each.clone()]));
                tracer.include(&mut compared, &key);
            }
            (element, order) = (each, tracer.whole(&compared));
        });
        let reverse = arguments.keyword("reverse").map_or(Node::CLEAN, |it| self.size(it));
        let order = self.join([order, count, reverse]);
        self.with(element, order)
    }

    fn zip(&mut self, arguments: &Arguments<'a>) -> Value {
        let (elements, counts): (Vec<_>, Vec<_>) =
            arguments.positional.iter().map(|it| self.elements(it)).unzip();
        let strict = arguments.keyword("strict").map(|it| self.size(it));
        let (count, sources) =
            (self.join(counts.into_iter().chain(strict)), self.all_of(arguments));
        // Each is used only as far as the shortest goes.
        self.consume(&Value { node: Node::CLEAN, ..sources.clone() }, count, 0);
        let row = self.sequence(&elements, None, Kind::Tuple);
        self.iterator_of(&sources, &row, count)
    }

    fn map(&mut self, function: &Value, iterable: &Value, is_filter: bool) -> Value {
        self.lazy_iterator(iterable, false, |tracer, iterator| {
            let count = tracer.for_each(iterable, (&[], &[]), tracer.at, |tracer, each| {
                let mut element = tracer.call_value(function, &Arguments::of([each.clone()]));
                if is_filter {
                    // The function may be `None`.
                    let tested = tracer.either(element, &each);
                    let is_kept = tracer.size(&tested);
                    tracer.edge(is_kept, tracer.heap[iterator].size());
                    element = tracer.with(each, is_kept);
                }
                tracer.fill(iterator, None, &element);
            });
            tracer.edge(count, tracer.heap[iterator].size());
        })
    }
}
