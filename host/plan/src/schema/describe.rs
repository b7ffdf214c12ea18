//! Writes a type out again: in words, or as a schema.

use std::rc::Rc;

use serde_json::{Map, Value as Json, json};

use super::{Kinds, Type, Types, Variant};
use crate::text::{Clipped, Preview};

/// How many values, fields or alternatives a description lists.
const MAX_LISTED: usize = 8;

impl<'a> Types<'a> {
    /// The type in a few words, such as `array of string`.
    pub fn describe(&mut self, ty: Type) -> Rc<str> {
        self.cached_words(ty, false)
    }

    /// As [`describe`](Self::describe), with the fields of objects: for types that differ only inside.
    pub fn describe_fully(&mut self, ty: Type) -> Rc<str> {
        self.cached_words(ty, true)
    }

    fn cached_words(&mut self, ty: Type, with_fields: bool) -> Rc<str> {
        if let Some(known) = self.descriptions.get(&(ty, with_fields)) {
            return Rc::clone(known);
        }
        let words: Rc<str> = Clipped(&self.words(ty, 3, with_fields), 200).to_string().into();
        self.descriptions.insert((ty, with_fields), Rc::clone(&words));
        words
    }

    fn words(&mut self, ty: Type, depth: usize, with_fields: bool) -> String {
        let mut choices = Vec::new();
        for variant in self.variants(ty).iter().take(MAX_LISTED + 1) {
            if let Some(values) = variant.values {
                choices.extend(
                    values
                        .iter()
                        .take(MAX_LISTED + 1)
                        .map(|value| Preview(&value.clone().into()).to_string()),
                );
            } else if variant.kinds == Kinds::ALL && variant.fields.is_empty() {
                return "any".into();
            } else {
                for (name, kind) in variant.kinds.names() {
                    let inside = (depth > 0)
                        .then(|| self.inner_words(variant, kind, depth - 1, with_fields))
                        .flatten();
                    choices.push(format!("{name}{}", inside.unwrap_or_default()));
                }
            }
        }
        choices.sort_by_key(|choice| choice == "null");
        choices.dedup();
        if choices.is_empty() { "nothing".into() } else { abridged(choices, " or ") }
    }

    fn inner_words(
        &mut self,
        variant: &Variant<'a>,
        kind: Kinds,
        depth: usize,
        with_fields: bool,
    ) -> Option<String> {
        if kind == Kinds::ARRAY && variant.prefix.is_empty() && variant.items != Type::ANY {
            let items = self.words(variant.items, depth, with_fields);
            return Some(if items.contains(" or ") {
                format!(" of ({items})")
            } else {
                format!(" of {items}")
            });
        }
        (kind == Kinds::OBJECT && with_fields && !variant.fields.is_empty()).then(|| {
            let fields = variant.fields.iter().take(MAX_LISTED + 1);
            let fields = fields
                .map(|(name, ty)| format!("{name}: {}", self.words(*ty, depth, true)))
                .collect();
            format!(" {{{}}}", abridged(fields, ", "))
        })
    }

    /// A schema that allows every value of `ty`.
    pub fn schema_for(&mut self, ty: Type) -> Json {
        self.schema_within(ty, 6, &mut 500)
    }

    /// Past `depth` levels or `budget` parts, anything goes: a recursive type has no end.
    fn schema_within(&mut self, ty: Type, depth: usize, budget: &mut usize) -> Json {
        if ty == Type::NEVER {
            return false.into();
        }
        if ty == Type::ANY || depth == 0 || *budget == 0 {
            return json!({});
        }
        *budget -= 1;
        let variants = self.variants(ty);
        let mut choices: Vec<Json> = variants
            .iter()
            .map(|variant| self.variant_schema(variant, depth - 1, budget))
            .collect();
        if choices.len() > 1 {
            json!({"anyOf": choices})
        } else {
            choices.pop().unwrap_or(false.into())
        }
    }

    fn variant_schema(&mut self, variant: &Variant<'a>, depth: usize, budget: &mut usize) -> Json {
        let mut schema = Map::new();
        let strings = variant.kinds & (Kinds::TEXT | Kinds::BYTES);
        if let Some(values) = variant.values {
            return json!({"enum": values});
        }
        // No `type` says "text or bytes".
        if strings != Kinds::TEXT | Kinds::BYTES {
            let names = variant
                .kinds
                .names()
                .map(|(name, kind)| if kind == Kinds::BYTES { "string" } else { name });
            let names: Vec<&str> = names.collect();
            schema.insert(
                "type".into(),
                if let [only] = names[..] { only.into() } else { names.into() },
            );
        }
        if strings == Kinds::BYTES {
            schema.insert("contentEncoding".into(), "base64".into());
        }
        if variant.prefix.is_empty() && variant.items != Type::ANY {
            schema.insert("items".into(), self.schema_within(variant.items, depth, budget));
        }
        if !variant.fields.is_empty() {
            let fields = variant
                .fields
                .iter()
                .map(|(name, ty)| (*name, self.schema_within(*ty, depth, budget)));
            schema.insert("properties".into(), fields.collect());
        }
        if !variant.required.is_empty() {
            schema.insert("required".into(), variant.required.clone().into());
        }
        if let Some(rest) = variant.rest {
            schema.insert("additionalProperties".into(), self.schema_within(rest, depth, budget));
        }
        schema.into()
    }
}

fn abridged(mut parts: Vec<String>, separator: &str) -> String {
    if parts.len() > MAX_LISTED {
        parts.truncate(MAX_LISTED);
        parts.push("…".into());
    }
    parts.join(separator)
}
