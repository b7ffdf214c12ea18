//! Validating values, and vetting schemas from strangers.

use planhost_plan::{Object, Port, Schema, Value};
use serde_json::{Map, Value as Json, json};

fn schema(json: Json) -> Schema {
    Schema::new(json).unwrap()
}

fn admit(schema: &Schema, value: Json) -> Result<Value, String> {
    let mut value = value.into();
    schema.admit(&mut value).map(|()| value).map_err(|error| error.to_string())
}

fn bytes() -> Json {
    json!({"type": "string", "contentEncoding": "base64"})
}

/// Definitions `d0` to `dN`, each made from a reference to the next.
fn chain(length: usize, link: impl Fn(Json) -> Json) -> Json {
    let mut definitions: Map<_, _> = (0..length)
        .map(|n| (format!("d{n}"), link(json!({"$ref": format!("#/$defs/d{}", n + 1)}))))
        .collect();
    definitions.insert(format!("d{length}"), json!({"type": "integer"}));
    json!({"$ref": "#/$defs/d0", "$defs": definitions})
}

#[test]
fn the_fast_path_agrees_with_a_full_validator() {
    let schemas = json!([
        true, false, {}, {"type": "integer", "format": "uint8", "minimum": 0, "maximum": 255},
        {"type": "number", "minimum": 0.5}, {"maximum": 9_007_199_254_740_992.0}, {"type": ["string", "null"]},
        {"anyOf": [{"type": "array", "items": {"type": "integer"}}, {"type": "null"}]},
        {"properties": {"a": {"type": "boolean"}}, "required": ["a"], "additionalProperties": false},
        {"type": "object", "additionalProperties": {"type": "integer"}},
        {"enum": [1, "a", [1], {"a": true}]}, {"uniqueItems": true}, {"propertyNames": {"pattern": "^a$"}},
    ]);
    let values = json!([
        null, true, 0, -1, 1.0, 0.5, 0.25, 256, 9_007_199_254_740_993_i64, "", "a", [], [1], [1, 1.0], [1, "a"],
        {}, {"a": true}, {"a": 1}, {"a": true, "b": 1},
    ]);
    for json in schemas.as_array().unwrap() {
        let (ours, reference) = (schema(json.clone()), jsonschema::validator_for(json).unwrap());
        for value in values.as_array().unwrap() {
            assert_eq!(
                admit(&ours, value.clone()).is_ok(),
                reference.is_valid(value),
                "{value} against {json}"
            );
        }
    }
}

#[test]
fn bytes_are_decoded_where_asked_for_and_refused_as_text() {
    let decoded = Value::bytes([0, 255]);
    let nested = schema(
        json!({"properties": {"files": {"items": {"$ref": "#/$defs/file"}}}, "$defs": {"file": bytes()}}),
    );
    let expected: Object = [("files", vec![decoded.clone()].into())].into_iter().collect();
    assert_eq!(admit(&nested, json!({"files": ["AP8="]})), Ok(expected.into()));
    assert!(
        admit(&nested, json!({"files": ["?"]}))
            .unwrap_err()
            .starts_with("at `/files/0`: \"?\" is not base64")
    );

    let optional = schema(json!({"anyOf": [bytes(), {"type": "null"}]}));
    assert!(optional.is_bytes() && optional.allows_text() && !Schema::any().is_bytes());
    assert_eq!(admit(&optional, json!("AP8=")), Ok(decoded.clone()));
    assert!(Schema::any().admit(&mut decoded.clone()).is_ok());
    for text in [json!({"type": "string"}), json!({"type": "string", "minLength": 1})] {
        assert_eq!(
            schema(text).admit(&mut decoded.clone()).unwrap_err().to_string(),
            "expected string, got bytes"
        );
    }
}

#[test]
fn an_error_says_where_and_quotes_little() {
    let rows = schema(json!({"items": {"properties": {"n": {"type": "integer"}}}}));
    let error = admit(&rows, json!([{"n": 1}, {"n": "x".repeat(100_000)}])).unwrap_err();
    assert_eq!(error, format!("at `/1/n`: \"{}…\" is not of type \"integer\"", "x".repeat(40)));
}

#[test]
fn unsound_schemas_are_refused_with_the_cause() {
    let cases = [
        (json!({"$ref": "other.json"}), "is remote"),
        (json!({"items": {"$ref": "#/$defs/gone"}}), "names nothing"),
        (json!({"anyOf": [{"$ref": "#"}]}), "cycle"),
        (json!({"$dynamicRef": "#a"}), "not supported"),
        (json!({"$ref": "#/items", "items": {"$id": "other.json"}}), "`$id` only at its top"),
        (chain(30, |next| json!({"allOf": [next, next]})), "fan out"),
        (chain(100, |next| next), "chains more than"),
        ((0..100).fold(json!({}), |inner, _| json!({"items": inner})), "nests deeper"),
        (json!({"enum": vec![0; 100_001]}), "more than 100000 values"),
        (json!({"pattern": "^(a+)+\\1$"}), "back-references"),
        (json!({"pattern": "((a{100}){100}){100}"}), "too large"),
        (json!({"type": "text"}), "not a JSON Schema"),
        (json!(5), "not a JSON Schema"),
    ];
    for (json, cause) in cases {
        let error = Schema::new(json.clone()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        let unvetted: Schema = serde_json::from_value(json).unwrap();
        assert!(!unvetted.to_string().is_empty());
        assert!(admit(&unvetted, json!("a")).is_err() || cause == "nests deeper");
    }
}

#[test]
fn costly_schemas_end_and_recursive_ones_work() {
    let nested = |depth, leaf| (0..depth).fold(leaf, |inner, _| json!([inner]));
    let tree =
        schema(json!({"anyOf": [{"type": "integer"}, {"type": "array", "items": {"$ref": "#"}}]}));
    assert!(admit(&tree, nested(100, json!(1))).is_ok());
    assert!(admit(&tree, nested(100, json!("a"))).is_err());

    let doubling = |next: Json| json!({"type": "array", "anyOf": [{"items": next}, {"items": next, "minItems": 1}]});
    for bomb in [chain(60, doubling), doubling(json!({"$ref": "#"}))] {
        assert!(admit(&schema(bomb), nested(60, json!("a"))).is_err());
    }
    assert!(
        admit(&schema(json!({"pattern": "^(a+)+$"})), json!("a".repeat(10_000) + "!")).is_err()
    );
    assert!(
        admit(&schema(chain(3000, |next| json!({"type": "array", "items": next}))), json!([[1]]))
            .is_err()
    );
}

#[test]
fn ports_carry_their_definitions_there_and_back() {
    let object = |item: &str| {
        let properties = json!({item: {"type": "array", "items": {"$ref": "#/$defs/Item"}, "description": "Some"}});
        json!({"properties": properties, "required": [item], "$defs": {"Item": {"type": item}, "Unused": {}}})
    };
    let ports = ["string", "integer"]
        .map(|item| Port::from_object_schema(&object(item)).unwrap().remove(0));
    assert_eq!(ports[0].schema.json()["$defs"], json!({"Item": {"type": "string"}}));
    let again = Port::from_object_schema(&Port::to_object_schema(&ports)).unwrap();
    let summary = |port: &Port| {
        format!("{} {} {} {}", port.name, port.required, port.description, port.schema)
    };
    assert_eq!(
        again.iter().map(summary).collect::<Vec<_>>(),
        ["string true Some array of string", "integer true Some array of integer"]
    );
    assert_eq!(Port::from_object_schema(&json!({"type": "object"})).unwrap(), []);
}
