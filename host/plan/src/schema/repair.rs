//! Makes the schemas of real tool catalogs usable. Each repair only ever lets more values pass.

use serde_json::{Map, Value as Json, json};

use super::{Schema, walk};

/// Marks a subschema that lost a constraint, between the two passes of [`loosen`].
const LOOSENED: &str = "x-planhost-loosened";

pub(crate) fn loosen(schema: &mut Json) {
    let mut lost_any = false;
    walk::edit_all(schema, &mut |keywords| {
        // Some tools mark a property itself as required, or annotate it with the wrong type.
        keywords.retain(|key, value| match key.as_str() {
            "required" | "examples" => value.is_array(),
            "title" | "description" | "format" => value.is_string(),
            "default" | "const" => true,
            _ => !value.is_null(),
        });
        read_quoted_bounds(keywords);
        let lost_type = standardize_type(keywords);
        if drop_unusable_patterns(keywords) || lost_type {
            keywords.insert(LOOSENED.into(), true.into());
            lost_any = true;
        }
    });
    if lost_any {
        walk::edit_all(schema, &mut drop_dependent_rules);
    }
}

/// Reads `"maximum": "14"` as the number.
fn read_quoted_bounds(keywords: &mut Map<String, Json>) {
    for (key, value) in keywords {
        let is_bound = ["min", "max", "exclusiveM"].iter().any(|start| key.starts_with(start));
        if is_bound && let Some(Ok(number)) = value.as_str().map(str::parse) {
            *value = Json::Number(number);
        }
    }
}

/// Returns whether a pattern was dropped.
fn drop_unusable_patterns(keywords: &mut Map<String, Json>) -> bool {
    let mut dropped = keywords.get("pattern").is_some_and(|pattern| !is_linear(pattern));
    if dropped {
        keywords.shift_remove("pattern");
    }
    if let Some(Json::Object(by_pattern)) = keywords.get_mut("patternProperties") {
        let before = by_pattern.len();
        by_pattern.retain(|pattern, _| is_linear(&pattern.as_str().into()));
        if by_pattern.len() < before {
            // The names that the pattern matched now count as additional ones.
            keywords.insert("additionalProperties".into(), true.into());
            dropped = true;
        }
    }
    dropped
}

/// Removes the rules under which a looser subschema would refuse more values.
fn drop_dependent_rules(keywords: &mut Map<String, Json>) {
    keywords.shift_remove(LOOSENED);
    let dependents: [(&str, &[&str]); 3] = [
        ("not", &["not"]),
        ("if", &["if", "then", "else", "unevaluatedProperties", "unevaluatedItems"]),
        ("contains", &["maxContains"]),
    ];
    for (key, rules) in dependents {
        if keywords.get(key).is_some_and(may_be_loosened) {
            keywords.retain(|other, _| !rules.contains(&other.as_str()));
        }
    }
    // A value may now fit several alternatives.
    if keywords.get("oneOf").is_some_and(may_be_loosened)
        && let Some(choices) = keywords.shift_remove("oneOf")
    {
        keywords.entry("anyOf").or_insert(choices);
    }
}

/// Any `$ref` counts, since its target may have been loosened.
fn may_be_loosened(schema: &Json) -> bool {
    match schema {
        Json::Array(schemas) => schemas.iter().any(may_be_loosened),
        Json::Object(keywords) => keywords
            .iter()
            .any(|(key, value)| key == LOOSENED || key == "$ref" || may_be_loosened(value)),
        _ => false,
    }
}

/// Look-around is common in schemas written for JavaScript, and cannot be matched in linear time.
fn is_linear(pattern: &Json) -> bool {
    Schema::new(json!({"pattern": pattern})).is_ok()
}

/// Reads Python's names for types, and OpenAPI's `nullable`. Drops an unknown name, and returns
/// whether it did.
fn standardize_type(keywords: &mut Map<String, Json>) -> bool {
    let Some(Json::String(name)) = keywords.get("type") else { return false };
    let name = name.to_ascii_lowercase();
    let standard = match name.as_str() {
        "str" => "string",
        "int" => "integer",
        "float" | "double" => "number",
        "bool" => "boolean",
        "list" | "tuple" => "array",
        "dict" => "object",
        known @ ("string" | "integer" | "number" | "boolean" | "array" | "object" | "null") => {
            known
        }
        _ => {
            keywords.shift_remove("type");
            return true;
        }
    };
    let nullable = standard != "null" && keywords.get("nullable").is_some_and(|flag| flag == true);
    keywords
        .insert("type".into(), if nullable { json!([standard, "null"]) } else { standard.into() });
    false
}
