//! `null` for an optional input, as strict tool calling writes it.

use planhost_plan::call::{bind, validate};
use planhost_plan::{Catalog, Value};
use serde_json::{Value as Json, json};

use crate::support::{CLEAN, codes_of, literal};

fn catalog() -> Catalog {
    let options = json!({"properties": {"size": {"type": "integer"}}, "additionalProperties": {"type": "integer"}});
    let properties = json!({
        "name": {"type": "string"},
        "mode": {"enum": ["a", "b"]},
        "note": {"type": ["string", "null"]},
        "options": options,
    });
    Catalog::from_tools(&[
        json!({"name": "tool", "inputSchema": {"properties": properties, "required": ["name"]}}),
    ])
}

fn plan(args: Json) -> Json {
    json!([{"action": "tool", "args": args}])
}

#[test]
fn a_literal_null_is_absent_only_where_the_input_is_optional_and_takes_none() {
    let args = json!({"name": "x", "mode": null, "note": null, "options": {"size": null, "b": 1}});
    let list = catalog().check(&plan(args)).unwrap();
    let args: Vec<_> =
        list.program().steps[0].args.iter().map(|it| (it.port, it.value.clone())).collect();
    assert_eq!(
        args,
        [(0, literal(json!("x"))), (2, literal(Json::Null)), (3, literal(json!({"b": 1})))]
    );

    let codes = |args| codes_of(catalog().check(&plan(args)));
    assert_eq!(codes(json!({"name": "x", "mode": {"$first": ["a", null]}})), CLEAN);
    assert_eq!(codes(json!({"name": null})), ["invalid-value"]);
    assert_eq!(codes(json!({"name": "x", "options": {"b": null}})), ["invalid-value"]);
}

#[test]
fn a_null_at_run_time_means_the_same_for_inputs_and_not_for_outputs() {
    let catalog = catalog();
    let ports = &catalog.get("tool").unwrap().def.inputs;
    let given = serde_json::from_value(json!({"name": "x", "mode": null, "note": null})).unwrap();
    assert_eq!(bind(ports, &given).unwrap(), [Some("x".into()), None, Some(Value::Null), None]);
    assert!(validate(ports, &mut vec![Some(Value::Null)], "input").is_err());
    assert!(validate(ports, &mut vec![Some("x".into()), Some(Value::Null)], "output").is_err());
}
