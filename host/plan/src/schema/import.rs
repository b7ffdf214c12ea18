//! Reads a JSON Schema as a type.

use serde_json::{Map, Value as Json};

use super::types::{MAX_VARIANTS, Slot};
use super::{Kinds, Schema, Type, Types, Variant, walk};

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
        let Json::Object(keywords) = schema else { return Vec::new() };
        let mut variants = vec![self.own_variant(root, schema, keywords)];
        for part in walk::target(root, schema).into_iter().chain(walk::listed(schema, "allOf")) {
            let part = self.import(root, part);
            variants = self.intersect(variants, part);
        }
        for choices in ["anyOf", "oneOf"].map(|key| walk::listed(schema, key)) {
            if !choices.is_empty() {
                let choices: Vec<Type> =
                    choices.iter().map(|choice| self.import(root, choice)).collect();
                let union = self.union(choices);
                variants = self.intersect(variants, union);
            }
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

    fn own_variant(
        &mut self,
        root: &'a Json,
        schema: &'a Json,
        keywords: &'a Map<String, Json>,
    ) -> Variant<'a> {
        let mut variant = Variant::of(Kinds::declared(keywords).unwrap_or(Kinds::ALL));
        let choices = schema["enum"].as_array().map(Vec::as_slice);
        variant.values = keywords.get("const").map(std::slice::from_ref).or(choices);
        if let Some(values) = variant.values {
            variant.kinds = variant.kinds
                & values.iter().fold(Kinds::NONE, |all, value| all | Kinds::of_json(value));
        }
        let (prefix, items) = if schema["items"].is_array() {
            ("items", "additionalItems")
        } else {
            ("prefixItems", "items")
        };
        let prefix = walk::listed(schema, prefix);
        if prefix.len() <= MAX_VARIANTS {
            variant.prefix = prefix.iter().map(|element| self.import(root, element)).collect();
            variant.items = keywords.get(items).map_or(Type::ANY, |items| self.import(root, items));
        }
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            variant.fields.insert(name, self.import(root, field));
        }
        variant.required =
            walk::listed(schema, "required").iter().filter_map(Json::as_str).collect();
        variant.rest = match keywords.get("additionalProperties") {
            _ if keywords.contains_key("patternProperties") => Some(Type::ANY),
            rest => rest.map(|rest| self.import(root, rest)),
        };
        variant
    }
}

/// A variant that allows whatever both do. Where both speak of one part, either's word is safe to keep.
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
    merged
}
