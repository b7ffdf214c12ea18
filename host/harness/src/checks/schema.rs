//! Reads the parts of a JSON Schema that generating and comparing both need.

use serde_json::{Value as Json, json};

use crate::notation::Table;

pub const ALL_TYPES: [&str; 7] =
    ["string", "integer", "number", "boolean", "array", "object", "null"];

/// `schema` with its `$ref` and `allOf` merged in, one level deep. Vetted schemas have no cycle through these alone.
pub fn flatten(schema: &Json, root: &Json) -> Table {
    let mut flat = match schema {
        Json::Object(keywords) => keywords.clone(),
        Json::Bool(false) => Table::from_iter([("enum".into(), json!([]))]),
        _ => Table::new(),
    };
    let target =
        flat.shift_remove("$ref").and_then(|link| root.pointer(link.as_str()?.strip_prefix('#')?));
    let all = flat.shift_remove("allOf");
    for part in target.into_iter().chain(elements(all.as_ref())) {
        merge(&mut flat, flatten(part, root));
    }
    flat
}

/// One flat schema for each branch of `anyOf` or `oneOf`, or `None` if there are no branches.
pub fn branches(flat: &Table, root: &Json) -> Option<Vec<Table>> {
    let mut common = flat.clone();
    let branches = common.shift_remove("anyOf").or_else(|| common.shift_remove("oneOf"))?;
    let with_common = |branch| {
        let mut branch = flatten(branch, root);
        merge(&mut branch, common.clone());
        branch
    };
    Some(elements(Some(&branches)).iter().map(with_common).collect())
}

fn merge(flat: &mut Table, more: Table) {
    for (keyword, value) in more {
        match (flat.get_mut(&keyword), value) {
            (Some(Json::Object(properties)), Json::Object(more)) if keyword == "properties" => {
                properties.extend(more)
            }
            (Some(Json::Array(required)), Json::Array(more)) if keyword == "required" => {
                required.extend(more)
            }
            (Some(_), _) => {}
            (None, value) => drop(flat.insert(keyword, value)),
        }
    }
}

/// The types that are allowed.
pub fn types(flat: &Table) -> Vec<&str> {
    match flat.get("type") {
        Some(Json::String(name)) => vec![name],
        Some(Json::Array(names)) => names.iter().filter_map(Json::as_str).collect(),
        _ => ALL_TYPES.to_vec(),
    }
}

/// The only values that are allowed, where they are listed.
pub fn listed(flat: &Table) -> Option<&[Json]> {
    flat.get("const").map(std::slice::from_ref).or_else(|| Some(flat.get("enum")?.as_array()?))
}

pub fn elements(array: Option<&Json>) -> &[Json] {
    array.and_then(Json::as_array).map_or(&[], Vec::as_slice)
}

/// The schema of an array's element at `index`.
pub fn item(flat: &Table, index: usize) -> &Json {
    elements(flat.get("prefixItems")).get(index).or(flat.get("items")).unwrap_or(&Json::Bool(true))
}

pub fn requires(flat: &Table, property: &str) -> bool {
    elements(flat.get("required")).iter().any(|name| name == property)
}

pub fn properties(flat: &Table) -> impl Iterator<Item = (&String, &Json)> {
    flat.get("properties").and_then(Json::as_object).into_iter().flatten()
}
