//! A `[plugins.NAME]` table.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use planhost::{Limits, Plugin};
use serde::Deserialize;

use super::grants::GrantLists;
use super::origin::Origin;
use super::paths::resolve;

/// Where a plugin comes from, and what it alone is granted.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as [plugins.NAME]")]
pub struct PluginTable {
    path: Option<PathBuf>,
    sha256: Option<String>,
    read: Vec<PathBuf>,
    write: Vec<PathBuf>,
    env: Vec<String>,
    http: Vec<Origin>,
    settings: BTreeMap<String, Setting>,
    limits: Limits,
}

/// Plugins get their settings as text, but people write numbers and booleans bare.
#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "a setting is text, a number or a boolean")]
enum Setting {
    Text(String),
    Number(serde_json::Number),
    Flag(bool),
}

impl PluginTable {
    /// The plugin `name` with this table's pin, grants, settings and limits. Relative paths start at `dir`.
    pub fn plugin(&self, name: &str, dir: &Path) -> Result<Plugin, String> {
        let mut plugin = match &self.path {
            Some(path) => Plugin::file(resolve(dir, path)?).named(name),
            None => standard_plugin(name)?,
        };
        if let Some(digest) = &self.sha256 {
            plugin = plugin.sha256(digest);
        }
        for (key, setting) in &self.settings {
            plugin = plugin.setting(key, setting.text());
        }
        let Self { read, write, env, http, .. } = self;
        Ok(plugin.grants(GrantLists { read, write, env, http }.grants(dir)?).limits(self.limits))
    }
}

fn standard_plugin(name: &str) -> Result<Plugin, String> {
    if let Some((_, plugin)) = Plugin::standard().find(|(standard, _)| *standard == name) {
        return Ok(plugin);
    }
    let names: Vec<&str> = Plugin::standard().map(|(name, _)| name).collect();
    Err(format!("it needs a `path`, as `{name}` is not a standard plugin ({})", names.join(", ")))
}

impl Setting {
    fn text(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Number(number) => number.to_string(),
            Self::Flag(flag) => flag.to_string(),
        }
    }
}
