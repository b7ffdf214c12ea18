//! What a component says about itself, and the checks on it.

use std::collections::HashSet;
use std::path::Path;

use planhost_plan::text::shorten;
use planhost_plan::{ActionDef, Port, Schema};
use serde::{Deserialize, Serialize};

use super::wit;
use crate::grants::Capability;

const MAX_NAME: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Manifest {
    /// `None` for a plain component.
    pub name: Option<String>,
    pub version: String,
    pub description: String,
    /// Without the plugin's name in front.
    pub actions: Vec<ActionDef>,
    pub capabilities: Vec<Capability>,
    pub notes: Vec<String>,
}

impl TryFrom<wit::Manifest> for Manifest {
    type Error = String;

    fn try_from(manifest: wit::Manifest) -> Result<Self, String> {
        check_name("plugin", &manifest.name)?;
        check_unique("action", manifest.actions.iter().map(|action| &action.name))?;
        Ok(Self {
            name: Some(manifest.name),
            version: manifest.version,
            description: manifest.description,
            actions: manifest.actions.into_iter().map(action).collect::<Result<_, _>>()?,
            capabilities: manifest
                .capabilities
                .into_iter()
                .map(|it| Capability { kind: it.kind, target: it.target })
                .collect(),
            notes: Vec::new(),
        })
    }
}

fn action(action: wit::Action) -> Result<ActionDef, String> {
    check_name("action", &action.name)?;
    let in_action = |fault| format!("action `{}`: {fault}", action.name);
    let mut def = ActionDef::new(action.name.as_str());
    def.description = action.description;
    def.inputs = ports("input", action.inputs).map_err(in_action)?;
    def.outputs = ports("output", action.outputs).map_err(in_action)?;
    def.effect = action.effect.into();
    def.annotations = action.annotations.into_iter().collect();
    Ok(def)
}

fn ports(what: &str, ports: Vec<wit::Port>) -> Result<Vec<Port>, String> {
    check_unique(what, ports.iter().map(|port| &port.name))?;
    let validate = |wit::Port { name, description, schema, required }| {
        // References keep `$` for the host's own names, such as `$error`.
        if name.is_empty()
            || name.len() > 2 * MAX_NAME
            || name.starts_with('$')
            || name.contains(char::is_control)
        {
            return Err(format!("{:?} cannot be the name of an {what}", shorten(&name, MAX_NAME)));
        }
        let unsound = |fault| format!("the schema of {what} `{name}`: {fault}");
        let json = serde_json::from_str(&schema)
            .map_err(|error| unsound(format!("it is not JSON: {error}")))?;
        let mut port = Port::new(
            name.as_str(),
            Schema::new(json).map_err(|error| unsound(error.to_string()))?,
        );
        port.description = description;
        port.required = required;
        Ok(port)
    };
    ports.into_iter().map(validate).collect()
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// ASCII only, so that no name can pass for another.
pub(crate) fn check_name(what: &str, name: &str) -> Result<(), String> {
    if name.is_empty() || name.len() > MAX_NAME || !name.chars().all(is_name_char) {
        let name = shorten(name, MAX_NAME);
        return Err(format!(
            "the {what} name {name:?} must be 1 to {MAX_NAME} ASCII letters, digits, `_` or `-`"
        ));
    }
    if (what, name) == ("plugin", "planhost") {
        return Err("the plugin name `planhost` is the host's own".into());
    }
    Ok(())
}

/// The name of a plain component that is in this file.
pub(crate) fn name_after(file: &str) -> String {
    let stem = Path::new(file).file_stem().unwrap_or_default().to_string_lossy();
    stem.chars().map(|c| if is_name_char(c) { c } else { '_' }).take(MAX_NAME).collect()
}

fn check_unique<'a>(what: &str, mut names: impl Iterator<Item = &'a String>) -> Result<(), String> {
    let mut seen = HashSet::new();
    match names.find(|name| !seen.insert(*name)) {
        Some(name) => Err(format!("the {what} {:?} is declared twice", shorten(name, MAX_NAME))),
        None => Ok(()),
    }
}
