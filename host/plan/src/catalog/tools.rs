//! A catalog as tool definitions: MCP's, OpenAI's or Anthropic's.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value as Json, json};

use super::{Catalog, CatalogEntry};
use crate::flow::Touches;
use crate::schema::{ports, repair};
use crate::text::{Clipped, Quoted};
use crate::{ActionDef, Effect, Source, parse};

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
    #[serde(default, skip_serializing_if = "Touches::is_nothing")]
    touches: Touches,
}

pub(super) fn read(bytes: &[u8]) -> Result<Catalog, String> {
    let source = Source::from_bytes("catalog", bytes);
    if let Some(error) = source.decoding_error() {
        return Err(error);
    }
    match serde_json::from_str(source.text()) {
        Ok(document) => read_document(document),
        // A file that was edited by hand may take the same liberties as a plan.
        Err(error) => match &parse::values(&source)[..] {
            [only] => read_document(&to_raw_value(only).map_err(|error| error.to_string())?),
            _ => Err(format!("not JSON: {error}")),
        },
    }
}

/// Parses each tool on its own, so that a bad escape or number in one spoils no other.
fn read_document(document: &RawValue) -> Result<Catalog, String> {
    let listing = field(document, "result").unwrap_or(document);
    let places = [Some(listing), field(listing, "tools"), field(listing, "functions")];
    let Some(tools) = places.into_iter().flatten().find_map(parsed::<Vec<&RawValue>>) else {
        let message = field(document, "error").and_then(|error| field(error, "message"));
        return Err(match message.and_then(parsed::<String>) {
            Some(message) => {
                format!("it holds an error in place of tools: {}", Clipped(&message, 200))
            }
            None => "expected an array of tools, or an object with one under `tools`".into(),
        });
    };
    match collect(tools.iter().map(|tool| serde_json::from_str(tool.get()))) {
        (catalog, Some(fault)) if catalog.entries.is_empty() => Err(fault),
        (catalog, _) => Ok(catalog),
    }
}

fn parsed<'a, T: Deserialize<'a>>(json: &'a RawValue) -> Option<T> {
    serde_json::from_str(json.get()).ok()
}

fn field<'a>(object: &'a RawValue, key: &str) -> Option<&'a RawValue> {
    parsed::<BTreeMap<String, &RawValue>>(object)?.remove(key)
}

/// The tools that can be used, and the first fault among the others.
pub(super) fn collect(
    tools: impl Iterator<Item = serde_json::Result<Json>>,
) -> (Catalog, Option<String>) {
    let mut entries = IndexMap::<Arc<str>, CatalogEntry>::new();
    let mut faults = Vec::new();
    for (position, tool) in (1..).zip(tools) {
        match read_entry(position, tool) {
            Ok(entry) => {
                let first = entries.entry(Arc::clone(&entry.def.name)).or_insert(entry.clone());
                if first.def != entry.def {
                    let name = Quoted(&entry.def.name);
                    faults
                        .push(format!("tool {position} differs from an earlier one named {name}"));
                }
            }
            Err(fault) => faults.push(fault),
        }
    }
    let mut catalog: Catalog = entries.into_values().collect();
    catalog.warnings = faults.iter().map(|fault| format!("{fault}; it is left out")).collect();
    (catalog, faults.into_iter().next())
}

fn read_entry(position: usize, tool: serde_json::Result<Json>) -> Result<CatalogEntry, String> {
    let tool = tool.map_err(|error| format!("tool {position} cannot be read: {error}"))?;
    let tool = tool.get("function").filter(|function| function.is_object()).unwrap_or(&tool);
    let name = tool["name"].as_str().filter(|name| !name.is_empty());
    let name = name.ok_or_else(|| format!("tool {position} has no `name`"))?;
    read_tool(name, tool).map_err(|error| format!("tool {}: {error}", Quoted(name)))
}

fn read_tool(name: &str, tool: &Json) -> Result<CatalogEntry, String> {
    let mut def = ActionDef::new(name);
    def.description = tool["description"].as_str().unwrap_or_default().into();
    let (key, inputs) = schema_under(tool, &["inputSchema", "input_schema", "parameters"]);
    def.inputs = ports::tool_inputs(&inputs).map_err(|error| format!("`{key}`: {error}"))?;
    let (key, outputs) = schema_under(tool, &["outputSchema", "output_schema"]);
    (def.outputs, def.open_outputs) = match outputs["type"].as_str() {
        // A result that is no object has no named outputs to verify.
        Some(kind) if kind != "object" => (Vec::new(), true),
        _ => ports::tool_outputs(&outputs).map_err(|error| format!("`{key}`: {error}"))?,
    };
    let meta = match tool["_meta"].get(META) {
        Some(meta) => Meta::deserialize(meta)
            .map_err(|error| format!("`_meta`: {}", Clipped(&error.to_string(), 200)))?,
        None => from_hints(&tool["annotations"]),
    };
    (def.effect, def.annotations) = (meta.effect, meta.annotations);
    Ok(CatalogEntry {
        disabled: meta.disabled,
        missing_grants: meta.missing_grants,
        touches: meta.touches,
        ..CatalogEntry::new(def)
    })
}

/// The first of `keys` that is present, with its schema repaired. Without one, anything fits.
fn schema_under(tool: &Json, keys: &[&'static str]) -> (&'static str, Json) {
    let Some(key) = keys.iter().copied().find(|key| !tool[*key].is_null()) else {
        return (keys[0], json!({}));
    };
    let mut schema = tool[key].clone();
    repair::loosen(&mut schema);
    (key, schema)
}

fn from_hints(hints: &Json) -> Meta {
    let annotations = HINTS
        .iter()
        .filter_map(|(key, hint)| Some(((*key).into(), hints[hint].as_bool()?.to_string())));
    let effect = if hints["readOnlyHint"] == true { Effect::Read } else { Effect::Write };
    Meta {
        effect,
        annotations: annotations.collect(),
        disabled: false,
        missing_grants: Vec::new(),
        touches: Touches::default(),
    }
}

pub(super) fn write(catalog: &Catalog) -> Json {
    json!({"tools": catalog.entries().map(write_tool).collect::<Json>()})
}

fn write_tool(CatalogEntry { def, disabled, missing_grants, touches, .. }: &CatalogEntry) -> Json {
    let mut tool = json!({"name": def.name, "description": def.description});
    tool["inputSchema"] = ports::join(&def.inputs);
    if !(def.open_outputs && def.outputs.is_empty()) {
        tool["outputSchema"] = ports::join(&def.outputs);
        tool["outputSchema"]["additionalProperties"] = def.open_outputs.into();
    }
    tool["annotations"] = json!({"readOnlyHint": def.effect != Effect::Write});
    for (key, hint) in HINTS.into_iter().filter(|(key, _)| def.annotations.contains_key(*key)) {
        tool["annotations"][hint] = def.is_annotated(key).into();
    }
    let (annotations, missing_grants) = (def.annotations.clone(), missing_grants.clone());
    tool["_meta"] = json!({META: Meta { effect: def.effect, annotations, disabled: *disabled, missing_grants, touches: *touches }});
    tool
}
