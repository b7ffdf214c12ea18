//! A plugin that the model found missing.

use std::collections::BTreeSet;
use std::fmt::Display;

use planhost_plan::text::one_line;
use planhost_plan::{Port, Schema, SchemaError};
use serde::Serialize;
use serde_json::{Value, json};

use crate::words::words;

/// The JSON types, and `bytes`.
pub(crate) const PORT_TYPES: [&str; 7] =
    ["string", "number", "integer", "boolean", "array", "object", "bytes"];

/// A plugin with one action, yet to be written. Its name and its ports' match `[a-z][a-z0-9_]*`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PluginSpec {
    /// The plugin's name.
    pub name: String,
    /// What it does.
    pub description: String,
    /// What it takes.
    pub inputs: Vec<Port>,
    /// What it gives.
    pub outputs: Vec<Port>,
}

/// Why some JSON is not a [`PluginSpec`].
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct SpecError(String);

impl PluginSpec {
    /// Reads a spec, bare or inside its `new_plugin_required` answer, and turns its names to snake case.
    ///
    /// Ports are an array of names or of `{name, type or schema, description, required}`, a map of name
    /// to type, description or schema, or one object schema.
    pub fn from_json(json: &Value) -> Result<Self, SpecError> {
        let spec = json.get("spec").unwrap_or(json);
        let description =
            spec["description"].as_str().ok_or(SpecError("the spec needs a `description`".into()));
        Ok(Self {
            name: identifier(spec["name"].as_str(), "the spec")?,
            description: description?.into(),
            inputs: ports(spec, "inputs")?,
            outputs: ports(spec, "outputs")?,
        })
    }
}

fn ports(spec: &Value, key: &str) -> Result<Vec<Port>, SpecError> {
    let invalid = |why: &dyn Display| SpecError(format!("the spec's `{key}`: {why}"));
    let mut ports = match &spec[key] {
        Value::Array(items) => {
            let read = |item: &Value| match item {
                Value::String(name) => port(name, &Value::Null),
                _ => port(item["name"].as_str().unwrap_or_default(), item),
            };
            items.iter().map(read).collect()
        }
        schema if schema["type"] == "object" && schema["properties"].is_object() => {
            Port::from_object_schema(schema)
        }
        Value::Object(fields) => fields.iter().map(|(name, details)| port(name, details)).collect(),
        _ => return Err(invalid(&"expected an array of ports")),
    }
    .map_err(|error| invalid(&error))?;

    let mut names = BTreeSet::new();
    for port in &mut ports {
        port.name = identifier(Some(&port.name), &format!("each of the spec's `{key}`"))?.into();
        if !names.insert(port.name.clone()) {
            return Err(invalid(&format_args!("`{}` is listed twice", port.name)));
        }
    }
    Ok(ports)
}

fn port(name: &str, details: &Value) -> Result<Port, SchemaError> {
    let named_type = details.as_str().or(details["type"].as_str()).and_then(schema_of_type);
    let description =
        details.as_str().filter(|_| named_type.is_none()).or(details["description"].as_str());
    let mut schema = named_type.unwrap_or_else(|| json!({}));
    for keyword in ["items", "properties", "enum", "contentEncoding"] {
        if let Some(value) = details.get(keyword) {
            schema[keyword] = value.clone();
        }
    }
    let mut port = Port::new(name, Schema::new(details.get("schema").cloned().unwrap_or(schema))?);
    port.description = description.unwrap_or_default().into();
    port.required = details["required"] != false;
    Ok(port)
}

fn schema_of_type(name: &str) -> Option<Value> {
    match PORT_TYPES.into_iter().find(|known| known.eq_ignore_ascii_case(name))? {
        "bytes" => Some(json!({"type": "string", "contentEncoding": "base64"})),
        json_type => Some(json!({"type": json_type})),
    }
}

/// `name` in snake case. It becomes a folder and a function, so nothing else may remain of it.
fn identifier(name: Option<&str>, owner: &str) -> Result<String, SpecError> {
    let snake = words(name.unwrap_or_default()).join("_");
    if snake.starts_with(|c: char| c.is_ascii_lowercase()) && snake.is_ascii() && snake.len() <= 64
    {
        return Ok(snake);
    }
    let found =
        name.filter(|name| !name.is_empty()).map(|name| format!(", not `{}`", one_line(name, 80)));
    Err(SpecError(format!(
        "{owner} needs a `name` such as `pdf_text`{}",
        found.unwrap_or_default()
    )))
}
