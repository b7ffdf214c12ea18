//! The script's own classes, and their instances.
//!
//! Python calls some methods unseen, such as `__str__` and properties. Those that only tell of their
//! instance are followed when it is made, as if anything could call them. Any other loses the script.

use ruff_python_ast::{Expr, ExprCall, Stmt, StmtClassDef};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::Tracer;
use super::functions::Definition;
use super::heap::{Address, Kind, Part, Wrapper};
use super::names::{self, Does, Gives};
use super::values::{Arguments, Key, ObjectId, Value};

use crate::flow::graph::Node;

const DATACLASS: &str = "dataclasses.dataclass";

/// A class with its ancestors.
#[derive(Default)]
struct Family<'a> {
    /// The script's own, heirs first.
    classes: Vec<(ObjectId, &'a StmtClassDef)>,
    /// The paths of the library's.
    bases: Vec<&'a str>,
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
                self.set_own_variable(variable, Value::default());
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

    fn family(&mut self, class: &Value) -> Family<'a> {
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

    fn is_record(&self, def: &StmtClassDef) -> bool {
        def.decorator_list.iter().any(|it| self.is_dataclass(&it.expression))
    }

    fn keep_exception_arguments(&mut self, error: &Value, arguments: &Arguments<'a>) {
        let given = self.opaque(Gives::Parts, Does::Nothing, &Value::default(), arguments);
        self.set_item(error, &Default::default(), &given);
    }

    pub(super) fn instantiate(&mut self, class: &Value, arguments: &Arguments<'a>) -> Value {
        let family = self.family(class);
        let has_base = |prefix: &str| family.bases.iter().any(|base| base.starts_with(prefix));
        if has_base("enum.") {
            let given = self.all_of(arguments);
            let selector = self.computed_key(given);
            return self.look_up(class, &selector);
        }
        if has_base("typing.TypedDict") {
            let unpacked = arguments.spread.as_ref().map(|it| Arguments {
                positional: [self.nth(it, 0)].into_iter().collect(),
                ..arguments.clone()
            });
            return self.dict_of(unpacked.as_ref().unwrap_or(arguments), Kind::Dict);
        }
        let object = self.make(Kind::Instance);
        let instance = Value::object(class.node, object);
        self.add_part(object, Part::Link, class);
        let is_tuple = has_base("typing.NamedTuple");
        if is_tuple || family.classes.iter().any(|(_, def)| self.is_record(def)) {
            self.fill_record(object, &family, is_tuple, arguments);
        }
        if family.bases.iter().any(|base| names::is_exception(base)) {
            self.keep_exception_arguments(&instance, arguments);
        }
        for (name, arguments) in [("__init__", arguments), ("__post_init__", &Arguments::default())]
        {
            let method = self.member(class, name);
            let method = self.bind_member(&method, Some(object), class);
            if !method.objects.is_empty() {
                self.call_value(&method, &Arguments { is_awaited: false, ..arguments.clone() });
            }
        }
        self.follow_unseen_calls(object, &family);
        instance
    }

    /// Sets the fields of a dataclass or a named tuple.
    fn fill_record(
        &mut self,
        record: ObjectId,
        family: &Family<'a>,
        is_tuple: bool,
        arguments: &Arguments<'a>,
    ) {
        let class = Value::object(Node::CLEAN, family.classes[0].0);
        let (mut fields, mut is_in_order) = (Vec::new(), family.classes.len() == 1);
        for stmt in family.classes.iter().flat_map(|(_, def)| &def.body) {
            match stmt {
                Stmt::AnnAssign(it) => {
                    let name = it.target.as_name_expr().map_or("", |name| name.id.as_str());
                    let hint = &self.analysis.text.code()[it.annotation.range()];
                    is_in_order &= !fields.contains(&name) && !hint.contains("ClassVar");
                    fields.push(name);
                }
                Stmt::FunctionDef(_) | Stmt::Expr(_) | Stmt::Pass(_) | Stmt::Assign(_) => {}
                _ => drop(self.lose("a dataclass has statements among its fields")),
            }
        }
        self.work += fields.len() * fields.len() / 8;
        let mut values = Vec::new();
        for name in &fields {
            let mut default = self.member(&class, name);
            for &field in default.clone().objects.iter() {
                if let Kind::Wrapper(Wrapper::Field(has_settings)) = self.heap[field].kind {
                    is_in_order &= !has_settings;
                    let (given, factory) = (
                        self.heap.get_part(field, Part::Rest),
                        self.heap.get_part(field, Part::Link),
                    );
                    // Each field's factory makes an object of its own.
                    let place =
                        TextRange::empty(self.at.start() + TextSize::new(values.len() as u32));
                    let made = match factory.objects.is_empty() {
                        true => factory,
                        false => {
                            self.at(place, |it| it.call_value(&factory, &Arguments::default()))
                        }
                    };
                    default = self.either(default.only(|it| it != field), &given);
                    self.include(&mut default, &made);
                }
            }
            values.push(default);
        }
        for (position, (name, mut value)) in fields.iter().zip(values).enumerate() {
            let by_position = arguments.positional.get(position).filter(|_| is_in_order);
            for given in by_position.into_iter().chain(arguments.keyword(name)) {
                self.include(&mut value, given);
            }
            if let Some(given) =
                arguments.mapping.as_ref().map(|it| self.look_up(it, &Key::Name(name).into()))
            {
                self.include(&mut value, &given);
            }
            self.fill(record, Some(Key::Name(name)), &value);
            if is_tuple {
                self.fill(record, is_in_order.then_some(Key::Index(position)), &value);
            }
        }
        if !is_in_order && !arguments.positional.is_empty() || arguments.spread.is_some() {
            let any = self.all_of(&Arguments {
                keywords: Vec::new(),
                mapping: None,
                ..arguments.clone()
            });
            self.fill(record, None, &any);
        }
    }

    fn follow_unseen_calls(&mut self, object: ObjectId, family: &Family<'a>) {
        let instance = Value::object(Node::CLEAN, object);
        for (key, member) in
            family.classes.iter().flat_map(|(class, _)| self.entries(*class)).collect::<Vec<_>>()
        {
            let Some(Key::Name(name)) = key else { continue };
            for &property in member
                .only(|it| self.heap[it].kind == Kind::Wrapper(Wrapper::Property))
                .objects
                .iter()
            {
                let getter = self.heap.get_part(property, Part::Link);
                let value = self.call_at_any_time(&getter, &Arguments::of([instance.clone()]));
                let value = self.with(value, member.node);
                self.fill(object, key, &value);
            }
            if !name.starts_with("__")
                || !name.ends_with("__")
                || names::is_called_openly(name)
                || !(member.objects.iter().any(|it| self.is_function(*it))
                    || self.may_be_called(&member))
            {
                continue;
            }
            let count = match name {
                "__str__" | "__repr__" | "__hash__" | "__len__" | "__bool__" => 1,
                "__eq__" | "__ne__" | "__lt__" | "__le__" | "__gt__" | "__ge__"
                    if member.objects.iter().all(|it| self.only_looks(*it)) =>
                {
                    2
                }
                _ => {
                    return drop(
                        self.lose("an object is made whose special methods Python calls unseen"),
                    );
                }
            };
            let result =
                self.call_at_any_time(&member, &Arguments::of(vec![instance.clone(); count]));
            let told = self.whole(&result);
            let is_size = matches!(name, "__len__" | "__bool__");
            self.edge(
                told,
                if is_size { self.heap[object].size() } else { self.heap[object].whole() },
            );
        }
    }
}
