//! Puts a type in words.

use std::rc::Rc;

use super::{Kinds, Type, Types, Variant};
use crate::text::{Clipped, Preview};

const MAX_DEPTH: usize = 4;

impl Types<'_> {
    /// The type in a few words, such as `array of string`.
    pub fn describe(&mut self, ty: Type) -> Rc<str> {
        self.cached_words(ty, false)
    }

    /// As [`describe`](Self::describe), at more length and with the fields of objects.
    pub fn describe_fully(&mut self, ty: Type) -> Rc<str> {
        self.cached_words(ty, true)
    }

    fn cached_words(&mut self, ty: Type, with_fields: bool) -> Rc<str> {
        if let Some(known) = self.descriptions.get(&(ty, with_fields)) {
            return Rc::clone(known);
        }
        let (listed, length) = if with_fields { (32, 1000) } else { (8, 200) };
        let words = Writer { types: self, with_fields, listed, budget: 200 }.words(ty, MAX_DEPTH);
        let words: Rc<str> = Clipped(&words, length).to_string().into();
        self.descriptions.insert((ty, with_fields), Rc::clone(&words));
        words
    }
}

struct Writer<'t, 'a> {
    types: &'t mut Types<'a>,
    with_fields: bool,
    /// How many values, fields or alternatives are listed.
    listed: usize,
    /// How many more types may be looked into.
    budget: usize,
}

impl<'a> Writer<'_, 'a> {
    fn words(&mut self, ty: Type, depth: usize) -> String {
        self.budget = self.budget.saturating_sub(1);
        let mut choices = Vec::new();
        for variant in self.types.variants(ty).iter() {
            if let Some(values) = variant.values {
                let values = values.iter().take(self.listed + 1);
                choices.extend(values.map(|value| Preview(&value.clone().into()).to_string()));
            } else if variant.likely_kinds() == Kinds::ALL && variant.fields.is_empty() {
                return "any".into();
            } else {
                choices.extend(
                    variant
                        .likely_kinds()
                        .names()
                        .map(|(name, kind)| format!("{name}{}", self.inside(variant, kind, depth))),
                );
            }
        }
        choices.sort_by_key(|choice| choice == "null");
        choices.dedup();
        if choices.is_empty() { "nothing".into() } else { self.abridged(choices, " or ") }
    }

    fn inside(&mut self, variant: &Variant<'a>, kind: Kinds, depth: usize) -> String {
        match kind {
            _ if depth == 0 || self.budget == 0 => String::new(),
            Kinds::ARRAY if variant.prefix.is_empty() && variant.items != Type::ANY => {
                let items = self.words(variant.items, depth - 1);
                let is_choice = self.types.variants(variant.items).len() > 1
                    || !items.starts_with("object") && items.contains(" or ");
                if is_choice { format!(" of ({items})") } else { format!(" of {items}") }
            }
            Kinds::OBJECT if self.with_fields && !variant.fields.is_empty() => {
                let fields = variant.fields.iter().take(self.listed + 1).map(|(name, ty)| {
                    let mark = if variant.required.contains(name) { "" } else { "?" };
                    format!("{name}{mark}: {}", self.words(*ty, depth - 1))
                });
                let fields = fields.collect();
                format!(" {{{}}}", self.abridged(fields, ", "))
            }
            _ => String::new(),
        }
    }

    fn abridged(&self, mut parts: Vec<String>, separator: &str) -> String {
        if parts.len() > self.listed {
            parts.truncate(self.listed);
            parts.push("…".into());
        }
        parts.join(separator)
    }
}
