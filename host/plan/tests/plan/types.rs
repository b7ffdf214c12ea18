//! Types through paths and nested arguments, in schemas as generators write them.

use planhost_plan::Catalog;
use serde_json::{Value as Json, json};

use crate::support::{CLEAN, codes_of};

/// The codes for passing `argument` to an input of type `takes`, after step `a` gave the object `gives`.
fn passing(gives: &Json, argument: Json, takes: Json) -> Vec<String> {
    let input = json!({"type": "object", "properties": {"it": takes}, "$defs": gives["$defs"]});
    let tools =
        json!([{"name": "give", "outputSchema": gives}, {"name": "take", "inputSchema": input}]);
    let plan = json!([{"id": "a", "action": "give"}, {"action": "take", "args": {"it": argument}}]);
    codes_of(Catalog::from_json(tools.to_string()).unwrap().check(&plan))
}

fn of_type(name: &str) -> Json {
    json!({"type": name})
}

fn user(boss: Json, role: Json) -> Json {
    let properties = json!({"name": of_type("string"), "age": {"type": ["integer", "null"], "format": "uint8"}, "boss": boss, "role": role});
    json!({"type": "object", "title": "User", "properties": properties, "required": ["name", "role"]})
}

/// `users`, an array of users, three ways.
fn generated_schemas() -> [Json; 3] {
    let users = |item| json!({"users": {"type": "array", "items": item}});
    let nullable = |target| json!({"anyOf": [{"$ref": target}, of_type("null")], "default": null});
    let roles = json!({"type": "string", "enum": ["admin", "guest"]});
    let documented_roles = json!({"oneOf": [{"type": "string", "const": "admin"}, {"type": "string", "const": "guest"}]});
    let schemars = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "properties": users(json!({"$ref": "#/$defs/User"})),
        "$defs": {"User": user(nullable("#/$defs/User"), json!({"$ref": "#/$defs/Role"})), "Role": documented_roles},
    });
    let pydantic = json!({
        "properties": users(json!({"$ref": "#/definitions/User%5BT%5D"})),
        "definitions": {
            "User[T]": user(nullable("#/definitions/User[T]"), json!({"allOf": [{"$ref": "#/definitions/Role"}]})),
            "Role": roles,
        },
    });
    let zod = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "properties": users(user(nullable("#/properties/users/items"), roles)),
    });
    [schemars, pydantic, zod]
}

#[test]
fn paths_follow_definitions_nulls_and_enums() {
    for schema in generated_schemas() {
        let cases: [(&str, Json, &[&str]); 9] = [
            ("ref:a.users[0].boss.boss.name", of_type("string"), &[]),
            ("ref:a.users[0].age", of_type("number"), &[]),
            ("{{ref:a.users[0].age}}", of_type("string"), &[]),
            ("ref:a.users[0].role", json!({"enum": ["guest", "owner"]}), &[]),
            ("ref:a.users[0].role", json!({"enum": ["owner"]}), &["type-mismatch"]),
            ("ref:a.users[0].boss.age", of_type("string"), &["type-mismatch"]),
            ("{{ref:a.users[0].age}} years", of_type("integer"), &["type-mismatch"]),
            ("Dear {{ref:a.users[0].boss.boss.nmae}}", of_type("string"), &["unknown-field"]),
            ("ref:a.users[0].salary", of_type("string"), &["unverified-output"]),
        ];
        for (argument, takes, expected) in cases {
            assert_eq!(
                passing(&schema, json!(argument), takes),
                expected,
                "{argument} in {schema}"
            );
        }
    }
}

#[test]
fn nested_arguments_are_checked_part_by_part() {
    let [schema, ..] = generated_schemas();
    let cases: [(Json, &[&str]); 7] = [
        (json!("ref:a.users"), &[]),
        (
            json!(["ref:a.users[0]", {"name": "ref:a.users[0].role", "role": "guest", "extra": 1}]),
            &[],
        ),
        (json!([{"name": "ref:a.users[0].age", "role": "guest"}]), &["type-mismatch"]),
        (json!([{"name": "ref:a.users[0].name", "role": "owner"}]), &["invalid-value"]),
        (json!([{"name": "ref:a.users[0].name"}]), &["invalid-value"]),
        (json!([{"name": "Ada", "role": "guest", "age": "36"}]), &["coerced-literal"]),
        (json!({"name": "ref:a.users[0].name"}), &["invalid-value"]),
    ];
    for (argument, expected) in cases {
        assert_eq!(
            passing(&schema, argument.clone(), schema["properties"]["users"].clone()),
            expected,
            "{argument}"
        );
    }
}

#[test]
fn a_reference_is_refused_only_if_no_value_fits() {
    let array = |item| json!({"type": "array", "items": of_type(item)});
    let record = |name: &str, kind| json!({"type": "object", "properties": {name: of_type(kind)}, "required": [name], "additionalProperties": false});
    let bytes = json!({"type": "string", "contentEncoding": "base64"});
    let cases = [
        (of_type("number"), of_type("integer"), true),
        (json!({}), record("a", "string"), true),
        (json!({"type": ["string", "integer"]}), of_type("string"), true),
        (of_type("array"), array("string"), true),
        (of_type("string"), bytes.clone(), true),
        (record("a", "integer"), record("a", "number"), true),
        (json!({"enum": [1]}), json!({"const": 1.0}), true),
        (bytes, of_type("string"), false),
        (of_type("boolean"), of_type("integer"), false),
        (array("string"), array("number"), false),
        (record("a", "string"), record("a", "integer"), false),
        (record("a", "string"), record("b", "string"), false),
    ];
    for (given, takes, fits) in cases {
        let found =
            passing(&json!({"properties": {"it": given}}), json!("ref:a.it"), takes.clone());
        assert_eq!(found, if fits { &CLEAN[..] } else { &["type-mismatch"] }, "{given} to {takes}");
    }
}

#[test]
fn a_path_is_checked_as_far_as_the_schema_goes() {
    let pair = [of_type("string"), of_type("integer")];
    let gives = json!({"properties": {
        "tuple": {"type": "array", "prefixItems": pair, "items": false},
        "old_tuple": {"type": "array", "items": pair},
        "map": {"type": "object", "additionalProperties": of_type("integer")},
        "closed": {"type": "object", "properties": {"a": {}}, "additionalProperties": false},
        "object": of_type("object"),
        "array": of_type("array"),
    }});
    let cases: [(&str, &[&str]); 9] = [
        ("tuple[0]", &[]),
        ("tuple[1]", &["type-mismatch"]),
        ("tuple[2]", &["unknown-field"]),
        ("old_tuple[1]", &["type-mismatch"]),
        ("map.any", &["type-mismatch"]),
        ("closed.other", &["unknown-field"]),
        ("object.a.b[3]", &[]),
        ("array[0].a", &[]),
        ("array.a", &["unverified-output"]),
    ];
    for (path, expected) in cases {
        assert_eq!(
            passing(&gives, json!(format!("ref:a.{path}")), of_type("string")),
            expected,
            "{path}"
        );
    }
}
