//! A catalog as tool definitions: MCP's, OpenAI's or Anthropic's.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::{Catalog, CatalogEntry};
use crate::schema::{ports, repair};
use crate::text::{Clipped, Quoted};
use crate::{ActionDef, Effect, Port, Source};

/// The key under a tool's `_meta` for what MCP has no field for.
const META: &str = "planhost";
/// Annotations, and MCP's hints that mean the same.
const HINTS: [(&str, &str); 2] =
    [("destructive", "destructiveHint"), ("idempotent", "idempotentHint")];

#[derive(Serialize, Deserialize)]
struct Meta {
    effect: Effect,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    annotations: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    disabled: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    missing_grants: Vec<String>,
}

pub(super) fn read(bytes: &[u8]) -> Result<Catalog, String> {
    let source = Source::from_bytes("catalog", bytes);
    if let Some(error) = source.decoding_error() {
        return Err(error);
    }
    let document: Json =
        serde_json::from_str(source.text()).map_err(|error| format!("not JSON: {error}"))?;
    let listing = document.get("result").unwrap_or(&document);
    let Some(tools) =
        [listing, &listing["tools"], &listing["functions"]].into_iter().find_map(Json::as_array)
    else {
        return Err(match document["error"]["message"].as_str() {
            Some(message) => {
                format!("it holds an error in place of tools: {}", Clipped(message, 200))
            }
            None => "expected an array of tools, or an object with one under `tools`".into(),
        });
    };
    let mut entries = IndexMap::<&str, CatalogEntry>::new();
    for (index, tool) in tools.iter().enumerate() {
        let tool = tool.get("function").filter(|function| function.is_object()).unwrap_or(tool);
        let name = tool["name"].as_str().filter(|name| !name.is_empty());
        let name = name.ok_or_else(|| format!("tool {} has no `name`", index + 1))?;
        let entry =
            read_tool(name, tool).map_err(|error| format!("tool {}: {error}", Quoted(name)))?;
        if entries.get(name).is_some_and(|earlier| earlier.def != entry.def) {
            return Err(format!("two different tools are named {}", Quoted(name)));
        }
        entries.insert(name, entry);
    }
    Ok(entries.into_values().collect())
}

fn read_tool(name: &str, tool: &Json) -> Result<CatalogEntry, String> {
    let mut def = ActionDef::new(name);
    def.description = tool["description"].as_str().unwrap_or_default().into();
    (def.inputs, def.open_inputs) =
        read_ports(tool, &["inputSchema", "input_schema", "parameters"])?.unwrap_or_default();
    (def.outputs, def.open_outputs) =
        read_ports(tool, &["outputSchema", "output_schema"])?.unwrap_or((Vec::new(), true));
    let meta = match tool["_meta"].get(META) {
        Some(meta) => Meta::deserialize(meta)
            .map_err(|error| format!("`_meta`: {}", Clipped(&error.to_string(), 200)))?,
        None => from_hints(&tool["annotations"]),
    };
    (def.effect, def.annotations) = (meta.effect, meta.annotations);
    Ok(CatalogEntry {
        def: def.into(),
        disabled: meta.disabled,
        missing_grants: meta.missing_grants,
    })
}

fn read_ports(tool: &Json, keys: &[&str]) -> Result<Option<(Vec<Port>, bool)>, String> {
    let Some(key) = keys.iter().find(|key| !tool[**key].is_null()) else { return Ok(None) };
    let mut schema = tool[*key].clone();
    repair::loosen(&mut schema);
    // A result that is no object has no named outputs to verify.
    if key.starts_with("output") && schema["type"].as_str().is_some_and(|kind| kind != "object") {
        return Ok(None);
    }
    ports::split(&schema).map(Some).map_err(|error| format!("`{key}`: {error}"))
}

fn from_hints(hints: &Json) -> Meta {
    let annotations = HINTS
        .iter()
        .filter_map(|(key, hint)| Some(((*key).into(), hints[hint].as_bool()?.to_string())));
    let effect = if hints["readOnlyHint"] == true { Effect::Read } else { Effect::Write };
    Meta { effect, annotations: annotations.collect(), disabled: false, missing_grants: Vec::new() }
}

pub(super) fn write(catalog: &Catalog) -> Json {
    json!({"tools": catalog.entries().map(write_tool).collect::<Json>()})
}

fn write_tool(CatalogEntry { def, disabled, missing_grants }: &CatalogEntry) -> Json {
    let schema = |ports: &[Port], open: bool| {
        let mut schema = ports::join(ports);
        schema["additionalProperties"] = open.into();
        schema
    };
    let mut tool = json!({"name": def.name, "description": def.description});
    tool["inputSchema"] = schema(&def.inputs, def.open_inputs);
    if !(def.open_outputs && def.outputs.is_empty()) {
        tool["outputSchema"] = schema(&def.outputs, def.open_outputs);
    }
    tool["annotations"] = json!({"readOnlyHint": def.effect != Effect::Write});
    for (key, hint) in HINTS.into_iter().filter(|(key, _)| def.annotations.contains_key(*key)) {
        tool["annotations"][hint] = def.is_annotated(key).into();
    }
    let (annotations, missing_grants) = (def.annotations.clone(), missing_grants.clone());
    tool["_meta"] = json!({META: Meta { effect: def.effect, annotations, disabled: *disabled, missing_grants }});
    tool
}
