//! Reads a JSON Schema as a type.

use serde_json::Value as Json;

use super::keywords::{self, Keywords};
use super::types::{MAX_VARIANTS, Slot};
use super::{Kinds, Schema, Type, Types, Variant, learnt};

/// The keywords that tell more about a value than its kind.
const STRUCTURE: [&str; 12] = [
    "$ref",
    "allOf",
    "anyOf",
    "oneOf",
    "enum",
    "const",
    "items",
    "prefixItems",
    "properties",
    "required",
    "additionalProperties",
    "patternProperties",
];

impl<'a> Types<'a> {
    pub fn of(&mut self, schema: &'a Schema) -> Type {
        self.import(schema.json(), schema.json())
    }

    fn import(&mut self, root: &'a Json, schema: &'a Json) -> Type {
        if let Some(known) = self.imported.get(&std::ptr::from_ref(schema)) {
            return *known;
        }
        let ty = match schema {
            Json::Object(keywords)
                if keywords.keys().any(|key| STRUCTURE.contains(&key.as_str())) =>
            {
                self.reserve(Slot::Unread { root, schema })
            }
            Json::Object(keywords) => Kinds::declared(keywords).map_or(Type::ANY, Type::of),
            Json::Bool(false) => Type::NEVER,
            _ => Type::ANY,
        };
        self.imported.insert(schema, ty);
        ty
    }

    pub(super) fn variants_of(&mut self, root: &'a Json, schema: &'a Json) -> Vec<Variant<'a>> {
        let Json::Object(schema) = schema else { return Vec::new() };
        if let Some(shape) = learnt::shape_of(schema) {
            let shape = self.import(root, shape);
            return self.learnt_variants(shape);
        }
        let mut variants = vec![self.own_variant(root, schema)];
        for part in keywords::all_of(schema, root) {
            let part = self.import(root, part);
            variants = self.intersect(variants, part);
        }
        for (_, choices) in keywords::choices(schema) {
            let choices: Vec<Type> =
                choices.iter().map(|choice| self.import(root, choice)).collect();
            let union = self.union(choices);
            variants = self.intersect(variants, union);
        }
        variants
    }

    fn intersect(&mut self, left: Vec<Variant<'a>>, right: Type) -> Vec<Variant<'a>> {
        let right = self.variants(right);
        let is_affordable = left.len() * right.len() <= MAX_VARIANTS
            && self.may_copy(&left, right.len())
            && self.may_copy(&right, left.len());
        if !is_affordable {
            return left
                .into_iter()
                .map(|variant| Variant { rest: variant.rest.or(Some(Type::ANY)), ..variant })
                .collect();
        }
        let pairs = left.iter().flat_map(|one| right.iter().map(move |other| both(one, other)));
        pairs.filter(|variant| variant.kinds != Kinds::NONE).collect()
    }

    fn own_variant(&mut self, root: &'a Json, schema: &'a Keywords) -> Variant<'a> {
        let mut variant = Variant::of(Kinds::declared(schema).unwrap_or(Kinds::ALL));
        variant.values = keywords::values(schema);
        if let Some(values) = variant.values {
            variant.kinds = variant.kinds
                & values.iter().fold(Kinds::NONE, |all, value| all | Kinds::of_json(value));
        }
        let (prefix, items) = keywords::items(schema);
        if prefix.len() <= MAX_VARIANTS {
            variant.prefix = prefix.iter().map(|element| self.import(root, element)).collect();
            variant.items = self.import(root, items);
        }
        for (name, field) in keywords::properties(schema) {
            variant.fields.insert(name, self.import(root, field));
        }
        variant.required = keywords::required(schema).collect();
        variant.rest = keywords::other_properties(schema).map(|rest| self.import(root, rest));
        variant
    }
}

/// A variant that allows whatever both do. Where both constrain one part, one constraint is kept:
/// a type may allow too much, but never too little.
fn both<'a>(one: &Variant<'a>, other: &Variant<'a>) -> Variant<'a> {
    let mut merged = one.clone();
    merged.kinds = one.kinds & other.kinds;
    // `type: string` beside a subschema that gives the encoding still means bytes.
    let strings = [one, other].map(|variant| variant.kinds & (Kinds::TEXT | Kinds::BYTES));
    if strings.contains(&Kinds::TEXT) && strings.contains(&Kinds::BYTES) {
        merged.kinds = merged.kinds | Kinds::BYTES;
    }
    merged.values = one.values.or(other.values);
    if one.prefix.is_empty() && one.items == Type::ANY {
        (merged.prefix, merged.items) = (other.prefix.clone(), other.items);
    }
    for (name, ty) in &other.fields {
        let field = merged.fields.entry(name).or_insert(*ty);
        *field = if *field == Type::ANY { *ty } else { *field };
    }
    merged.required.extend(&other.required);
    merged.required.sort_unstable();
    merged.required.dedup();
    merged.rest = one.rest.or(other.rest);
    merged.seen = one.seen.or(other.seen).filter(|_| merged.kinds == Kinds::ALL);
    merged
}
