//! Calls of methods: the script's own, and those of Python's values.

use super::Tracer;
use super::kinds::{Kind, Part};
use super::names::{self, Does, Gives, Method};
use super::values::{Arguments, Selector, Value};
use crate::flow::graph::Node;
use crate::script::is_module;

impl<'a> Tracer<'a> {
    pub(super) fn call_method(
        &mut self,
        receiver: &Value,
        name: &'a str,
        arguments: &Arguments<'a>,
    ) -> Value {
        if names::is_hidden(name) && !names::is_called_openly(name) {
            return self.lose("a special method is called");
        }
        let (mut own, mut others) = (Value::scalar(receiver.node), Value::scalar(receiver.node));
        for &object in receiver.objects.iter() {
            let method = match self.heap[object].kind {
                Kind::Instance | Kind::Class(_) => {
                    self.attribute(&Value::object(Node::CLEAN, object), name)
                }
                _ => Value::default(),
            };
            // What else an instance holds under any name is no method.
            let is_callable = |it| {
                self.is_function(it)
                    || matches!(self.heap[it].kind, Kind::Instance | Kind::Class(_) | Kind::Mixed)
            };
            let method = method.only(is_callable);
            if !method.objects.iter().any(|it| self.is_function(*it)) {
                others.objects.insert(object);
            }
            self.include(&mut own, &method);
        }
        if own.objects.is_empty() {
            return self.builtin_method(&Value { node: own.node, ..others }, name, arguments);
        }
        let result = self.call_value(&own, arguments);
        let other = match names::method(name) {
            _ if !others.objects.is_empty() => self.builtin_method(&others, name, arguments),
            // The receiver may be text too.
            Some(Method::OfText(gives, _)) => self.opaque(gives, Does::Nothing, &others, arguments),
            _ if matches!(name, "count" | "index") => {
                self.opaque(Gives::Scalar, Does::Nothing, &others, arguments)
            }
            _ => Value::default(),
        };
        self.either(result, &other)
    }

    pub(super) fn builtin_method(
        &mut self,
        receiver: &Value,
        name: &'a str,
        arguments: &Arguments<'a>,
    ) -> Value {
        if name == "__init__" && !receiver.objects.is_empty() {
            return self.lose("an object is started again");
        }
        let mut result = self.call_held_functions(receiver, arguments);
        for &object in receiver.objects.iter() {
            let found = match self.heap[object].kind {
                Kind::Library(path) if is_module(path) => {
                    self.library(&format!("{path}.{name}"), arguments)
                }
                Kind::Library(path) => self.library_method(path, name, arguments),
                Kind::Function(..) | Kind::Bound(..) | Kind::Wrapper(_) => {
                    self.lose("a method of a function is called")
                }
                _ => continue,
            };
            self.include(&mut result, &found);
        }
        let receiver = receiver.only(|it| !self.is_function(it));
        let has_state = receiver.objects.iter().any(|it| self.heap[*it].is_stateful());
        let known = if arguments.is_plain() && !has_state {
            self.container_method(&receiver, name, arguments)
        } else {
            None
        };
        let found = known.unwrap_or_else(|| self.any_method(&receiver, name, arguments));
        let result = self.either(result, &found);
        self.with(result, receiver.node)
    }

    fn any_method(&mut self, receiver: &Value, name: &str, arguments: &Arguments<'a>) -> Value {
        match names::method(name) {
            Some(Method::OfText(gives, does)) => self.opaque(gives, does, receiver, arguments),
            Some(Method::Reads(gives)) => {
                let result = self.opaque(gives, Does::Inspect, receiver, arguments);
                let error = if name == "exception" {
                    self.exception(result.node)
                } else {
                    Value::default()
                };
                self.either(result, &error)
            }
            Some(Method::Changes) | None => {
                let result = self.opaque(Gives::Parts, Does::CallBack, receiver, arguments);
                let changed =
                    if name == "shuffle" { self.all_of(arguments) } else { receiver.clone() };
                // What is done to an iterator or a buffer is in its demand.
                self.disturb(&changed.only(|it| !self.heap[it].is_stateful()), &result);
                result
            }
        }
    }

    /// The methods that keep the parts of a container apart, for arguments without `*` and `**`.
    fn container_method(
        &mut self,
        owner: &Value,
        name: &str,
        arguments: &Arguments<'a>,
    ) -> Option<Value> {
        let (first, second, count) = (arguments.at(0), arguments.at(1), arguments.positional.len());
        if !arguments.keywords.is_empty() && !matches!(name, "sort" | "update") {
            return None;
        }
        match (name, count) {
            ("append", 1) => self.append(owner, &first),
            ("extend", 1) => {
                let elements = self.counted_elements(&first);
                self.append(owner, &elements);
            }
            ("insert", 2) => {
                let element = self.with(second, first.node);
                self.disturb(owner, &element);
            }
            ("add", 1) => {
                let node = self.whole(&first);
                self.disturb(owner, &Value { node, ..first });
            }
            ("appendleft", 1) | ("clear" | "reverse", 0) => self.disturb(owner, &first),
            ("sort", 0) => {
                let order = self.ordered(owner, arguments).node;
                self.disturb(owner, &Value::scalar(order));
            }
            ("update", _) => self.update(owner, arguments),
            ("get" | "pop" | "popleft" | "setdefault", ..=2) => {
                let selector = match arguments.literals[0] {
                    Some(key) => Selector::from(key),
                    None => self.computed_key(first),
                };
                match name {
                    "setdefault" => self.set_item(owner, &selector, &second),
                    "pop" | "popleft" => self.remove(owner, &selector),
                    _ => {}
                }
                let found = self.look_up(owner, &selector);
                return Some(self.either(found, &second));
            }
            ("keys" | "values" | "items", 0) => return Some(self.view(owner, name)),
            ("copy", 0) => return Some(self.combine(&[owner])),
            _ => return None,
        }
        Some(Value::default())
    }

    fn view(&mut self, dict: &Value, name: &str) -> Value {
        let (mut keys, mut values) = (Value::scalar(dict.node), Value::scalar(dict.node));
        for &object in dict.objects.iter() {
            let (key, value) = (self.heap.get_part(object, Part::Keys), self.held(object, None));
            self.include(&mut keys, &key);
            // Any part of what the library made may be a key.
            if matches!(self.heap[object].kind, Kind::Mixed) {
                self.include(&mut keys, &value);
            }
            self.include(&mut values, &value);
        }
        let element = match name {
            "keys" => keys,
            "values" => values,
            _ => self.sequence(&[keys, values], None, Kind::Tuple),
        };
        let count = self.size(dict);
        self.list_of(&element, count)
    }
}
