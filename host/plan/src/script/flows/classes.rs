//! The script's own classes, and what they inherit.

use ruff_python_ast::{Expr, ExprCall, Stmt, StmtClassDef};

use super::Tracer;
use super::contexts::Definition;
use super::kinds::{Address, Kind, Part};
use super::names::{self, Does, Gives};
use super::values::{Key, ObjectId, Value};

use crate::flow::graph::Node;

const DATACLASS: &str = "dataclasses.dataclass";

/// A class with its ancestors.
#[derive(Default)]
pub(super) struct Family<'a> {
    /// The script's own, heirs first.
    pub classes: Vec<(ObjectId, &'a StmtClassDef)>,
    /// The paths of the library's.
    pub bases: Vec<&'a str>,
}

impl<'a> Tracer<'a> {
    pub(super) fn define_class(&mut self, def: &'a StmtClassDef) {
        let Some(scope) = self.analysis.scope_of(def) else {
            return drop(self.lose("this class is not known"));
        };
        let others: Vec<_> =
            def.decorator_list.iter().filter(|it| !self.is_dataclass(&it.expression)).collect();
        let decorators = self.decorators(others.into_iter());
        let (mut bases, mut own_bases) = (Value::default(), 0);
        for base in def.bases() {
            let base = self.eval(base);
            own_bases += usize::from(
                base.objects.iter().any(|it| matches!(self.heap[*it].kind, Kind::Class(_))),
            );
            self.include(&mut bases, &base);
        }
        def.keywords().iter().for_each(|keyword| drop(self.eval(&keyword.value)));
        if own_bases > 1
            || bases
                .objects
                .iter()
                .any(|it| !matches!(self.heap[*it].kind, Kind::Class(_) | Kind::Library(_)))
        {
            self.lose("a class has several bases, or one that the library made");
        }
        self.functions.definitions[scope] = Some(Definition::Class(def));
        let (class, mark) = (self.make(Kind::Class(scope)), self.frame.mark());
        let (value, known) =
            (Value::object(self.frame.callee, class), self.cell(Address::Class(scope)));
        self.add(known, &value);
        self.add_part(class, Part::Link, &bases);
        self.block(&def.body);
        let mut members = Value::default();
        for (variable, _) in self.changes_since(mark) {
            let known = &self.analysis.variables[variable];
            if known.scope == scope {
                let member = self.own_variable(variable);
                self.fill(class, Some(Key::Name(known.name)), &member);
                self.set_slot(variable, Default::default());
                if self.may_be_called(&member) {
                    self.note_method(known.name);
                } else {
                    self.include(&mut members, &member);
                }
            }
        }
        let family = self.family(&value);
        if family.bases.iter().any(|base| base.starts_with("enum.")) {
            self.make_enum(&value, &family, &members);
        }
        let value = self.decorate(value, decorators);
        self.bind(&def.name, value);
    }

    fn is_dataclass(&self, decorator: &Expr) -> bool {
        self.path_of(decorator.as_call_expr().map_or(decorator, |call| &call.func))
            == Some(DATACLASS)
    }

    /// One instance stands for all members, and any part of the class may be it.
    fn make_enum(&mut self, class: &Value, family: &Family<'a>, members: &Value) {
        let mut methods = family
            .classes
            .iter()
            .flat_map(|(_, def)| &def.body)
            .filter_map(Stmt::as_function_def_stmt);
        if methods.any(|def| {
            matches!(def.name.as_str(), "__init__" | "_missing_" | "_generate_next_value_")
        }) {
            self.lose("an enum makes its members itself");
        }
        let instance = self.make(Kind::Instance);
        self.add_part(instance, Part::Link, class);
        self.fill(instance, None, members);
        self.fill(class.objects[0], None, &Value::object(Node::CLEAN, instance));
        self.follow_unseen_calls(instance, family);
    }

    pub(super) fn family(&mut self, class: &Value) -> Family<'a> {
        let (mut family, mut waiting) = (Family::default(), class.objects.to_vec());
        while let Some(object) = waiting.pop() {
            self.work += 1 + family.classes.len();
            match self.heap[object].kind {
                Kind::Library(path) => family.bases.push(path),
                Kind::Class(scope) if family.classes.iter().all(|(known, _)| *known != object) => {
                    if let Some(Definition::Class(def)) = self.functions.definitions[scope] {
                        family.classes.push((object, def));
                    }
                    waiting.extend(self.heap.get_part(object, Part::Link).objects.iter());
                }
                _ => {}
            }
        }
        family
    }

    /// What these classes have or inherit under `name`.
    pub(super) fn member(&mut self, classes: &Value, name: &'a str) -> Value {
        let (mut found, mut waiting) = (Value::scalar(classes.node), classes.objects.to_vec());
        let mut seen = classes.objects.clone();
        while let Some(class) = waiting.pop() {
            let Kind::Class(scope) = self.heap[class].kind else { continue };
            let Some(Definition::Class(def)) = self.functions.definitions[scope] else { continue };
            let own = self.held(class, Some(Key::Name(name)));
            self.include(&mut found, &own);
            self.work += def.body.len() / 8;
            if !def
                .body
                .iter()
                .filter_map(Stmt::as_function_def_stmt)
                .any(|method| &method.name == name)
            {
                let bases = self.heap.get_part(class, Part::Link);
                found = self.with(found, bases.node);
                waiting.extend(bases.objects.iter().filter(|it| seen.insert(**it)));
            }
        }
        found
    }

    /// `super().name(…)`
    pub(super) fn call_inherited(&mut self, name: &'a str, call: &'a ExprCall) -> Value {
        let scope =
            self.analysis.scopes[self.functions.scope(self.frame.context)].parent.unwrap_or(0);
        if !matches!(self.functions.definitions[scope], Some(Definition::Class(_)))
            || self.frame.lazy_scope.is_some()
        {
            return self.lose("`super` is used outside a method");
        }
        let (receiver, arguments) = (self.frame.receiver.clone(), self.arguments(call, None));
        let (mut bases, mut methods) = (Value::default(), Value::scalar(receiver.node));
        for &class in self.get(Address::Class(scope)).objects.iter() {
            let own = self.heap.get_part(class, Part::Link);
            self.include(&mut bases, &own);
        }
        let member = self.member(&bases, name);
        for &object in receiver.objects.iter() {
            let bound = match self.heap[object].kind {
                Kind::Instance => {
                    let classes = self.heap.get_part(object, Part::Link);
                    self.bind_member(&member, Some(object), &classes)
                }
                _ => self.bind_member(&member, None, &Value::object(Node::CLEAN, object)),
            };
            self.include(&mut methods, &bound);
        }
        let family = self.family(&bases);
        let mut result = Value::default();
        // The method may be one that no code spells out: an exception's, or a dataclass's `__init__`.
        if name == "__init__" {
            if family.classes.iter().any(|(_, def)| self.is_record(def)) {
                return self.lose("`super` starts a dataclass");
            }
            if family.bases.iter().any(|base| names::is_exception(base)) {
                self.keep_exception_arguments(&receiver, &arguments);
            }
        } else if methods.objects.is_empty() {
            result = self.opaque(Gives::Parts, Does::Nothing, &receiver, &arguments);
        }
        let own = self.call_value(&methods, &arguments);
        self.either(result, &own)
    }

    pub(super) fn is_record(&self, def: &StmtClassDef) -> bool {
        def.decorator_list.iter().any(|it| self.is_dataclass(&it.expression))
    }
}
