//! The script's own classes. Their attributes are followed, and a missing one is not reported.

use ruff_python_ast::{ExprCall, StmtClassDef};
use ruff_text_size::{Ranged, TextRange};
use smallvec::SmallVec;

use super::Inferrer;
use super::frames::Role;
use super::heap::Kind;
use super::values::{Arguments, Atom, ObjectId, Values};

/// How many ancestors of a class are searched.
const MAX_ANCESTORS: usize = 16;

/// The classes of the script that something derives from, nearest first, and its other bases.
#[derive(Default)]
struct Ancestors<'a> {
    classes: SmallVec<[ObjectId; 4]>,
    others: Values<'a>,
}

impl Ancestors<'_> {
    fn has(&self, path: &str) -> bool {
        self.others.iter().any(|base| matches!(base, Atom::Library(name) if name.starts_with(path)))
    }
}

impl<'a> Inferrer<'a> {
    pub(super) fn define_class(&mut self, class: &'a StmtClassDef) {
        let id = self.make(class.range, Kind::Class);
        for base in class.bases() {
            let base = self.eval(base);
            self.heap.add_bases(id, &base);
        }
        let outer = self.now.class.replace(id);
        self.block(&class.body);
        self.now.class = outer;
        // The members of an enum are not the values that they are given.
        let is_enum = self.ancestors(id).has("enum.");
        let value = if is_enum { Atom::Any } else { Atom::Object(id) };
        let decorated = self.decorate(value.into(), &class.decorator_list);
        self.assign_identifier(&class.name, decorated);
    }

    fn ancestors(&self, id: ObjectId) -> Ancestors<'a> {
        let mut found = Ancestors::default();
        let (mut next, mut searched) = (Some(id), 0);
        while let Some(id) = next {
            for base in self.heap[id].bases.iter() {
                match base {
                    Atom::Object(class) if found.classes.contains(&class) => {}
                    Atom::Object(class)
                        if self.heap[class].kind == Kind::Class
                            && found.classes.len() < MAX_ANCESTORS =>
                    {
                        found.classes.push(class);
                    }
                    other => found.others = found.others.with(other),
                }
            }
            next = found.classes.get(searched).copied();
            searched += 1;
        }
        found
    }

    pub(super) fn instantiate(
        &mut self,
        class: ObjectId,
        arguments: &Arguments<'a>,
        at: TextRange,
    ) -> Values<'a> {
        let ancestors = self.ancestors(class);
        if ancestors.has("typing.TypedDict") {
            return self.call_library("dict", arguments, at);
        }
        let id = self.make(at, Kind::Instance);
        self.heap.add_bases(id, &Atom::Object(class).into());
        let is_tuple = ancestors.has("typing.NamedTuple");
        let classes: Vec<ObjectId> = [class].into_iter().chain(ancestors.classes).collect();
        let members: usize = classes.iter().map(|class| self.heap[*class].fields.len()).sum();
        self.fuel = self.fuel.saturating_sub(members / 8);
        match self.class_member(id, &classes, "__init__", at) {
            Some(init) => drop(self.invoke(&init, arguments, at)),
            None => self.fill_fields(id, &classes, arguments, is_tuple),
        }
        // Operators and builtins call these, with whatever arguments.
        let names = classes.iter().flat_map(|class| self.heap[*class].fields.keys().copied());
        let special = names.filter(|name| name.ends_with("__") && *name != "__init__");
        let unknown = Arguments { spread: Atom::Any.into(), ..Arguments::default() };
        for name in special.collect::<Vec<_>>() {
            let method = self.class_member(id, &classes, name, at).unwrap_or_default();
            self.invoke_untimely(&method, &unknown, at);
        }
        Atom::Object(id).into()
    }

    /// As a dataclass or a named tuple does.
    fn fill_fields(
        &mut self,
        id: ObjectId,
        classes: &[ObjectId],
        arguments: &Arguments<'a>,
        is_tuple: bool,
    ) {
        let declared = classes.iter().rev().flat_map(|class| self.heap[*class].keys.iter());
        let names =
            declared.filter_map(|key| if let Atom::Library(it) = key { Some(it) } else { None });
        let names: indexmap::IndexSet<&str> = names.collect();
        for (index, name) in names.iter().copied().enumerate() {
            let values = arguments.at(index).or(&self.peek(&arguments.mappings, name));
            if !values.is_empty() {
                self.heap.set_field(id, name, &values);
            }
        }
        for (name, values) in &arguments.keywords {
            self.heap.set_field(id, name, values);
        }
        if is_tuple {
            let items: Vec<_> =
                names.iter().map(|name| self.member(id, name, TextRange::default())).collect();
            self.heap.set_items(id, &items);
        }
    }

    /// Notes a field that the current class declares with a hint.
    pub(super) fn declare_field(&mut self, name: &'a str) {
        if let Some(class) = self.now.class {
            // As texts, many names would be merged into one.
            self.heap.add_keys(class, &Atom::Library(name).into());
        }
    }

    /// An attribute of an instance or a class.
    pub(super) fn member(&mut self, id: ObjectId, name: &'a str, at: TextRange) -> Values<'a> {
        let mut classes = self.ancestors(id).classes;
        let mut own = None;
        if self.heap[id].kind == Kind::Class {
            classes.insert(0, id);
        } else {
            own = self.heap[id].fields.get(name).cloned();
        }
        let found = match (own, self.class_member(id, &classes, name, at)) {
            (Some(own), Some(inherited)) => own.or(&inherited),
            (Some(values), None) | (None, Some(values)) => values,
            (None, None) => self.unknown_part_of(Atom::Object(id), at),
        };
        found.or(&self.heap[id].rest)
    }

    /// What the first of `classes` that has it holds under `name`, as `receiver` sees it.
    fn class_member(
        &mut self,
        receiver: ObjectId,
        classes: &[ObjectId],
        name: &str,
        at: TextRange,
    ) -> Option<Values<'a>> {
        let mut holders = classes.iter().filter_map(|class| self.heap[*class].fields.get(name));
        let first = holders.next()?.clone();
        // One instance may stand for those of several classes.
        let is_shared = self.heap[receiver].bases.only().is_none();
        let members = holders.filter(|_| is_shared).fold(first, Values::or);
        let is_instance = self.heap[receiver].kind == Kind::Instance;
        let mut seen = Values::default();
        for member in members.iter() {
            let Atom::Function(function) = member else {
                seen.add(member);
                continue;
            };
            let method = Atom::Method(function, receiver);
            seen.join(&match self.frames.functions[function].role {
                Role::OfClass if is_instance => Atom::Method(function, classes[0]).into(),
                Role::OfClass => method.into(),
                Role::Plain if is_instance => method.into(),
                Role::Property if is_instance => {
                    self.invoke(&method.into(), &Arguments::default(), at)
                }
                _ => member.into(),
            });
        }
        Some(seen)
    }

    /// `super().name(…)`
    pub(super) fn call_super(&mut self, name: &'a str, call: &'a ExprCall) -> Values<'a> {
        let arguments = self.arguments(call);
        let frame = &self.frames.all[self.now.frame];
        let class = frame.function.and_then(|function| self.frames.functions[function].class);
        let classes = class.map(|class| self.ancestors(class).classes).unwrap_or_default();
        let mut methods = Values::default();
        for receiver in frame.parameters.first().cloned().unwrap_or_default().iter() {
            let method = match receiver {
                Atom::Object(id) => self.class_member(id, &classes, name, call.range()),
                _ => None,
            };
            methods.join(&method.unwrap_or(Atom::Any.into()));
        }
        self.invoke(&methods, &arguments, call.range())
    }
}
