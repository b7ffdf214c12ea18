//! Merges a schema's `$ref`, `allOf` and choices into flat tables, for generating and comparing.

use planhost_plan::schema::keywords;
use serde_json::{Value as Json, json};

use crate::notation::Table;

pub const ALL_TYPES: [&str; 7] =
    ["string", "integer", "number", "boolean", "array", "object", "null"];

/// `schema` with its `$ref` and `allOf` merged in, one level deep. Vetted schemas have no cycle through these alone.
pub fn flatten(schema: &Json, root: &Json) -> Table {
    let own = match schema {
        Json::Object(own) => own,
        Json::Bool(false) => return Table::from_iter([("enum".into(), json!([]))]),
        _ => return Table::new(),
    };
    let mut flat = own.clone();
    flat.retain(|keyword, _| keyword != "$ref" && keyword != "allOf");
    for part in keywords::all_of(own, root) {
        merge(&mut flat, flatten(part, root));
    }
    flat
}

/// One flat schema for each branch of `anyOf` or `oneOf`, or `None` if there are no branches.
pub fn branches(flat: &Table, root: &Json) -> Option<Vec<Table>> {
    let (keyword, branches) = keywords::choices(flat).next()?;
    let mut common = flat.clone();
    common.shift_remove(keyword);
    let with_common = |branch| {
        let mut branch = flatten(branch, root);
        merge(&mut branch, common.clone());
        branch
    };
    Some(branches.iter().map(with_common).collect())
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
            (None, value) => {
                flat.insert(keyword, value);
            }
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

/// The schema of an array's element at `index`.
pub fn item(flat: &Table, index: usize) -> &Json {
    let (first, others) = keywords::items(flat);
    first.get(index).unwrap_or(others)
}

pub fn requires(flat: &Table, property: &str) -> bool {
    keywords::required(flat).any(|name| name == property)
}
