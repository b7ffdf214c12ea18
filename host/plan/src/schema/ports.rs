//! An action's inputs and outputs, and how they convert to and from one object schema.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};

use super::{Schema, SchemaError, keywords, vet, walk};
use crate::text::Quoted;

/// Each port gets its own copy of the definitions that it uses; this bounds the values in all copies.
const MAX_TOTAL_SIZE: usize = 1_000_000;

/// A named input or output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Port {
    /// The name that plans use.
    pub name: Arc<str>,
    /// What it is for; may be empty.
    pub description: String,
    /// The values that it takes or gives.
    pub schema: Schema,
    /// Whether it always has a value.
    pub required: bool,
}

impl Port {
    /// A required port without a description.
    pub fn new(name: impl Into<Arc<str>>, schema: Schema) -> Self {
        Self { name: name.into(), description: String::new(), schema, required: true }
    }

    /// One port for each property of an object schema, each with the `$defs` that it needs.
    pub fn from_object_schema(schema: &serde_json::Value) -> Result<Vec<Self>, SchemaError> {
        split(schema).map(|(ports, _)| ports)
    }

    /// The object schema that has `ports` as its properties.
    pub fn to_object_schema(ports: &[Self]) -> serde_json::Value {
        join(ports)
    }
}

/// The properties of an object schema, through any `$ref`, `allOf` and choice at its top.
#[derive(Default)]
struct Properties<'a> {
    /// Each name's schemas: several where the object is a choice.
    schemas: IndexMap<&'a str, Vec<&'a Json>>,
    required: Vec<&'a str>,
    is_listed: bool,
    allows_others: bool,
}

impl<'a> Properties<'a> {
    fn of(root: &'a Json) -> Result<Self, SchemaError> {
        vet::size(root)?;
        vet::references(root)?;
        let mut properties = Self::default();
        properties.gather(root, root, true);
        Ok(properties)
    }

    fn gather(&mut self, root: &'a Json, schema: &'a Json, always_applies: bool) {
        let Json::Object(schema) = schema else { return };
        let others = keywords::other_properties(schema);
        self.is_listed |= schema.contains_key("properties") || others == Some(&Json::Bool(false));
        self.allows_others |= others.is_some_and(|others| others != false);
        for (name, property) in keywords::properties(schema) {
            self.schemas.entry(name).or_default().push(property);
        }
        if always_applies {
            self.required.extend(keywords::required(schema));
        }
        for part in keywords::all_of(schema, root) {
            self.gather(root, part, always_applies);
        }
        for choice in keywords::choices(schema).flat_map(|(_, choices)| choices) {
            self.gather(root, choice, false);
        }
    }
}

/// The ports of an object schema, and whether it allows names that it does not list.
pub(crate) fn split(root: &Json) -> Result<(Vec<Port>, bool), SchemaError> {
    let kinds = root.as_object().and_then(super::Kinds::declared);
    if !kinds.is_some_and(|kinds| kinds.meets(super::Kinds::OBJECT)) && root != true {
        return Err(SchemaError("the schema does not describe an object".into()));
    }
    let mut properties = Properties::of(root)?;
    for name in &properties.required {
        properties.schemas.entry(name).or_default();
    }
    let required: HashSet<&str> = properties.required.iter().copied().collect();
    let mut total_size = 0;
    let ports = properties.schemas.iter().map(|(name, schemas)| {
        let mut schema = match schemas[..] {
            [] => json!({}),
            [only] => only.clone(),
            _ => json!({"anyOf": schemas}),
        };
        let description =
            schema.as_object_mut().and_then(|keywords| keywords.shift_remove("description"));
        let definitions = relocate(root, &mut schema, "");
        define(&mut schema, definitions);
        total_size += vet::size(&schema)?;
        if total_size > MAX_TOTAL_SIZE {
            return Err(SchemaError(
                "the properties are too large once each has its definitions".into(),
            ));
        }
        let schema = Schema::new(schema)
            .map_err(|error| SchemaError(format!("property {}: {error}", Quoted(name))))?;
        let description = description.as_ref().and_then(Json::as_str).unwrap_or_default().into();
        Ok(Port { name: (*name).into(), description, schema, required: required.contains(name) })
    });
    Ok((ports.collect::<Result<_, _>>()?, properties.allows_others || !properties.is_listed))
}

pub(crate) fn join(ports: &[Port]) -> Json {
    let (mut properties, mut shared) = (Map::new(), Map::new());
    for (index, port) in ports.iter().enumerate() {
        let relocated = |suffix: &str| {
            let mut schema = port.schema.json().clone();
            let definitions = relocate(port.schema.json(), &mut schema, suffix);
            (schema, definitions)
        };
        let (mut schema, mut definitions) = relocated("");
        if definitions.iter().any(|(name, own)| shared.get(name).is_some_and(|other| other != own))
        {
            (schema, definitions) = relocated(&format!(".{index}"));
        }
        shared.extend(definitions);
        // Some clients refuse a boolean where they expect a schema.
        if let Json::Bool(fits) = schema {
            schema = if fits { json!({}) } else { json!({"not": {}}) };
        }
        if let Some(keywords) = schema.as_object_mut().filter(|_| !port.description.is_empty()) {
            keywords.insert("description".into(), port.description.as_str().into());
        }
        properties.insert(port.name.to_string(), schema);
    }
    let required: Vec<&str> =
        ports.iter().filter(|port| port.required).map(|port| &*port.name).collect();
    let mut schema = json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
    define(&mut schema, shared);
    schema
}

fn define(schema: &mut Json, definitions: Map<String, Json>) {
    if let Some(keywords) = schema.as_object_mut().filter(|_| !definitions.is_empty()) {
        keywords.insert("$defs".into(), definitions.into());
    }
}

/// Points each `$ref` of `schema`, a copy of a part of `root`, into the `$defs` that it returns.
fn relocate(root: &Json, schema: &mut Json, suffix: &str) -> Map<String, Json> {
    let mut relocation = Relocation {
        root,
        suffix,
        names: HashMap::default(),
        definitions: Map::new(),
        pending: Vec::new(),
    };
    relocation.rewrite(schema);
    while let Some((name, mut definition)) = relocation.pending.pop() {
        relocation.rewrite(&mut definition);
        relocation.definitions.insert(name, definition);
    }
    relocation.definitions
}

struct Relocation<'a> {
    root: &'a Json,
    suffix: &'a str,
    names: HashMap<*const Json, String>,
    definitions: Map<String, Json>,
    pending: Vec<(String, Json)>,
}

impl Relocation<'_> {
    fn rewrite(&mut self, schema: &mut Json) {
        walk::edit_all(schema, &mut |keywords| {
            keywords.retain(|key, _| {
                !["$defs", "definitions", "$schema", "$id", "$anchor"].contains(&key.as_str())
            });
            if let Some(Json::String(reference)) = keywords.get_mut("$ref")
                && let Some(target) = walk::resolve(self.root, reference)
            {
                *reference = format!("#/$defs/{}", self.name(target, reference));
            }
        });
    }

    fn name(&mut self, target: &Json, reference: &str) -> String {
        if let Some(name) = self.names.get(&std::ptr::from_ref(target)) {
            return name.clone();
        }
        let last =
            reference.rsplit(['/', '#']).next().filter(|last| !last.is_empty()).unwrap_or("root");
        let mut name = last
            .replace(|it: char| !it.is_ascii_alphanumeric() && !"-.".contains(it), "_")
            + self.suffix;
        while self.definitions.contains_key(&name) {
            name = format!("{name}-{}", self.definitions.len());
        }
        self.names.insert(target, name.clone());
        self.definitions.insert(name.clone(), Json::Null);
        self.pending.push((name.clone(), target.clone()));
        name
    }
}
