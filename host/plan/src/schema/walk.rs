//! Where a schema keeps other schemas.

use serde_json::Value as Json;

/// What a subschema applies to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// The same value as its parent.
    Itself,
    /// An element, a field or a field's name.
    Part,
    /// Nothing, until a `$ref` names it.
    Definition,
}

/// How far a keyword's subschemas reach, and whether it holds them by name.
fn keyword(name: &str) -> Option<(Reach, bool)> {
    Some(match name {
        "allOf" | "anyOf" | "oneOf" | "not" | "if" | "then" | "else" => (Reach::Itself, false),
        "dependentSchemas" | "dependencies" => (Reach::Itself, true),
        "items" | "prefixItems" | "additionalItems" | "unevaluatedItems" | "contains"
        | "contentSchema" => (Reach::Part, false),
        "additionalProperties" | "unevaluatedProperties" | "propertyNames" => (Reach::Part, false),
        "properties" | "patternProperties" => (Reach::Part, true),
        "$defs" | "definitions" => (Reach::Definition, true),
        _ => return None,
    })
}

/// The schemas directly inside `schema`.
pub(super) fn children(schema: &Json) -> Vec<(Reach, &Json)> {
    let mut found = Vec::new();
    for (key, value) in schema.as_object().into_iter().flatten() {
        match (keyword(key), value) {
            (Some((reach, true)), Json::Object(named)) => {
                found.extend(named.values().map(|child| (reach, child)))
            }
            (Some((reach, false)), Json::Array(listed)) => {
                found.extend(listed.iter().map(|child| (reach, child)))
            }
            (Some((reach, false)), child) => found.push((reach, child)),
            _ => {}
        }
    }
    found
}

/// Calls `edit` on `schema`, then on every schema inside it.
pub(super) fn edit_all(
    schema: &mut Json,
    edit: &mut impl FnMut(&mut serde_json::Map<String, Json>),
) {
    let Json::Object(keywords) = schema else { return };
    edit(keywords);
    for (key, value) in keywords {
        match (keyword(key), value) {
            (Some((_, true)), Json::Object(named)) => {
                named.values_mut().for_each(|child| edit_all(child, edit))
            }
            (Some((_, false)), Json::Array(listed)) => {
                listed.iter_mut().for_each(|child| edit_all(child, edit))
            }
            (Some((_, false)), child) => edit_all(child, edit),
            _ => {}
        }
    }
}

/// The schema within `root` that a `$ref` names, by pointer or by anchor.
pub(super) fn resolve<'a>(root: &'a Json, reference: &str) -> Option<&'a Json> {
    let fragment = percent_decoded(reference.strip_prefix('#')?)?;
    if fragment.is_empty() || fragment.starts_with('/') {
        root.pointer(&fragment)
    } else {
        anchored(root, &fragment)
    }
}

/// The schema that `schema`'s own `$ref` names.
pub(super) fn target<'a>(root: &'a Json, schema: &Json) -> Option<&'a Json> {
    resolve(root, schema.get("$ref")?.as_str()?)
}

/// The elements of the array under `key`.
pub(super) fn listed<'a>(schema: &'a Json, key: &str) -> &'a [Json] {
    schema.get(key).and_then(Json::as_array).map_or(&[], Vec::as_slice)
}

fn anchored<'a>(schema: &'a Json, anchor: &str) -> Option<&'a Json> {
    if schema.get("$anchor").is_some_and(|own| own == anchor) {
        return Some(schema);
    }
    children(schema).into_iter().find_map(|(_, child)| anchored(child, anchor))
}

fn percent_decoded(text: &str) -> Option<String> {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        let (hex, rest) = piece.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(hex, 16).ok()?);
        bytes.extend(rest.as_bytes());
    }
    String::from_utf8(bytes).ok()
}
