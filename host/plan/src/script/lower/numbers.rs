//! Finds the numbers among a script's inputs. JSON does not tell `3` from `3.0`, and a hint does.

use serde_json::{Map, Value as Json, json};

use crate::ir::PlanInput;

/// A Python expression for the arguments of `main`.
pub(super) fn arguments(inputs: &[PlanInput]) -> String {
    let schemas = inputs.iter().map(|it| (&*it.port.name, it.port.schema.json()));
    match fields(schemas) {
        // It holds only objects and text, so its JSON is Python too.
        Some(fields) => format!("_ph_as_hinted(_ph_inputs, {})", json!({"fields": fields})),
        None => "_ph_inputs".into(),
    }
}

fn fields<'s>(schemas: impl Iterator<Item = (&'s str, &'s Json)>) -> Option<Json> {
    let shapes = schemas.filter_map(|(name, schema)| Some((name.to_owned(), shape(schema)?)));
    let shapes: Map<String, Json> = shapes.collect();
    (!shapes.is_empty()).then(|| shapes.into())
}

/// What `_ph_as_hinted` takes. `None` if there is nothing to convert.
fn shape(schema: &Json) -> Option<Json> {
    let mut choices = Vec::new();
    gather(schema, &mut choices);
    // Where several choices fit a value, it stays as it is.
    let only = |kinds: &[&str]| {
        let fits = |it: &&Json| match it["enum"].as_array() {
            Some(values) => kinds.contains(&"number") && values.iter().any(Json::is_number),
            None => it["type"].as_str().is_none_or(|kind| kinds.contains(&kind)),
        };
        let mut fitting = choices.iter().copied().filter(fits);
        fitting.next().filter(|_| fitting.next().is_none())
    };
    let (number, array, object) =
        (only(&["integer", "number"]), only(&["array"]), only(&["object"]));
    let properties = object.and_then(|it| it["properties"].as_object()).into_iter().flatten();
    let parts = [
        ("number", number.and_then(|it| it.get("type")).cloned()),
        ("items", array.and_then(|it| shape(it.get("items")?))),
        ("values", object.and_then(|it| shape(it.get("additionalProperties")?))),
        ("fields", fields(properties.map(|(name, schema)| (name.as_str(), schema)))),
    ];
    let parts = parts.into_iter().filter_map(|(key, part)| Some((key.to_owned(), part?)));
    let parts: Map<String, Json> = parts.collect();
    (!parts.is_empty()).then(|| parts.into())
}

fn gather<'s>(schema: &'s Json, choices: &mut Vec<&'s Json>) {
    match schema["anyOf"].as_array() {
        Some(inner) => inner.iter().for_each(|choice| gather(choice, choices)),
        None => choices.push(schema),
    }
}
