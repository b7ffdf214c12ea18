//! The lists, dicts and instances that a script makes, and what it adds to results.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use ruff_text_size::TextRange;

use super::values::{Atom, ObjectId, Values};

/// How many places of a tuple or list are told apart.
pub(super) const MAX_ITEMS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// Also a set, a generator or any other iterator.
    List,
    Tuple,
    Dict,
    Class,
    Instance,
    /// From `asyncio.create_task`.
    Task,
    /// From code that is not modelled. It may be anything, even a part of what it was made from.
    Unknown,
}

pub(super) struct Object<'a> {
    pub kind: Kind,
    /// The first elements, while they keep their places.
    pub items: Vec<Values<'a>>,
    /// Whether elements may have been moved or removed, or keys removed.
    pub is_reordered: bool,
    pub fields: IndexMap<&'a str, Values<'a>, foldhash::fast::RandomState>,
    /// How many of the first `fields` it has from the start.
    pub sure_fields: usize,
    /// The elements and values whose place or key is not known.
    pub rest: Values<'a>,
    /// The keys of those values.
    pub keys: Values<'a>,
    /// `items`, `fields` and `rest` together.
    pub all: Values<'a>,
    /// The dicts that were copied into a dict, the class of an instance, or the bases of a class.
    pub bases: Values<'a>,
}

#[derive(Default)]
pub(super) struct Heap<'a> {
    objects: Vec<Object<'a>>,
    /// By the expression, the frame that runs it, and the kind.
    places: HashMap<(TextRange, usize, Kind), ObjectId>,
    /// What the script has put into results and their parts.
    additions: HashMap<Atom<'a>, ObjectId>,
    /// Whether anything has grown in this pass that code already run may have seen.
    pub has_grown: bool,
    /// What this pass has let hold anything.
    pub opened: HashSet<Atom<'a>>,
}

impl<'a> Heap<'a> {
    /// The object that the expression at `range` makes in this frame.
    pub fn make(&mut self, range: TextRange, frame: usize, kind: Kind) -> ObjectId {
        let next = self.objects.len();
        let id = *self.places.entry((range, frame, kind)).or_insert(next);
        if id == next { self.push(kind) } else { id }
    }

    fn push(&mut self, kind: Kind) -> ObjectId {
        self.objects.push(Object {
            kind,
            items: Vec::new(),
            is_reordered: false,
            fields: IndexMap::default(),
            sure_fields: 0,
            rest: Values::default(),
            keys: Values::default(),
            all: Values::default(),
            bases: Values::default(),
        });
        self.objects.len() - 1
    }

    /// The object behind `atom`, or the one that holds what has been put into it.
    pub fn contents(&self, atom: Atom<'a>) -> Option<ObjectId> {
        match atom {
            Atom::Object(id) => Some(id),
            _ if self.additions.is_empty() => None,
            _ => self.additions.get(&atom).copied(),
        }
    }

    /// As [`contents`](Self::contents), for something that is about to change.
    pub fn contents_to_change(&mut self, atom: Atom<'a>) -> Option<ObjectId> {
        if !matches!(atom, Atom::Result(_) | Atom::Data(_)) {
            return self.contents(atom);
        }
        self.contents(atom).or_else(|| {
            let id = self.push(Kind::Dict);
            self.additions.insert(atom, id);
            self.has_grown = true;
            Some(id)
        })
    }

    /// Whether the script changes any part of any result.
    pub fn changes_results(&self) -> bool {
        !self.additions.is_empty()
    }

    pub fn kind(&self, atom: Atom<'a>) -> Option<Kind> {
        if let Atom::Object(id) = atom { Some(self[id].kind) } else { None }
    }

    /// Gives a new tuple or list its elements.
    pub fn set_items(&mut self, id: ObjectId, items: &[Values<'a>]) {
        if items.len() > MAX_ITEMS {
            for item in items {
                self.add(id, item);
            }
            return;
        }
        let known = self[id].items.len();
        if known != 0 && known != items.len() {
            self.reorder(id);
        }
        let object = &mut self.objects[id];
        object.items.resize_with(known.max(items.len()), Values::default);
        for (place, item) in object.items.iter_mut().zip(items) {
            self.has_grown |= place.join(item) | object.all.join(item);
        }
    }

    /// Adds elements, or values whose keys are not known.
    pub fn add(&mut self, id: ObjectId, values: &Values<'a>) {
        let object = &mut self.objects[id];
        self.has_grown |= object.rest.join(values) | object.all.join(values);
    }

    pub fn add_keys(&mut self, id: ObjectId, keys: &Values<'a>) {
        self.has_grown |= self.objects[id].keys.join(keys);
    }

    pub fn add_bases(&mut self, id: ObjectId, bases: &Values<'a>) {
        self.has_grown |= self.objects[id].bases.join(bases);
    }

    pub fn set_field(&mut self, id: ObjectId, name: &'a str, values: &Values<'a>) {
        let object = &mut self.objects[id];
        let count = object.fields.len();
        self.has_grown |= object.fields.entry(name).or_default().join(values);
        self.has_grown |= object.all.join(values) | (object.fields.len() > count);
    }

    /// Notes that a new dict always has its first `count` fields.
    pub fn set_sure_fields(&mut self, id: ObjectId, count: usize) {
        self.objects[id].sure_fields = count;
    }

    pub fn reorder(&mut self, id: ObjectId) {
        self.has_grown |= !std::mem::replace(&mut self.objects[id].is_reordered, true);
    }
}

impl<'a> std::ops::Index<ObjectId> for Heap<'a> {
    type Output = Object<'a>;

    fn index(&self, id: ObjectId) -> &Object<'a> {
        &self.objects[id]
    }
}

impl<'a> Object<'a> {
    /// The element at `index`, which counts from the end if it is negative.
    pub fn element(&self, index: i64) -> &Values<'a> {
        let length = self.items.len() as i64;
        let index = if index < 0 && self.rest.is_empty() { index + length } else { index };
        let item = usize::try_from(index).ok().and_then(|index| self.items.get(index));
        item.filter(|_| !self.is_reordered).unwrap_or(&self.all)
    }

    /// Its elements, if their number and order are known.
    pub fn exact_items(&self) -> Option<&[Values<'a>]> {
        let is_sequence = matches!(self.kind, Kind::Tuple | Kind::List);
        (is_sequence && !self.is_reordered && self.rest.is_empty()).then_some(&self.items)
    }

    /// Whether it surely has the field at `index`.
    pub fn always_has(&self, index: usize) -> bool {
        index < self.sure_fields && !self.is_reordered
    }
}
