//! What the server tells a model of its tools, and of the actions.

use planhost::{Catalog, CatalogEntry, Effect, Port};
use rmcp::model::Tool;
use serde::Deserialize as _;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use super::error::Refusal;

pub fn is_own(tool: &str, for_agent: bool) -> bool {
    matches!(tool, "run_plan" | "check_plan" | "list_actions")
        || (for_agent && matches!(tool, "get_run" | "resume_run" | "cancel_run"))
}

/// A tool's arguments.
pub fn read<T: DeserializeOwned>(arguments: Json) -> Result<T, Refusal> {
    T::deserialize(arguments)
        .map_err(|error| Refusal::Invalid(format!("invalid arguments: {error}")))
}

/// The server's own tools.
pub fn own(for_agent: bool) -> serde_json::Result<Vec<Tool>> {
    let text =
        if for_agent { include_str!("agent_tools.json") } else { include_str!("tools.json") };
    let mut tools: Json = serde_json::from_str(text)?;
    tools[0]["description"] = include_str!("run_plan.md").trim_end().into();
    serde_json::from_value(tools)
}

/// Each action as a tool. For an agent it answers with the short report, so it declares no outputs.
pub fn of_actions(catalog: &Catalog, for_agent: bool) -> serde_json::Result<Vec<Tool>> {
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
    let mut tools = named.collect::<serde_json::Result<Vec<_>>>()?;
    if for_agent {
        tools.retain(|tool| !is_own(&tool.name, true));
        for tool in &mut tools {
            tool.output_schema = None;
        }
    }
    Ok(tools)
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
