//! The JSON Schema of some examples: their kinds and the names of their fields, and no value.

use std::collections::{BTreeMap, BTreeSet};

use planhost::{Object, Value};
use serde_json::{Map, Value as Json, json};

use super::keys::Keys;

/// Past these, a part is left open, so that the schema stays within what a schema may be.
const MAX_DEPTH: usize = 12;
const MAX_PARTS: usize = 5000;

/// `inputs` are those of the calls that gave the `examples`.
pub fn of(examples: &[Value], inputs: &[Value]) -> Map<String, Json> {
    let mut shaper = Shaper { keys: Keys::new(examples.iter().chain(inputs)), parts: 0 };
    shaper.schema(&examples.iter().collect::<Vec<_>>(), 0)
}

struct Shaper<'a> {
    keys: Keys<'a>,
    parts: usize,
}

impl Shaper<'_> {
    fn schema(&mut self, examples: &[&Value], depth: usize) -> Map<String, Json> {
        let mut schema = Map::new();
        self.parts += 1;
        // `null` alone does not show what the value is when there is one.
        if examples.iter().all(|it| matches!(it, Value::Null)) {
            return schema;
        }
        schema.insert("type".into(), kinds(examples));
        if depth >= MAX_DEPTH || self.parts > MAX_PARTS {
            return schema;
        }
        let items: Vec<&Value> = examples.iter().filter_map(|it| it.as_array()).flatten().collect();
        if !items.is_empty() {
            schema.insert("items".into(), self.schema(&items, depth + 1).into());
        }
        let objects: Vec<&Object> = examples.iter().filter_map(|it| it.as_object()).collect();
        self.describe_objects(&objects, depth, &mut schema);
        schema
    }

    fn describe_objects(
        &mut self,
        objects: &[&Object],
        depth: usize,
        schema: &mut Map<String, Json>,
    ) {
        // Sorted, so that the file changes only when a shape does.
        let mut by_key = BTreeMap::<&str, Vec<&Value>>::new();
        for (key, value) in objects.iter().flat_map(|object| object.iter()) {
            by_key.entry(key).or_default().push(value);
        }
        let names = self.keys.names_of_fields(&by_key, objects);
        let (mut fields, mut required, mut others) = (Map::new(), Vec::new(), Vec::new());
        for (key, values) in &by_key {
            if !names.contains(key) {
                others.extend(values.iter().copied());
                continue;
            }
            fields.insert((*key).to_owned(), self.schema(values, depth + 1).into());
            if values.len() == objects.len() {
                required.push(*key);
            }
        }
        if !fields.is_empty() {
            schema.insert("properties".into(), fields.into());
        }
        if !required.is_empty() {
            schema.insert("required".into(), json!(required));
        }
        if !others.is_empty() {
            schema.insert("additionalProperties".into(), self.schema(&others, depth + 1).into());
        }
    }
}

fn kinds(examples: &[&Value]) -> Json {
    let mut kinds: BTreeSet<&str> = examples.iter().map(|example| kind(example)).collect();
    if kinds.contains("number") {
        kinds.remove("integer");
    }
    match kinds.first() {
        Some(only) if kinds.len() == 1 => json!(only),
        _ => json!(kinds),
    }
}

fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
        _ => "string",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    fn shape(examples: Json) -> Json {
        let examples = planhost::Value::from(examples);
        super::of(examples.as_array().unwrap(), &[]).into()
    }

    #[test]
    fn examples_add_up() {
        let learnt = shape(json!([
            {"id": 1, "score": 2, "owner": null, "tags": [], "due": null},
            {"id": 2, "score": 2.5, "owner": {"login": "kim", "bot": false}, "tags": ["x"]},
        ]));
        let owner = json!({
            "type": ["null", "object"],
            "properties": {"bot": {"type": "boolean"}, "login": {"type": "string"}},
            "required": ["bot", "login"],
        });
        let expected = json!({
            "type": "object",
            "properties": {
                "due": {}, "id": {"type": "integer"}, "owner": owner, "score": {"type": "number"},
                "tags": {"type": "array", "items": {"type": "string"}},
            },
            "required": ["id", "owner", "score", "tags"],
        });
        assert_eq!(learnt, expected);
    }

    #[test]
    fn keys_that_are_data_are_left_out() {
        for (examples, data) in [
            (json!([{"kim@example.com": 1, "total": "1"}]), &["kim"][..]),
            (json!([{"kim": 3, "noor": 5}]), &["kim", "noor"]),
            (json!([{"kim": 3, "total": 3}]), &["kim"]),
            (json!([{"kim": {"age": 3}}]), &["kim"]),
            (json!([{"kim": 3, "noor": null}]), &["kim", "noor"]),
            (json!([{"kim": 3}, {"noor": "five"}]), &["kim", "noor"]),
            (json!([{"kim": 3, "owner": "kim"}]), &["kim"]),
            (json!([{"U024BE7LH": 1, "ok": true}]), &["U024"]),
            (json!([{"cus_NffrFeUfNV2Hib": 1, "ok": true}]), &["cus_"]),
            (json!([{"OPS-7": 1, "ok": true}]), &["OPS"]),
            (json!([{"2026-01-02": 1, "ok": true}]), &["2026"]),
            (
                json!([{"Kim Lee": 1, "notes/plan.md": [], "intranet.example": {}}]),
                &["Kim", "plan", "intra"],
            ),
            (json!([{"acme_user": {"n": 1}, "zeta_user": {"n": 2}}]), &["acme", "zeta"]),
            (json!([{"deadbeefcafebabe": 1, "ok": true}]), &["dead"]),
        ] {
            let learnt = shape(examples).to_string();
            assert!(learnt.contains("additionalProperties"), "{learnt}");
            assert!(!data.iter().any(|text| learnt.contains(text)), "{learnt}");
        }
    }

    #[test]
    fn names_of_fields_are_kept() {
        for example in [
            json!({"items": [1]}),
            json!({"width": 3, "height": 4}),
            json!({"firstName": "a", "last_name": "b", "nickname": "c"}),
            json!({"sha256": "a", "@type": "b", "x509": 1, "is_2fa_enabled": true, "content-type": "c"}),
            json!({"type": "text", "text": "a", "frobnicated": 1}),
            json!({"created_by": {"id": 1}, "assignee": {"id": 2}}),
        ] {
            let learnt = shape(json!([example]));
            for key in example.as_object().unwrap().keys() {
                assert!(learnt["properties"].get(key).is_some(), "no {key} in {learnt}");
            }
        }
    }

    #[test]
    fn a_deep_example_gives_a_schema_that_can_be_used() {
        let deep = (0..100).fold(json!(1), |inner, _| json!({"child": inner}));
        let shape = planhost::Schema::new(shape(json!([deep]))).unwrap();
        assert!(planhost::Schema::learnt(&shape).is_ok());
    }
}
