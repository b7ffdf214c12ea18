//! Makes the schemas of real tool catalogs usable. Each repair only ever lets more values pass.

use serde_json::{Map, Value as Json, json};

use super::{Schema, walk};

pub(crate) fn loosen(schema: &mut Json) {
    walk::edit_all(schema, &mut |keywords| {
        standardize_type(keywords);
        // Some tools mark a property itself as required, or annotate it with the wrong type.
        keywords.retain(|key, value| match key.as_str() {
            "required" | "examples" => value.is_array(),
            "title" | "description" | "format" => value.is_string(),
            "pattern" => is_linear(value),
            "default" | "const" => true,
            _ => !value.is_null(),
        });
    });
}

/// Look-around is common in schemas written for JavaScript, and cannot be matched in linear time.
fn is_linear(pattern: &Json) -> bool {
    Schema::new(json!({"pattern": pattern})).is_ok()
}

/// Reads Python's names for types, and OpenAPI's `nullable`. An unknown name allows anything.
fn standardize_type(keywords: &mut Map<String, Json>) {
    let Some(Json::String(name)) = keywords.get("type") else { return };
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
            return;
        }
    };
    let nullable = standard != "null" && keywords.get("nullable").is_some_and(|flag| flag == true);
    keywords
        .insert("type".into(), if nullable { json!([standard, "null"]) } else { standard.into() });
}
