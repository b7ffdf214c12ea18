//! Schemas that were learnt from examples. They show a shape, and rule nothing out.
//!
//! Such a schema is `{"anyOf": [SHAPE, true]}` with a mark, so that every validator accepts every
//! value. Its type allows every value too, and only remembers the kinds and fields that were seen.

use serde_json::{Value as Json, json};

use super::keywords::{self, Keywords};
use super::{Kinds, Port, Schema, SchemaError, Type, Types, Variant};

impl Schema {
    /// The keyword that marks a schema as learnt from examples.
    pub const LEARNT: &str = "x-planhost-learnt";

    /// A schema that every value fits, and that has the checker warn of a field which `shape` lacks.
    pub fn learnt(shape: &Self) -> Result<Self, SchemaError> {
        // The definitions that it refers to must stay at the top.
        let mut shape = shape.json().clone();
        let definitions = shape.as_object_mut().and_then(|own| own.shift_remove("$defs"));
        let mut schema = around(shape);
        if let Some(definitions) = definitions {
            schema["$defs"] = definitions;
        }
        Self::new(schema)
    }

    /// Whether it is learnt, or says nothing at all.
    fn is_at_most_learnt(&self) -> bool {
        self.json().as_object().is_some_and(|own| own.is_empty() || shape_of(own).is_some())
    }
}

impl Port {
    /// Whether both lists have the same ports, whatever has been learnt about their values.
    pub fn same_but_for_learning(these: &[Self], those: &[Self]) -> bool {
        let same = |(this, that): (&Self, &Self)| {
            this == that
                || this.schema.is_at_most_learnt()
                    && that.schema.is_at_most_learnt()
                    && (&this.name, this.required) == (&that.name, that.required)
        };
        these.len() == those.len() && these.iter().zip(those).all(same)
    }
}

pub(super) fn around(shape: Json) -> Json {
    json!({"anyOf": [shape, true], (Schema::LEARNT): true})
}

/// The shape within a learnt schema.
pub(super) fn shape_of(schema: &Keywords) -> Option<&Json> {
    match keywords::array(schema, "anyOf") {
        [shape, Json::Bool(true)] if schema.contains_key(Schema::LEARNT) => Some(shape),
        _ => None,
    }
}

impl Variant<'_> {
    /// The kinds that examples had, if it is learnt; else those that it allows.
    pub fn likely_kinds(&self) -> Kinds {
        self.seen.unwrap_or(self.kinds)
    }
}

impl<'a> Types<'a> {
    /// Whether some of what is known of `ty` comes from examples, and so proves no fault.
    pub fn is_learnt(&mut self, ty: Type) -> bool {
        ty.plain().is_none() && self.variants(ty).iter().any(|variant| variant.seen.is_some())
    }

    /// As [`kinds`](Self::kinds), but for a learnt type only those that examples had.
    pub fn likely_kinds(&mut self, ty: Type) -> Kinds {
        ty.plain().unwrap_or_else(|| {
            self.variants(ty).iter().fold(Kinds::NONE, |all, variant| all | variant.likely_kinds())
        })
    }

    /// The variants of `shape`, each widened to allow every value.
    pub(super) fn learnt_variants(&mut self, shape: Type) -> Vec<Variant<'a>> {
        let mut widened = Vec::new();
        for variant in self.variants(shape).iter() {
            let fields = variant.fields.iter().map(|(name, ty)| (*name, self.learnt(*ty)));
            widened.push(Variant {
                fields: fields.collect(),
                seen: Some(variant.likely_kinds()),
                prefix: variant.prefix.iter().map(|element| self.learnt(*element)).collect(),
                items: self.learnt(variant.items),
                rest: variant.rest.filter(|rest| *rest != Type::NEVER).map(|it| self.learnt(it)),
                ..Variant::of(Kinds::ALL)
            });
        }
        if widened.is_empty() { vec![Variant::of(Kinds::ALL)] } else { widened }
    }
}
