//! What a value holds: its elements, and its fields under any key.

use ruff_text_size::TextRange;
use smallvec::SmallVec;

use super::Inferrer;
use super::heap::Kind;
use super::values::{Arguments, Atom, Values};
use crate::schema::{Field, Kinds, Type};

/// How many dicts are searched that were copied into one another.
const MAX_COPIES: usize = 48;
/// No schema lists it, so it gives the type of the fields that are not listed.
const UNLISTED: &str = "\0";

impl<'a> Inferrer<'a> {
    pub(super) fn slice(&mut self, container: &Values<'a>, at: TextRange) -> Values<'a> {
        let mut sliced = Values::default();
        for atom in container.iter() {
            sliced.join(&match self.likely_kinds(atom).without(Kinds::NULL) {
                Kinds::NONE => continue,
                kinds @ (Kinds::TEXT | Kinds::BYTES) => Atom::Scalar(kinds).into(),
                Kinds::ARRAY => {
                    let elements = self.elements(&atom.into(), at);
                    self.list_of(&elements, at)
                }
                _ => self.unknown_part_of(atom, at),
            });
        }
        sliced
    }

    /// The type of a field. One that may be absent may also be `None`.
    pub(super) fn field_of(&mut self, ty: Type, name: &str) -> Field {
        match self.types.field(ty, name) {
            Field::Known(field) if self.types.lists_as_optional(ty, name) => {
                Field::Known(self.types.or_null(field))
            }
            other => other,
        }
    }

    /// The alternatives, and the dicts that were copied into any of them.
    pub(super) fn with_copied(&self, values: &Values<'a>) -> SmallVec<[Atom<'a>; 4]> {
        let (mut all, mut next): (SmallVec<[Atom<'a>; 4]>, _) = (values.iter().collect(), 0);
        while let Some(&atom) = all.get(next) {
            next += 1;
            let dict = self.heap.contents(atom).filter(|id| self.heap[*id].kind == Kind::Dict);
            for base in dict.into_iter().flat_map(|id| self.heap[id].bases.iter()) {
                let base = if all.len() < MAX_COPIES { base } else { Atom::Any };
                if !all.contains(&base) {
                    all.push(base);
                }
            }
        }
        all
    }

    /// What iterating gives.
    pub(super) fn elements(&mut self, iterable: &Values<'a>, at: TextRange) -> Values<'a> {
        self.elements_at(iterable, None, at)
    }

    /// What iterating gives at `index`, which counts from the end if it is negative.
    pub(super) fn elements_at(
        &mut self,
        iterable: &Values<'a>,
        index: Option<i64>,
        at: TextRange,
    ) -> Values<'a> {
        let mut found = Values::default();
        for atom in self.with_copied(iterable) {
            let kinds = self.likely_kinds(atom);
            if kinds == Kinds::ALL && !matches!(atom, Atom::Data(_)) {
                found.join(&self.unknown_part_of(atom, at));
                continue;
            }
            if let Atom::Result(site) = atom {
                self.looped_results.insert(at, site);
            }
            let contents = self.heap.contents(atom).map(|id| &self.heap[id]);
            if let Some(object) = contents.filter(|_| kinds.meets(Kinds::ARRAY)) {
                found.join(index.map_or(&object.all, |index| object.element(index)));
            }
            if let Some(object) = contents.filter(|_| kinds.meets(Kinds::OBJECT)) {
                found.join(&object.keys);
            }
            let has_text_keys = !matches!(atom, Atom::Object(_))
                || contents.is_some_and(|it| !it.fields.is_empty());
            if kinds.meets(Kinds::TEXT) || kinds.meets(Kinds::OBJECT) && has_text_keys {
                let is_learnt = matches!(atom, Atom::Data(ty) if self.types.is_learnt(ty));
                found.add(if is_learnt { Atom::Any } else { Atom::TEXT });
            }
            if kinds.meets(Kinds::BYTES) {
                found.add(Atom::INTEGER);
            }
            if let Atom::Data(ty) = atom
                && kinds.meets(Kinds::ARRAY)
            {
                let index = index.filter(|_| contents.is_none()).and_then(|it| it.try_into().ok());
                found.add(Atom::data(self.types.element(ty, index)));
            }
        }
        found
    }

    /// What any key of a dict gives.
    pub(super) fn all_values(&mut self, dicts: &Values<'a>, at: TextRange) -> Values<'a> {
        let mut found = Values::default();
        for atom in self.with_copied(dicts) {
            if let Some(id) = self.heap.contents(atom) {
                found.join(&self.heap[id].all);
            }
            match atom {
                Atom::Result(_) | Atom::Data(_) => {
                    let fields = self.declared_fields(atom);
                    self.fuel = self.fuel.saturating_sub(fields.len());
                    found.join(&fields.into_iter().map(Atom::data).collect());
                }
                Atom::Scalar(_) | Atom::Text(_) | Atom::Failure => {}
                _ if self.heap.kind(atom) == Some(Kind::Dict) => {}
                _ => found = found.or(&self.unknown_part_of(atom, at)),
            }
        }
        found
    }

    /// The types of all that a result, or a part of one, may have under any key.
    pub(super) fn declared_fields(&mut self, atom: Atom<'a>) -> Vec<Type> {
        let fields: Vec<Field> = match atom {
            Atom::Result(site) => {
                let outputs =
                    self.analysis.sites[site].action.into_iter().flat_map(|it| &it.def.outputs);
                outputs
                    .map(|port| &*port.name)
                    .chain([UNLISTED])
                    .map(|name| self.output(site, name))
                    .collect()
            }
            Atom::Data(ty) => {
                let names = self.types.field_names(ty).into_iter().chain([UNLISTED]);
                names.map(|name| self.field_of(ty, name)).collect()
            }
            _ => Vec::new(),
        };
        let possible = fields.into_iter().filter_map(|field| match field {
            Field::Known(ty) => Some(ty),
            Field::Unlisted => Some(Type::ANY),
            Field::Impossible => None,
        });
        possible.collect()
    }

    /// A value of which nothing is known, except that changing it may change `whole`.
    pub(super) fn unknown_part_of(&mut self, whole: Atom<'a>, at: TextRange) -> Values<'a> {
        if self.heap.kind(whole) == Some(Kind::Unknown) {
            return whole.into();
        }
        let data = if whole.is_function() { Atom::Any } else { whole };
        self.call_unknown(&data.into(), &Arguments::default(), at)
    }

    pub(super) fn kinds(&mut self, values: &Values<'a>) -> Kinds {
        values.iter().fold(Kinds::NONE, |all, atom| all | self.atom_kinds(atom))
    }

    /// All kinds, for a value that JSON does not have.
    pub(super) fn atom_kinds(&mut self, atom: Atom<'a>) -> Kinds {
        match (atom, self.heap.kind(atom)) {
            (Atom::Scalar(kinds), _) => kinds,
            (Atom::Text(_), _) => Kinds::TEXT,
            (Atom::Data(ty), _) => self.types.kinds(ty),
            (Atom::Result(_), _) | (_, Some(Kind::Dict)) => Kinds::OBJECT,
            (_, Some(Kind::List | Kind::Tuple)) => Kinds::ARRAY,
            _ => Kinds::ALL,
        }
    }

    /// As [`atom_kinds`](Self::atom_kinds), but trusting examples. It must never lead to an error.
    pub(super) fn likely_kinds(&mut self, atom: Atom<'a>) -> Kinds {
        match atom {
            // Examples that were all `null` show nothing.
            Atom::Data(ty) if self.types.likely_kinds(ty) != Kinds::NULL => {
                self.types.likely_kinds(ty)
            }
            // A named tuple.
            Atom::Object(id)
                if !self.heap[id].items.is_empty() && !self.heap[id].fields.is_empty() =>
            {
                Kinds::ARRAY
            }
            // It has no elements, and a script that gets here has another value.
            Atom::Failure => Kinds::NONE,
            _ => self.atom_kinds(atom),
        }
    }

    /// Whether it is, or may lead to, something that can be changed or called.
    pub(super) fn may_hold_others(&mut self, atom: Atom<'a>) -> bool {
        match atom {
            Atom::Data(ty) => self.types.kinds(ty).meets(Kinds::ARRAY | Kinds::OBJECT),
            other => matches!(
                other,
                Atom::Result(_) | Atom::Object(_) | Atom::Function(_) | Atom::Method(..)
            ),
        }
    }
}
