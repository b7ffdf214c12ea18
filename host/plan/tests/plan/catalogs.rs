//! Tool catalogs in their several formats.

use planhost_plan::{ActionDef, Catalog, CatalogEntry, Effect};
use serde_json::{Value as Json, json};

use crate::support::{CATALOG, CLEAN, codes_of};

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
fn sloppy_schemas_are_still_of_use() {
    let schema = json!({"type": "dict", "properties": {
        "ratio": {"type": "float", "required": true, "nullable": true, "description": null},
        "mail": {"type": "string", "pattern": "^(?!\\.).+@.+$", "maxLength": 9},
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
        (r#"[{"name": "a"}, 5]"#, "tool 2 has no `name`"),
        (r#"[{"name": "a"}, {"name": "a", "description": "b"}]"#, "two different tools"),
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
