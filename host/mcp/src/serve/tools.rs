//! What the server tells a model of its tools, and of the actions.

use planhost::{Catalog, CatalogEntry, Effect, Port};
use rmcp::model::Tool;
use serde::Deserialize as _;
use serde_json::{Value as Json, json};

/// `run_plan`, `check_plan` and `list_actions`.
pub fn own() -> serde_json::Result<Vec<Tool>> {
    let mut tools: Json = serde_json::from_str(include_str!("tools.json"))?;
    tools[0]["description"] = include_str!("run_plan.md").trim_end().into();
    serde_json::from_value(tools)
}

/// Each action as a tool.
pub fn of_actions(catalog: &Catalog) -> serde_json::Result<Vec<Tool>> {
    let mut declared = catalog.to_json();
    let tools = declared["tools"].as_array_mut().into_iter().flatten();
    let named = tools.zip(catalog.tool_names()).map(|(tool, (name, CatalogEntry { def, .. }))| {
        (tool["name"], tool["title"]) = (name.into(), json!(def.name));
        let writes = def.effect == Effect::Write;
        let hint = |key: &str, otherwise: bool| {
            if def.annotations.contains_key(key) { def.is_annotated(key) } else { otherwise }
        };
        tool["annotations"] = json!({
            "readOnlyHint": !writes,
            "destructiveHint": hint("destructive", writes),
            "idempotentHint": hint("idempotent", !writes),
            "openWorldHint": def.effect != Effect::Pure,
        });
        Tool::deserialize(&*tool)
    });
    named.collect()
}

/// The result of `list_actions`: the enabled actions whose names start with `prefix`.
pub fn listing(catalog: &Catalog, prefix: &str) -> Result<Json, String> {
    let wanted = |entry: &&CatalogEntry| !entry.disabled && entry.def.name.starts_with(prefix);
    let actions: Vec<Json> = catalog.entries().filter(wanted).map(describe).collect();
    if actions.is_empty() {
        return Err(format!("no action's name starts with `{prefix}`; leave it out to see all"));
    }
    Ok(json!({"actions": actions}))
}

fn describe(CatalogEntry { def, missing_grants, .. }: &CatalogEntry) -> Json {
    let mut action = json!({
        "name": def.name,
        "description": def.description,
        "effect": def.effect,
        "inputs": Port::to_object_schema(&def.inputs),
        "outputs": Port::to_object_schema(&def.outputs),
    });
    if !missing_grants.is_empty() {
        action["missing_grants"] = json!(missing_grants);
    }
    action
}
