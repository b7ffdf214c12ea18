//! Changes to lists, dicts, instances and results.

use ruff_text_size::TextRange;

use super::Inferrer;
use super::heap::Kind;
use super::values::{Arguments, Atom, Values};
use crate::schema::Kinds;

impl<'a> Inferrer<'a> {
    /// `container[key] = values`, where `key` has the values `keys`.
    pub(super) fn store(&mut self, container: &Values<'a>, keys: &Values<'a>, values: &Values<'a>) {
        if let Some(names) = keys.texts() {
            for name in names {
                self.store_field(container, name, values);
            }
            return;
        }
        for atom in container.iter() {
            let is_array = self.atom_kinds(atom) == Kinds::ARRAY;
            if let Some(id) = self.changed(atom) {
                self.heap.add(id, values);
                if is_array { self.heap.reorder(id) } else { self.heap.add_keys(id, keys) }
            }
        }
    }

    pub(super) fn store_field(&mut self, owner: &Values<'a>, name: &'a str, values: &Values<'a>) {
        for atom in owner.iter() {
            if matches!(atom, Atom::Any | Atom::Failure)
                || self.heap.kind(atom) == Some(Kind::Unknown)
            {
                self.heap.has_grown |= self.guards.stored_keys.insert(name);
            } else if let Some(id) = self.changed(atom) {
                self.heap.set_field(id, name, values);
            }
        }
    }

    /// Adds elements to lists or sets.
    pub(super) fn append(&mut self, lists: &Values<'a>, elements: &Values<'a>) {
        for atom in lists.iter() {
            if let Some(id) = self.changed(atom) {
                self.heap.add(id, elements);
            }
        }
    }

    /// Adds the elements of `given` to lists or sets, or its keys to dicts.
    pub(super) fn extend(&mut self, containers: &Values<'a>, given: &Values<'a>, at: TextRange) {
        for atom in containers.iter() {
            let (one, kinds) = (atom.into(), self.atom_kinds(atom));
            if kinds.meets(Kinds::ARRAY) && self.heap.kind(atom) != Some(Kind::Tuple) {
                let elements = self.elements(given, at);
                self.append(&one, &elements);
            }
            if kinds.meets(Kinds::OBJECT) {
                self.merge(&one, &Arguments::of([given.clone()]), at);
            }
        }
    }

    /// `dicts.update(…)`
    pub(super) fn merge(&mut self, dicts: &Values<'a>, arguments: &Arguments<'a>, at: TextRange) {
        for (name, values) in &arguments.keywords {
            self.store_field(dicts, name, values);
        }
        for given in arguments.at(0).or(&arguments.mappings).iter() {
            if self.atom_kinds(given).without(Kinds::NULL) == Kinds::ARRAY {
                let pairs = self.elements(&given.into(), at);
                let [keys, values] = [0, 1].map(|index| self.elements_at(&pairs, Some(index), at));
                self.store(dicts, &keys, &values);
                continue;
            }
            for dict in dicts.iter() {
                if let Some(id) = self.changed(dict) {
                    self.heap.add_bases(id, &given.into());
                }
            }
        }
    }

    /// Notes that elements move or go, or that keys go.
    pub(super) fn reorder(&mut self, containers: &Values<'a>) {
        for atom in containers.iter() {
            // The elements of a declared array have one type, wherever they stand.
            if !matches!(atom, Atom::Data(ty) if !self.types.kinds(ty).meets(Kinds::OBJECT))
                && let Some(id) = self.heap.contents_to_change(atom)
            {
                self.heap.reorder(id);
            }
        }
    }

    /// What records a change to `atom`. A change to an unknown value may be to any part of its sources.
    fn changed(&mut self, atom: Atom<'a>) -> Option<usize> {
        if self.heap.kind(atom) == Some(Kind::Unknown) {
            self.open(atom);
            return None;
        }
        self.may_hold_others(atom).then(|| self.heap.contents_to_change(atom))?
    }

    /// Lets `start` and all that it holds have any key and any element.
    pub(super) fn open(&mut self, start: Atom<'a>) {
        let (mut pending, any) = (vec![start], Atom::Any.into());
        while let Some(atom) = pending.pop() {
            if !self.may_hold_others(atom) || !self.heap.opened.insert(atom) {
                continue;
            }
            let Some(id) = self.heap.contents_to_change(atom) else { continue };
            let object = &self.heap[id];
            if object.kind == Kind::Class {
                continue;
            }
            pending.extend(object.all.iter().chain(object.bases.iter()));
            if object.kind != Kind::Tuple {
                self.heap.add(id, &any);
                self.heap.add_keys(id, &any);
                self.heap.reorder(id);
            }
            pending.extend(self.declared_fields(atom).into_iter().map(Atom::data));
            if let Atom::Data(ty) = atom {
                pending.push(Atom::data(self.types.element(ty, None)));
            }
        }
    }
}
