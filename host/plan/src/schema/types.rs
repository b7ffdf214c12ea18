//! What the checker knows about a value before it exists.
//!
//! A type allows at least every value that its schema does, so two types that share no value prove a fault.

use std::rc::Rc;

use foldhash::HashMap;
use indexmap::IndexMap;
use serde_json::Value as Json;
use smallvec::SmallVec;

use super::{Kinds, instance};
use crate::Value;

/// The most alternatives that a type tells apart; past it, only their kinds are kept.
pub(super) const MAX_VARIANTS: usize = 64;

/// How many fields may be copied to combine types; past it, only kinds are combined.
const MAX_COPIED: usize = 1_000_000;
/// How many of an object's fields are searched for a name to suggest.
const MAX_SUGGESTED: usize = 512;

/// A handle into [`Types`]. The first 256 are the sets of [`Kinds`] with nothing more known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Type(usize);

impl Type {
    pub const ANY: Self = Self::of(Kinds::ALL);
    pub const NEVER: Self = Self::of(Kinds::NONE);
    const FIRST_SLOT: usize = 256;

    pub const fn of(kinds: Kinds) -> Self {
        Self(kinds.0 as usize)
    }

    /// The kinds, if they are all that is known.
    pub(super) fn plain(self) -> Option<Kinds> {
        u8::try_from(self.0).ok().map(Kinds)
    }
}

/// One alternative of a type.
#[derive(Clone)]
pub(crate) struct Variant<'a> {
    pub kinds: Kinds,
    pub values: Option<&'a [Json]>,
    /// The types of the first elements; `items` is that of the others.
    pub prefix: Vec<Type>,
    pub items: Type,
    pub fields: IndexMap<&'a str, Type, foldhash::fast::RandomState>,
    pub required: Vec<&'a str>,
    /// The type of any other field; `None` where the schema does not mention others.
    pub rest: Option<Type>,
    /// The kinds that examples had, if it was learnt from them. It then allows every value.
    pub seen: Option<Kinds>,
}

impl Variant<'_> {
    pub fn of(kinds: Kinds) -> Self {
        Self {
            kinds,
            values: None,
            prefix: Vec::new(),
            items: Type::ANY,
            fields: IndexMap::default(),
            required: Vec::new(),
            rest: None,
            seen: None,
        }
    }

    pub(super) fn element(&self, index: usize) -> Type {
        self.prefix.get(index).copied().unwrap_or(self.items)
    }

    pub(super) fn field(&self, name: &str) -> Type {
        self.fields.get(name).copied().or(self.rest).unwrap_or(Type::ANY)
    }
}

/// What a type says about one field.
pub(crate) enum Field {
    Known(Type),
    /// The schema lists other fields, and does not rule this one out.
    Unlisted,
    Impossible,
}

#[derive(Clone)]
pub(super) enum Slot<'a> {
    /// Read on first use, which is what lets a schema be recursive.
    Unread {
        root: &'a Json,
        schema: &'a Json,
    },
    /// A shape that is widened on first use, since it may be recursive too.
    Learnt(Type),
    Read(Kinds, Rc<[Variant<'a>]>),
}

/// The types met so far, and the answers already worked out about them.
#[derive(Default)]
pub(crate) struct Types<'a> {
    slots: Vec<Slot<'a>>,
    pub(super) imported: HashMap<*const Json, Type>,
    pub(super) overlaps: HashMap<(Type, Type), bool>,
    pub(super) descriptions: HashMap<(Type, bool), Rc<str>>,
    unions: HashMap<SmallVec<[Type; 2]>, Type>,
    arrays: HashMap<Type, Type>,
    learnt: HashMap<Type, Type>,
    copied: usize,
}

impl<'a> Types<'a> {
    pub(super) fn reserve(&mut self, slot: Slot<'a>) -> Type {
        self.slots.push(slot);
        Type(Type::FIRST_SLOT + self.slots.len() - 1)
    }

    pub fn add(&mut self, variants: Vec<Variant<'a>>) -> Type {
        self.reserve(Self::slot_of(variants))
    }

    fn slot_of(variants: Vec<Variant<'a>>) -> Slot<'a> {
        let kinds = variants.iter().fold(Kinds::NONE, |all, variant| all | variant.kinds);
        Slot::Read(
            kinds,
            if variants.len() > MAX_VARIANTS {
                [Variant::of(kinds)].into()
            } else {
                variants.into()
            },
        )
    }

    fn read(&mut self, ty: Type) -> (Kinds, Rc<[Variant<'a>]>) {
        let index = ty.0 - Type::FIRST_SLOT;
        loop {
            match self.slots[index].clone() {
                Slot::Read(kinds, variants) => return (kinds, variants),
                Slot::Unread { root, schema } => {
                    // Ends a cycle in a schema that nobody vetted.
                    self.slots[index] = Self::slot_of(vec![Variant::of(Kinds::ALL)]);
                    self.slots[index] = Self::slot_of(self.variants_of(root, schema));
                }
                Slot::Learnt(shape) => {
                    self.slots[index] = Self::slot_of(vec![Variant::of(Kinds::ALL)]);
                    self.slots[index] = Self::slot_of(self.learnt_variants(shape));
                }
            }
        }
    }

    pub fn kinds(&mut self, ty: Type) -> Kinds {
        ty.plain().unwrap_or_else(|| self.read(ty).0)
    }

    pub fn variants(&mut self, ty: Type) -> Rc<[Variant<'a>]> {
        ty.plain().map_or_else(|| self.read(ty).1, |kinds| [Variant::of(kinds)].into())
    }

    /// Whether these variants may still be copied so many `times`.
    pub(super) fn may_copy(&mut self, variants: &[Variant<'a>], times: usize) -> bool {
        let size = |variant: &Variant<'a>| {
            1 + variant.prefix.len() + variant.fields.len() + variant.required.len()
        };
        self.copied = self.copied.saturating_add(variants.iter().map(size).sum::<usize>() * times);
        self.copied <= MAX_COPIED
    }

    pub fn union(&mut self, members: impl IntoIterator<Item = Type>) -> Type {
        let mut members: SmallVec<[Type; 2]> =
            members.into_iter().filter(|member| *member != Type::NEVER).collect();
        members.sort_unstable();
        members.dedup();
        if let [only] = members[..] {
            return only;
        }
        if members.len() > MAX_VARIANTS
            || self.copied > MAX_COPIED
            || members.contains(&Type::ANY)
            || members.iter().all(|it| it.plain().is_some())
        {
            return Type::of(
                members.iter().fold(Kinds::NONE, |all, member| all | self.kinds(*member)),
            );
        }
        if let Some(known) = self.unions.get(&members) {
            return *known;
        }
        let variants: Vec<_> =
            members.iter().flat_map(|member| self.variants(*member).to_vec()).collect();
        self.may_copy(&variants, 1);
        let union = self.add(variants);
        self.unions.insert(members, union);
        union
    }

    pub fn or_null(&mut self, ty: Type) -> Type {
        if self.kinds(ty).meets(Kinds::NULL) { ty } else { self.union([ty, Type::of(Kinds::NULL)]) }
    }

    pub fn array_of(&mut self, items: Type) -> Type {
        if let Some(known) = self.arrays.get(&items) {
            return *known;
        }
        let array = self.add(vec![Variant { items, ..Variant::of(Kinds::ARRAY) }]);
        self.arrays.insert(items, array);
        array
    }

    /// The type of a value of which only examples had the type `shape`.
    pub(super) fn learnt(&mut self, shape: Type) -> Type {
        if shape == Type::ANY || shape == Type::NEVER {
            return Type::ANY;
        }
        if let Some(known) = self.learnt.get(&shape) {
            return *known;
        }
        let learnt = self.reserve(Slot::Learnt(shape));
        self.learnt.insert(shape, learnt);
        learnt
    }

    /// The type of the element at `index`, or of any element.
    pub fn element(&mut self, ty: Type, index: Option<usize>) -> Type {
        if ty.plain().is_some() {
            return Type::ANY;
        }
        let mut found = SmallVec::<[Type; 2]>::new();
        for variant in self.variants(ty).iter().filter(|variant| variant.kinds.meets(Kinds::ARRAY))
        {
            match index {
                Some(index) => found.push(variant.element(index)),
                None => found.extend(variant.prefix.iter().copied().chain([variant.items])),
            }
        }
        self.union(found)
    }

    pub fn field(&mut self, ty: Type, name: &str) -> Field {
        if let Some(kinds) = ty.plain() {
            return if kinds.meets(Kinds::OBJECT) {
                Field::Known(Type::ANY)
            } else {
                Field::Impossible
            };
        }
        let (mut found, mut unlisted) = (SmallVec::<[Type; 2]>::new(), false);
        for variant in self.variants(ty).iter().filter(|variant| variant.kinds.meets(Kinds::OBJECT))
        {
            // Examples that were never objects lack every field; `null` alone shows nothing.
            let lists_nothing = variant.fields.is_empty()
                && variant.seen.is_none_or(|seen| seen.meets(Kinds::OBJECT) || seen == Kinds::NULL);
            let listed =
                lists_nothing || variant.fields.contains_key(name) || variant.rest.is_some();
            if listed {
                found.push(variant.field(name));
            }
            unlisted |= !listed;
        }
        match self.union(found) {
            Type::NEVER if unlisted => Field::Unlisted,
            Type::NEVER => Field::Impossible,
            known => Field::Known(known),
        }
    }

    /// The names of the fields that `ty` lists.
    pub fn field_names(&mut self, ty: Type) -> Vec<&'a str> {
        let variants = self.variants(ty);
        variants
            .iter()
            .flat_map(|variant| variant.fields.keys().copied())
            .take(MAX_SUGGESTED)
            .collect()
    }

    /// Whether some object of this type lists the field, and does not require it.
    pub fn lists_as_optional(&mut self, ty: Type, name: &str) -> bool {
        let variants = self.variants(ty);
        variants.iter().any(|it| it.fields.contains_key(name) && !it.required.contains(&name))
    }

    /// The fields that every object of this type has.
    pub fn required_fields(&mut self, ty: Type) -> Vec<&'a str> {
        if ty.plain().is_some() {
            return Vec::new();
        }
        let variants = self.variants(ty);
        let mut objects = variants.iter().filter(|variant| variant.kinds.meets(Kinds::OBJECT));
        let mut required = objects.next().map(|first| first.required.clone()).unwrap_or_default();
        objects.for_each(|other| required.retain(|name| other.required.contains(name)));
        required
    }

    /// The texts among the values that `ty` enumerates.
    pub fn choices(&mut self, ty: Type) -> Vec<&'a str> {
        self.variants(ty)
            .iter()
            .flat_map(|variant| variant.values.unwrap_or_default())
            .filter_map(Json::as_str)
            .collect()
    }

    /// Whether `ty` allows the kind of `value` and, where it enumerates values, the value itself.
    pub fn allows(&mut self, ty: Type, value: &Value) -> bool {
        let kind = Kinds::of(value);
        if let Some(kinds) = ty.plain() {
            return kinds.accepted().meets(kind);
        }
        self.variants(ty).iter().any(|variant| {
            variant.kinds.accepted().meets(kind)
                && variant.values.is_none_or(|values| {
                    values.iter().any(|choice| instance::equals(value, choice))
                })
        })
    }
}
