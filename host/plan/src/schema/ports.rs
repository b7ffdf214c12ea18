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
/// The name of the port that collects other inputs.
const OTHERS: &str = "...";
/// Marks an object schema that was made from such a port, so that it converts back.
const COLLECTS_OTHERS: &str = "x-planhost-others";
/// The keywords that describe unlisted properties.
const OTHERS_KEYWORDS: [&str; 2] = ["additionalProperties", "patternProperties"];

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
    /// Whether this input stands for all that the action allows without listing them. Its value is
    /// an object of those, by name.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub collects_others: bool,
}

impl Port {
    /// A required port without a description.
    pub fn new(name: impl Into<Arc<str>>, schema: Schema) -> Self {
        Self {
            name: name.into(),
            description: String::new(),
            schema,
            required: true,
            collects_others: false,
        }
    }

    /// One port for each property of an object schema, each with the `$defs` that it needs.
    pub fn from_object_schema(schema: &serde_json::Value) -> Result<Vec<Self>, SchemaError> {
        let properties = Properties::of(schema)?;
        properties.ports(schema, schema[COLLECTS_OTHERS] == true)
    }

    /// The object schema that has `ports` as its properties.
    pub fn to_object_schema(ports: &[Self]) -> serde_json::Value {
        join(ports)
    }

    /// Whether `null` for this input means that it is left out, as strict tool calling writes it.
    pub(crate) fn reads_null_as_absent(&self) -> bool {
        !self.required && !self.schema.allows_null()
    }
}

/// The properties of an object schema, through any `$ref`, `allOf` and choice at its top.
#[derive(Default)]
struct Properties<'a> {
    /// Each name's schemas: several where the object is a choice.
    schemas: IndexMap<&'a str, Vec<&'a Json>>,
    required: Vec<&'a str>,
    /// Whether `properties` is present, even if empty.
    has_properties: bool,
    forbids_others: bool,
    allows_others: bool,
}

impl<'a> Properties<'a> {
    fn of(root: &'a Json) -> Result<Self, SchemaError> {
        let kinds = root.as_object().and_then(super::Kinds::declared);
        if !kinds.is_some_and(|kinds| kinds.meets(super::Kinds::OBJECT)) && root != true {
            return Err(SchemaError("the schema does not describe an object".into()));
        }
        vet::size(root)?;
        vet::references(root)?;
        let mut properties = Self::default();
        properties.gather(root, root, true);
        Ok(properties)
    }

    fn gather(&mut self, root: &'a Json, schema: &'a Json, always_applies: bool) {
        let Json::Object(schema) = schema else { return };
        let others = keywords::other_properties(schema);
        self.has_properties |= schema.contains_key("properties");
        self.forbids_others |= others == Some(&Json::Bool(false));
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

    /// One port for each property and, `with_others`, a last one that collects other names.
    fn ports(mut self, root: &Json, with_others: bool) -> Result<Vec<Port>, SchemaError> {
        for name in &self.required {
            self.schemas.entry(name).or_default();
        }
        let required: HashSet<&str> = self.required.iter().copied().collect();
        let mut total_size = 0;
        let mut ports = Vec::with_capacity(self.schemas.len());
        for (name, schemas) in &self.schemas {
            let schema = match schemas[..] {
                [] => json!({}),
                [only] => only.clone(),
                _ => json!({"anyOf": schemas}),
            };
            let port = self_contained(name, schema, root, &mut total_size)?;
            ports.push(Port { required: required.contains(name), ..port });
        }
        if with_others {
            let mut name = OTHERS.to_owned();
            while self.schemas.contains_key(&*name) {
                name.push('.');
            }
            let mut schema =
                json!({"type": "object", "description": "Any other inputs, by their own names."});
            for keyword in OTHERS_KEYWORDS {
                if let Some(rule) = root.get(keyword).filter(|rule| **rule != true) {
                    schema[keyword] = rule.clone();
                }
            }
            let port = self_contained(&name, schema, root, &mut total_size)?;
            ports.push(Port { required: false, collects_others: true, ..port });
        }
        Ok(ports)
    }
}

/// A port for a part of `root`, with its own copy of the definitions that it uses.
fn self_contained(
    name: &str,
    mut schema: Json,
    root: &Json,
    total_size: &mut usize,
) -> Result<Port, SchemaError> {
    let description = schema.as_object_mut().and_then(|it| it.shift_remove("description"));
    let definitions = relocate(root, &mut schema, "");
    define(&mut schema, definitions);
    *total_size += vet::size(&schema)?;
    if *total_size > MAX_TOTAL_SIZE {
        return Err(SchemaError(
            "the properties are too large once each has its definitions".into(),
        ));
    }
    let schema = Schema::new(schema)
        .map_err(|error| SchemaError(format!("property {}: {error}", Quoted(name))))?;
    let description = description.as_ref().and_then(Json::as_str).unwrap_or_default().into();
    Ok(Port { description, ..Port::new(name, schema) })
}

/// The inputs of a tool. It takes others too if it says so, or if it lists none and forbids none.
pub(crate) fn tool_inputs(root: &Json) -> Result<Vec<Port>, SchemaError> {
    let properties = Properties::of(root)?;
    let is_open =
        properties.allows_others || properties.schemas.is_empty() && !properties.forbids_others;
    properties.ports(root, is_open)
}

/// The outputs of a tool, and whether it may give others too.
pub(crate) fn tool_outputs(root: &Json) -> Result<(Vec<Port>, bool), SchemaError> {
    let properties = Properties::of(root)?;
    let is_open =
        properties.allows_others || !properties.has_properties && !properties.forbids_others;
    Ok((properties.ports(root, false)?, is_open))
}

pub(crate) fn join(ports: &[Port]) -> Json {
    let (mut properties, mut shared) = (Map::new(), Map::new());
    let mut others = None;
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
        if port.collects_others {
            others = Some(schema);
            continue;
        }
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
    if let Some(others) = others {
        schema["additionalProperties"] = true.into();
        schema[COLLECTS_OTHERS] = true.into();
        for keyword in OTHERS_KEYWORDS {
            if let Some(rule) = others.get(keyword) {
                schema[keyword] = rule.clone();
            }
        }
    }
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
