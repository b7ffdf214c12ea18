//! Tool catalogs in their several formats.

use planhost_plan::call::{bind, by_name};
use planhost_plan::{ActionDef, Catalog, CatalogEntry, Effect, Object, Port};
use serde_json::{Value as Json, json};

use crate::support::{CATALOG, CLEAN, codes_of, literal};

fn read(tools: Json) -> Catalog {
    Catalog::from_json(tools.to_string()).unwrap()
}

fn calling(schema: Json, args: Json) -> Vec<String> {
    codes_of(
        read(json!([{"name": "tool", "inputSchema": schema}]))
            .check(&json!([{"action": "tool", "args": args}])),
    )
}

#[test]
fn every_format_gives_the_same_action() {
    let schema =
        json!({"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]});
    let tool =
        |key: &str| json!({"name": "Weather.com now", "description": "Looks outside", key: schema});
    let expected = read(json!([tool("inputSchema")]));
    let formats = [
        json!({"tools": [tool("inputSchema")], "nextCursor": null}),
        json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": [tool("inputSchema")]}}),
        json!([{"type": "function", "function": tool("parameters")}]),
        json!({"functions": [tool("parameters")]}),
        json!([tool("input_schema"), tool("input_schema")]),
    ];
    let plan = json!([
        {"action": "Weather.com now", "args": {"city": "Oslo"}},
        {"action": "Weather_com_now", "args": {"city": "ref:1.nearest.name"}},
    ]);
    for catalog in formats.map(read) {
        assert_eq!(catalog.to_json(), expected.to_json());
        assert_eq!(codes_of(catalog.check(&plan)), ["unverified-output"]);
    }
}

#[test]
fn a_catalog_reads_back_what_it_writes() {
    let hinted = read(
        json!([{"name": "get", "annotations": {"readOnlyHint": true, "idempotentHint": true}}]),
    );
    let def = &hinted.get("get").unwrap().def;
    assert!(def.effect == Effect::Read && def.is_annotated("idempotent"));
    for catalog in [&*CATALOG, &hinted] {
        let whole = |catalog: &Catalog| -> Vec<_> {
            catalog
                .entries()
                .map(|entry| (entry.def.clone(), entry.disabled, entry.missing_grants.clone()))
                .collect()
        };
        assert_eq!(whole(&read(catalog.to_json())), whole(catalog));
    }
}

#[test]
fn unlisted_inputs_need_an_invitation() {
    let args = || json!({"other": 1});
    assert_eq!(calling(json!({"properties": {"a": {}}}), args()), ["unknown-input"]);
    assert_eq!(
        calling(json!({"properties": {"a": {}}, "additionalProperties": true}), args()),
        CLEAN
    );
    assert_eq!(calling(json!({"type": "object"}), args()), CLEAN);
    assert_eq!(
        calling(
            json!({"$ref": "#/$defs/In", "$defs": {"In": {"properties": {"other": {}}}}}),
            args()
        ),
        CLEAN
    );
    assert_eq!(
        calling(json!({"anyOf": [{"required": ["a"]}, {"properties": {"other": {}}}]}), args()),
        CLEAN
    );
}

#[test]
fn a_tool_that_lists_no_inputs_takes_any_unless_it_forbids_them() {
    for schema in [Json::Null, json!({}), json!({"type": "object", "properties": {}})] {
        assert_eq!(calling(schema, json!({"a": 1})), CLEAN);
    }
    assert_eq!(calling(json!({"additionalProperties": false}), json!({"a": 1})), ["unknown-input"]);
}

#[test]
fn unlisted_inputs_are_checked_and_reach_the_tool() {
    let schema = json!({"properties": {"limit": {}}, "additionalProperties": {"type": "integer"}});
    assert_eq!(calling(schema.clone(), json!({"a": "x"})), ["invalid-value"]);
    assert_eq!(calling(schema.clone(), json!({"limt": 1})), ["unknown-input"]);
    let by_pattern = json!({"patternProperties": {"^x": {}}, "additionalProperties": false});
    assert_eq!(calling(by_pattern.clone(), json!({"x1": 1})), CLEAN);
    assert_eq!(calling(by_pattern, json!({"y": 1})), ["invalid-value"]);

    let catalog = read(json!([{"name": "tool", "inputSchema": schema}]));
    let (def, args) = (&catalog.get("tool").unwrap().def, json!({"limit": 1, "a": 2, "...": 3}));
    let list = catalog.check(&json!([{"action": "tool", "args": args}])).unwrap();
    assert_eq!(list.program().steps[0].args[1].value, literal(json!({"a": 2, "...": 3})));

    let given: Object = serde_json::from_value(args).unwrap();
    let inputs = by_name(&def.inputs, &bind(&def.inputs, &given).unwrap());
    assert_eq!(def.flatten_inputs(&inputs), given);
    assert_eq!(Port::from_object_schema(&Port::to_object_schema(&def.inputs)).unwrap(), def.inputs);
}

#[test]
fn dropping_an_unusable_rule_refuses_no_valid_value() {
    let ahead = json!({"pattern": "^(?=a)"});
    for (schema, valid) in [
        (json!({"not": ahead}), json!("b")),
        (json!({"not": {"type": "Date"}}), json!("b")),
        (json!({"not": {"$ref": "#/$defs/ahead"}}), json!("b")),
        (json!({"oneOf": [ahead, {"pattern": "^b"}]}), json!("b")),
        (json!({"if": ahead, "then": {"minLength": 2}}), json!("b")),
        (json!({"contains": ahead, "maxContains": 1}), json!(["a", "b"])),
        (
            json!({"patternProperties": {"^(?=a)": {}}, "additionalProperties": false}),
            json!({"a": 1}),
        ),
    ] {
        let tool = json!({"properties": {"it": schema}, "$defs": {"ahead": ahead}});
        assert_eq!(calling(tool, json!({"it": valid})), CLEAN, "{schema}");
    }
    let others = json!({"properties": {"a": ahead, "b": {"not": {"const": 1}}}});
    assert_eq!(calling(others, json!({"b": 1})), ["invalid-value"]);
}

#[test]
fn a_catalog_may_have_comments_and_trailing_commas() {
    let catalog = Catalog::from_json("// Ours.\n[{\"name\": \"a\"},]").unwrap();
    assert_eq!(catalog.to_json(), read(json!([{"name": "a"}])).to_json());
}

#[test]
fn a_bad_tool_is_left_out_with_a_warning() {
    let text = r#"[5, {"name": "a"}, {"name": "a", "description": "again"},
        {"name": "b", "inputSchema": "none"}, {"name": "c", "description": "\ud83e"}, {"name": "d"}]"#;
    let catalog = Catalog::from_json(text).unwrap();
    let kept: Vec<_> = catalog.entries().map(|it| (&*it.def.name, &*it.def.description)).collect();
    assert_eq!(kept, [("a", ""), ("d", "")]);
    let causes =
        ["tool 1 has no `name`", "tool 3 differs", "tool `b`: `inputSchema`", "tool 5 cannot"];
    assert_eq!(catalog.warnings().len(), causes.len());
    for (warning, cause) in catalog.warnings().iter().zip(causes) {
        assert!(warning.starts_with(cause), "{warning}");
    }
}

#[test]
fn sloppy_schemas_are_still_of_use() {
    let schema = json!({"type": "dict", "properties": {
        "ratio": {"type": "float", "required": true, "nullable": true, "description": null},
        "mail": {"type": "string", "pattern": "^(?!\\.).+@.+$", "maxLength": "9"},
        "day": {"type": "Date (yyyy-mm-dd)"},
    }});
    assert_eq!(calling(schema.clone(), json!({"ratio": null, "mail": "a@b.c", "day": 1})), CLEAN);
    assert_eq!(
        calling(schema, json!({"ratio": "high", "mail": "ada@example.com"})),
        ["invalid-value"; 2]
    );
}

#[test]
fn a_bad_catalog_names_its_fault() {
    let cases = [
        ("[{", "not JSON"),
        ("{}", "expected an array of tools"),
        (r#"{"error": {"message": "no such method"}}"#, "no such method"),
        ("[5]", "tool 1 has no `name`"),
        (
            r#"[{"name": "a", "inputSchema": {"$ref": "other.json"}}]"#,
            "tool `a`: `inputSchema`: the `$ref` `other.json` is remote",
        ),
        (r#"[{"name": "a", "inputSchema": "none"}]"#, "does not describe an object"),
    ];
    for (text, cause) in cases {
        let error = Catalog::from_json(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn tool_names_are_safe_unique_and_callable() {
    let long = "x".repeat(70);
    let names = ["a.b", "a_b", "a b", "run.plan", "list_actions", "é", &long, &format!("{long}y")];
    let catalog: Catalog =
        names.iter().map(|name| CatalogEntry::new(ActionDef::new(*name))).collect();
    let tool_names: Vec<&str> = catalog.tool_names().map(|(name, _)| name).collect();
    let shortened = format!("{}_2", &long[..62]);
    assert_eq!(
        tool_names,
        ["a_b_2", "a_b", "a_b_3", "run_plan_2", "list_actions_2", "_", &long[..64], &shortened]
    );
    for (name, entry) in catalog.tool_names() {
        let list = catalog.check(&json!([{"action": name}])).unwrap();
        assert_eq!((list.actions().next(), list.warnings()), (Some(&*entry.def), &[][..]));
    }
}
