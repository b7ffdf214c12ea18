//! Where a schema keeps other schemas.

use serde_json::Value as Json;

/// What a subschema applies to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum AppliesTo {
    /// The same value as its parent.
    Itself,
    /// An element, a field or a field's name.
    Part,
    /// Nothing, until a `$ref` names it.
    Definition,
}

/// What a keyword's subschemas apply to, and whether it holds them by name.
fn keyword(name: &str) -> Option<(AppliesTo, bool)> {
    Some(match name {
        "allOf" | "anyOf" | "oneOf" | "not" | "if" | "then" | "else" => (AppliesTo::Itself, false),
        "dependentSchemas" | "dependencies" => (AppliesTo::Itself, true),
        "items" | "prefixItems" | "additionalItems" | "unevaluatedItems" | "contains"
        | "contentSchema" => (AppliesTo::Part, false),
        "additionalProperties" | "unevaluatedProperties" | "propertyNames" => {
            (AppliesTo::Part, false)
        }
        "properties" | "patternProperties" => (AppliesTo::Part, true),
        "$defs" | "definitions" => (AppliesTo::Definition, true),
        _ => return None,
    })
}

/// The schemas directly inside `schema`.
pub(super) fn children(schema: &Json) -> Vec<(AppliesTo, &Json)> {
    let mut found = Vec::new();
    for (key, value) in schema.as_object().into_iter().flatten() {
        match (keyword(key), value) {
            (Some((applies_to, true)), Json::Object(named)) => {
                found.extend(named.values().map(|child| (applies_to, child)))
            }
            (Some((applies_to, false)), Json::Array(listed)) => {
                found.extend(listed.iter().map(|child| (applies_to, child)))
            }
            (Some((applies_to, false)), child) => found.push((applies_to, child)),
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
