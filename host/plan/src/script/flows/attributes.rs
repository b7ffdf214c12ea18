//! `x.name`: a dict's key, a member of the script's own class, or a method as a value.

use super::Tracer;
use super::kinds::{Fact, Kind, Part, Wrapper};
use super::names::{self, Method};
use super::values::{Key, ObjectId, Value};
use crate::flow::graph::Node;
use crate::script::is_module;

const SPECIAL: &str = "a special attribute is used";

impl<'a> Tracer<'a> {
    pub(super) fn attribute(&mut self, owner: &Value, name: &'a str) -> Value {
        match name {
            "__name__" => return Value::scalar(owner.node),
            "__class__" => return self.class_of(owner),
            "__cause__" | "__context__" => return self.exception(self.graph.everything),
            _ if names::is_called_openly(name) => {}
            _ if names::is_hidden(name) => return self.lose(SPECIAL),
            _ => {}
        }
        let (mut found, method) = (Value::scalar(owner.node), names::method(name));
        let mut may_be_builtin = owner.objects.is_empty();
        for &object in owner.objects.iter() {
            let held = self.attribute_of(object, name);
            self.include(&mut found, &held);
            let needs_receiver = match self.heap[object].kind {
                Kind::Instance | Kind::Class(_) => continue,
                Kind::Stateful | Kind::Awaitable | Kind::Library(_) => true,
                _ => method.is_some_and(|method| !matches!(method, Method::OfText(..))),
            };
            may_be_builtin |= !needs_receiver;
            if needs_receiver && !matches!(self.heap[object].kind, Kind::Method(..)) {
                let method = self.constant(Kind::Method(name, Some(object)));
                self.include(&mut found, &method);
            }
        }
        if may_be_builtin && method.is_some() {
            let method = self.constant(Kind::Method(name, None));
            self.include(&mut found, &method);
        }
        found
    }

    fn attribute_of(&mut self, object: ObjectId, name: &'a str) -> Value {
        match self.heap[object].kind {
            Kind::Instance => {
                let classes = self.heap.get_part(object, Part::Link);
                let (own, member) =
                    (self.held(object, Some(Key::Name(name))), self.member(&classes, name));
                let bound = self.bind_member(&member, Some(object), &classes);
                self.either(own, &bound)
            }
            Kind::Class(_) => {
                let class = Value::object(Node::CLEAN, object);
                let member = self.member(&class, name);
                self.bind_member(&member, None, &class)
            }
            Kind::Library(path) if is_module(path) => self.lose("a module is used as a value"),
            // A key of data may be named like a method.
            Kind::Library(_) | Kind::Method(..) => Value::default(),
            _ if self.is_function(object) => self.lose("an attribute of a function is used"),
            Kind::Stateful | Kind::Awaitable => {
                Value { node: self.heap[object].whole(), ..self.held(object, None) }
            }
            _ => self.held(object, Some(Key::Name(name))),
        }
    }

    /// A member of `classes`, as it is read from an instance or from the class.
    pub(super) fn bind_member(
        &mut self,
        member: &Value,
        instance: Option<ObjectId>,
        classes: &Value,
    ) -> Value {
        let mut bound = Value::scalar(member.node);
        for &object in member.objects.iter() {
            let wrapped = self.heap.part(object, Part::Link);
            let found = match (self.heap[object].kind, instance) {
                (Kind::Wrapper(Wrapper::Static), _) => self.heap.get(wrapped),
                (Kind::Wrapper(Wrapper::ClassMethod), _) => {
                    let mut methods = Value::scalar(self.heap.node(wrapped));
                    for &function in self.heap.get(wrapped).objects.iter() {
                        for &class in classes.objects.iter() {
                            methods
                                .objects
                                .include(&self.constant(Kind::Bound(function, class)).objects);
                        }
                    }
                    methods
                }
                // An instance has the value of each as a field.
                (Kind::Wrapper(Wrapper::Property), Some(_)) => Value::default(),
                (Kind::Wrapper(Wrapper::Field(_)), _) => self.heap.get_part(object, Part::Rest),
                (Kind::Function(..) | Kind::Wrapper(_), Some(instance)) => {
                    self.constant(Kind::Bound(object, instance))
                }
                (Kind::Bound(..) | Kind::Getter(..) | Kind::Method(_, Some(_)), Some(_)) => {
                    self.lose("a class has a member that is not its own function")
                }
                _ => Value::object(Node::CLEAN, object),
            };
            self.include(&mut bound, &found);
        }
        bound
    }

    pub(super) fn set_attribute(&mut self, owner: &Value, name: &'a str, value: &Value) {
        let is_function = self.may_be_called(value);
        let is_unchangeable = |it: &ObjectId| match self.heap[*it].kind {
            Kind::Instance | Kind::Class(_) | Kind::Method(..) => false,
            // The library might call it.
            Kind::Mixed | Kind::Data(_) | Kind::DefaultDict => is_function,
            _ => self.is_function(*it) || self.heap[*it].is_stateful(),
        };
        if names::is_hidden(name) {
            self.lose(SPECIAL);
        } else if owner.objects.iter().any(is_unchangeable) {
            self.lose("an object of the library is changed");
        }
        if is_function {
            self.note_method(name);
        }
        self.set_item(owner, &Key::Name(name).into(), value);
    }

    pub(super) fn note_method(&mut self, name: &str) {
        if names::may_be_called_by_library(name) {
            self.heap.learn(Fact::HasLookalike);
        }
    }

    /// `type(value)`
    pub(super) fn class_of(&mut self, value: &Value) -> Value {
        let mut classes = Value { node: value.node, ..self.constant(Kind::Library("str")) };
        for &object in value.objects.iter() {
            let class = match self.heap[object].kind {
                Kind::Instance => self.heap.get_part(object, Part::Link),
                _ => self.constant(Kind::Library(names::UNKNOWN_CLASS)),
            };
            self.include(&mut classes, &class);
        }
        classes
    }
}
