//! An output whose type the caller states in the input `schema`.

use std::sync::LazyLock;

use planhost_plan::call::hold_to_given_schema;
use planhost_plan::{Catalog, Value};
use serde_json::{Value as Json, json};

use crate::support::{CLEAN, codes_of};

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
    Catalog::from_tools(&[
        json!({
            "name": "load",
            "inputSchema": {"properties": {"schema": {"type": "object"}}},
            "outputSchema": {"properties": {"value": {}}, "required": ["value"]},
            "_meta": {"planhost": {"effect": "pure", "annotations": {"schema_for": "value"}}},
        }),
        json!({"name": "count", "inputSchema": {"properties": {"n": {"type": "integer"}}}}),
    ])
});

fn person() -> Json {
    json!({"type": "object", "required": ["name"], "properties": {
        "name": {"type": "string", "description": "Not ${a} or {{b}}."},
        "ages": {"type": "array", "items": {"$ref": "#/$defs/age"}},
    }, "$defs": {"age": {"type": "integer"}}})
}

fn codes(schema: Json, reference: &str) -> Vec<String> {
    codes_of(CATALOG.check(&json!({"inputs": {"shape": {"type": "object"}}, "steps": [
        {"id": "a", "action": "load", "args": {"schema": schema}},
        {"id": "b", "action": "load"},
        {"action": "count", "args": {"n": reference}},
    ]})))
}

#[test]
fn a_literal_schema_types_the_output_of_its_own_step() {
    assert_eq!(codes(person(), "ref:a.value.ages[0]"), CLEAN);
    assert_eq!(codes(person(), "ref:a.value.agse[0]"), ["unknown-field"]);
    assert_eq!(codes(person(), "ref:a.value.name"), ["type-mismatch"]);
    assert_eq!(codes(person(), "ref:b.value.name"), CLEAN);
    assert_eq!(codes(json!("ref:$inputs.shape"), "ref:a.value.name"), CLEAN);
    assert_eq!(codes(json!(null), "ref:a.value.name"), CLEAN);
}

#[test]
fn a_bad_schema_is_a_diagnostic() {
    for bad in [
        json!({"type": "str"}),
        json!({"name": "string"}),
        json!({"$ref": "other.json"}),
        json!({"type": "string", "pattern": "(?=a)"}),
        json!("object"),
    ] {
        assert_eq!(codes(bad.clone(), "ref:a.value"), ["invalid-value"], "{bad}");
    }
}

#[test]
fn a_task_passes_the_type_on() {
    let steps = json!([{"id": "a", "action": "load", "args": {"schema": person()}}]);
    for plan in [json!({"steps": steps, "outputs": {"who": "ref:a.value"}}), steps] {
        let list = CATALOG.check(&plan).unwrap();
        assert_eq!(list.program().output_ports[0].schema.json(), &person());
    }
}

#[test]
fn a_call_is_held_to_the_schema() {
    let def = &CATALOG.get("load").unwrap().def;
    let code = |schema: Option<Json>, value: Json| {
        let held = hold_to_given_schema(def, &[schema.map(Value::from)], &mut [Some(value.into())]);
        held.err().map(|failure| failure.code)
    };
    assert_eq!(code(None, json!(1)), None);
    assert_eq!(code(Some(person()), json!({"name": "Ada"})), None);
    assert_eq!(code(Some(person()), json!({"name": 1})).unwrap(), "invalid-output");
    assert_eq!(code(Some(json!({"type": 1})), json!(1)).unwrap(), "invalid-input");
}
