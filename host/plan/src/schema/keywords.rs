//! Reads the keywords of one schema object, in JSON Schema 2020-12 and draft-07.
//!
//! A keyword that is absent or malformed reads as allowing anything.

use serde_json::{Map, Value as Json};

use super::walk;

/// The keywords of a schema that is an object.
pub type Keywords = Map<String, Json>;

/// The elements of the array under `key`.
pub fn array<'a>(schema: &'a Keywords, key: &str) -> &'a [Json] {
    schema.get(key).and_then(Json::as_array).map_or(&[], Vec::as_slice)
}

/// The other schemas that a value must also fit: the target of `$ref` within `root`, and `allOf`.
pub fn all_of<'a>(schema: &'a Keywords, root: &'a Json) -> impl Iterator<Item = &'a Json> {
    reference(schema, root).into_iter().chain(array(schema, "allOf"))
}

/// The target of `$ref` within `root`, by pointer or by anchor.
pub(super) fn reference<'a>(schema: &Keywords, root: &'a Json) -> Option<&'a Json> {
    walk::resolve(root, schema.get("$ref")?.as_str()?)
}

/// Each of `anyOf` and `oneOf` that is present, with its alternatives.
pub fn choices(schema: &Keywords) -> impl Iterator<Item = (&'static str, &[Json])> {
    let both = ["anyOf", "oneOf"].into_iter().map(|key| (key, array(schema, key)));
    both.filter(|(_, alternatives)| !alternatives.is_empty())
}

/// The only values that are allowed, where `const` or `enum` lists them.
pub fn values(schema: &Keywords) -> Option<&[Json]> {
    match schema.get("const") {
        Some(only) => Some(std::slice::from_ref(only)),
        None => Some(schema.get("enum")?.as_array()?),
    }
}

/// The schemas of an array's first elements, and the schema of all others.
pub fn items(schema: &Keywords) -> (&[Json], &Json) {
    let (first, others) = match schema.get("items") {
        Some(Json::Array(first)) => (first.as_slice(), schema.get("additionalItems")),
        others => (array(schema, "prefixItems"), others),
    };
    (first, others.unwrap_or(&Json::Bool(true)))
}

/// The fields that are listed, with their schemas.
pub fn properties(schema: &Keywords) -> impl Iterator<Item = (&str, &Json)> {
    let listed = schema.get("properties").and_then(Json::as_object).into_iter().flatten();
    listed.map(|(name, field)| (name.as_str(), field))
}

/// The fields that must be present.
pub fn required(schema: &Keywords) -> impl Iterator<Item = &str> {
    array(schema, "required").iter().filter_map(Json::as_str)
}

/// A schema that every unlisted field fits; `None` where the schema does not mention such fields.
pub fn other_properties(schema: &Keywords) -> Option<&Json> {
    if schema.contains_key("patternProperties") {
        return Some(&Json::Bool(true));
    }
    schema.get("additionalProperties")
}

/// Whether text stands for bytes.
pub fn is_base64(schema: &Keywords) -> bool {
    schema.get("contentEncoding").is_some_and(|encoding| encoding == "base64")
}
