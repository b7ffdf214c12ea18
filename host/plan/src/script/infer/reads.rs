//! Reads fields and elements, and notes each read that no possible value allows.

use ruff_python_ast::{Expr, ExprSubscript};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::Inferrer;
use super::faults::Fault;
use super::heap::Kind;
use super::members::{is_changing, is_member, is_member_of_own};
use super::values::{Atom, Values};
use crate::diagnostic::is_typo_of;
use crate::schema::{Field, Kinds};
use crate::script::literal;

/// How many keys of a dict are compared with a missing one.
const MAX_COMPARED: usize = 64;

const FAILURE_FIELDS: [(&str, Atom<'static>); 5] = [
    ("code", Atom::TEXT),
    ("message", Atom::TEXT),
    ("details", Atom::Any),
    ("retryable", Atom::BOOLEAN),
    ("args", Atom::Any),
];

#[derive(Clone, Copy)]
pub(super) struct Key<'a> {
    pub name: &'a str,
    pub range: TextRange,
}

impl<'a> Key<'a> {
    /// The key `name`, which `expr` gives. A literal's quotes are no part of it.
    pub fn written(name: &'a str, expr: &Expr) -> Self {
        let is_plain = literal::text(expr).is_some()
            && expr.range().len() == TextSize::of(name) + TextSize::new(2);
        let inside = || TextRange::at(expr.start() + TextSize::new(1), TextSize::of(name));
        Self { name, range: if is_plain { inside() } else { expr.range() } }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Attribute,
    Index,
    /// With `get`, which allows the key to be missing.
    Get,
}

/// What the alternatives of a value say about a key.
#[derive(Default)]
struct Lookup<'a> {
    values: Values<'a>,
    is_found: bool,
    /// One that may have the key without declaring it.
    unlisted: Option<Atom<'a>>,
    /// The one to name in a message, of those that cannot have it.
    lacking: Option<Atom<'a>>,
}

impl<'a> Lookup<'a> {
    fn found(&mut self, values: &Values<'a>) {
        self.is_found = true;
        self.values.join(values);
    }

    fn lacks(&mut self, atom: Atom<'a>) {
        let is_declared = |atom| matches!(atom, Atom::Result(_) | Atom::Data(_));
        if self.lacking.is_none_or(|first| !is_declared(first) && is_declared(atom)) {
            self.lacking = Some(atom);
        }
    }
}

impl<'a> Inferrer<'a> {
    pub(super) fn subscript(&mut self, subscript: &'a ExprSubscript) -> Values<'a> {
        let (container, keys) = (self.eval(&subscript.value), self.eval(&subscript.slice));
        if subscript.slice.is_slice_expr() {
            self.require_sequence(&container, subscript.slice.range());
            return self.slice(&container, subscript.range);
        }
        self.look_up(&container, &keys, &subscript.slice, Access::Index)
    }

    /// `container[key]` or `container.get(key)`, where `key` has the values `keys`.
    pub(super) fn look_up(
        &mut self,
        container: &Values<'a>,
        keys: &Values<'a>,
        key: &'a Expr,
        access: Access,
    ) -> Values<'a> {
        let (mut found, at) = (Values::default(), key.range());
        if let Some(names) = keys.texts() {
            // Of several keys, the script may only ever use those that exist.
            let outer = self.now.is_conditional;
            self.now.is_conditional |= names.len() > 1;
            for name in names {
                found.join(&self.read(container, Key::written(name, key), access));
            }
            self.now.is_conditional = outer;
            return found;
        }
        let index = literal::literal(key).and_then(|index| index.as_i64());
        if index.is_some() && access == Access::Index {
            self.require_sequence(container, at);
        }
        for atom in container.iter() {
            let (one, kinds) = (atom.into(), self.likely_kinds(atom));
            if kinds.meets(Kinds::OBJECT) {
                found.join(&self.all_values(&one, at));
            }
            if kinds.without(Kinds::OBJECT | Kinds::NULL) != Kinds::NONE {
                found.join(&self.elements_at(&one, index, at));
            }
        }
        found
    }

    fn require_sequence(&mut self, container: &Values<'a>, at: TextRange) {
        let is_mapping = |inferrer: &mut Self, atom| {
            matches!(atom, Atom::Result(_) | Atom::Data(_))
                && inferrer.atom_kinds(atom).without(Kinds::NULL) == Kinds::OBJECT
                && inferrer.heap.contents(atom).is_none_or(|id| inferrer.heap[id].rest.is_empty())
                && !inferrer.guards.tested_values.contains(&atom)
        };
        let candidates = container.without_none();
        let Some(first) = candidates.iter().next() else { return };
        let fails = !self.now.expects_missing && candidates.iter().all(|it| is_mapping(self, it));
        self.note(at, fails.then_some(Fault::NoArray(first)), true);
    }

    pub(super) fn read(
        &mut self,
        container: &Values<'a>,
        key: Key<'a>,
        access: Access,
    ) -> Values<'a> {
        let Lookup { values, is_found, unlisted, lacking } = self.search(container, key, access);
        let is_expected = self.now.expects_missing || self.guards.tested_keys.contains(key.name);
        let fault = match (unlisted, lacking) {
            _ if is_found => None,
            (None, None) => return values,
            _ if is_expected => return Atom::Any.into(),
            (Some(atom), _) => Some(Fault::Unlisted(atom, key.name)),
            (None, Some(atom)) => Some(Fault::Missing(atom, key.name)),
        };
        // A helper may `get` a key that only some of its callers' values have.
        self.note(key.range, fault, access != Access::Get);
        if unlisted.is_some() { values.with(Atom::Any) } else { values }
    }

    /// As [`read`](Self::read), where a missing key is no fault.
    pub(super) fn peek(&mut self, container: &Values<'a>, name: &'a str) -> Values<'a> {
        if container.is_empty() {
            return Values::default();
        }
        let found =
            self.search(container, Key { name, range: TextRange::default() }, Access::Attribute);
        if found.unlisted.is_some() { found.values.with(Atom::Any) } else { found.values }
    }

    /// As [`peek`](Self::peek), and then the script may read the key too.
    pub(super) fn test_key(&mut self, container: &Values<'a>, name: &'a str) -> Values<'a> {
        self.heap.has_grown |= self.guards.tested_keys.insert(name);
        self.peek(container, name)
    }

    pub(super) fn note_type_test(&mut self, values: &Values<'a>) {
        for atom in values.iter() {
            self.heap.has_grown |= self.guards.tested_values.insert(atom);
        }
    }

    fn search(&mut self, container: &Values<'a>, key: Key<'a>, access: Access) -> Lookup<'a> {
        let mut lookup = Lookup::default();
        if self.guards.stored_keys.contains(key.name) {
            lookup.found(&Atom::Any.into());
        }
        for atom in self.with_copied(container) {
            match (atom, self.heap.kind(atom)) {
                (Atom::NONE, _) => {}
                (Atom::Object(id), Some(Kind::Instance | Kind::Class))
                    if access == Access::Attribute =>
                {
                    lookup.found(&self.member(id, key.name, key.range));
                }
                (Atom::Failure, _) => {
                    match FAILURE_FIELDS.iter().find(|(name, _)| *name == key.name) {
                        Some((_, field)) => lookup.found(&(*field).into()),
                        None if is_member(Kinds::NONE, key.name) => lookup.found(&Atom::Any.into()),
                        None => lookup.lacks(atom),
                    }
                }
                (Atom::Result(_) | Atom::Data(_) | Atom::Scalar(_) | Atom::Text(_), _)
                | (_, Some(Kind::Dict | Kind::List | Kind::Tuple)) => {
                    self.search_in(atom, key.name, access, &mut lookup);
                }
                _ => lookup.found(&self.unknown_part_of(atom, key.range)),
            }
        }
        lookup
    }

    fn search_in(
        &mut self,
        atom: Atom<'a>,
        name: &'a str,
        access: Access,
        lookup: &mut Lookup<'a>,
    ) {
        let kinds = self.atom_kinds(atom);
        let mut is_stored = false;
        if let Some(id) = self.heap.contents(atom).filter(|_| kinds.meets(Kinds::OBJECT)) {
            let object = &self.heap[id];
            let rest = Some(&object.rest).filter(|it| !it.is_empty());
            for values in object.fields.get(name).into_iter().chain(rest) {
                lookup.found(values);
                is_stored = true;
            }
        }
        let declared = match atom {
            Atom::Result(site) => self.output(site, name),
            Atom::Data(ty) => self.field_of(ty, name),
            _ => Field::Impossible,
        };
        // `key=scores.get` and `key=str.lower` pass a method on, but `r.items` is meant as a key.
        let is_method = || match atom {
            Atom::Object(_) => is_member_of_own(kinds, name),
            _ => name == "get" || is_member(kinds.without(Kinds::OBJECT), name),
        };
        match declared {
            Field::Known(ty) => lookup.found(&Atom::data(ty).into()),
            _ if is_stored => {}
            _ if access == Access::Attribute && is_method() => {
                if is_changing(name) {
                    self.open(atom);
                }
                lookup.found(&Atom::Any.into());
            }
            Field::Unlisted => lookup.unlisted = lookup.unlisted.or(Some(atom)),
            Field::Impossible
                if !kinds.meets(Kinds::OBJECT) && self.guards.tested_values.contains(&atom) => {}
            Field::Impossible => match atom {
                Atom::Object(id) if kinds == Kinds::OBJECT => {
                    // The script's own dict may rightly lack a key, so only a clear typo is a fault.
                    let mut keys = self.heap[id].fields.keys().take(MAX_COMPARED);
                    if access == Access::Get {
                        self.heap.has_grown |= self.guards.probed_keys.insert(name);
                    } else if !self.guards.probed_keys.contains(name)
                        && keys.any(|it| is_typo_of(name, it))
                    {
                        lookup.lacks(atom);
                    }
                }
                _ => lookup.lacks(atom),
            },
        }
    }
}
