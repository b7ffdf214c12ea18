//! Writes a type as a JSON Schema.

use serde_json::{Map, Value as Json, json};

use super::{Kinds, Type, Types, Variant, learnt};

impl<'a> Types<'a> {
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
        if let Some(kinds) = variant.seen {
            let shape = Variant { kinds, seen: None, ..variant.clone() };
            return learnt::around(self.variant_schema(&shape, depth, budget));
        }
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
