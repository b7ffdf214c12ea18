//! A `[plugins.NAME]` table.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use planhost::{HostBuilder, Limits, Plugin};
use planhost_sources::{Digest, Source};
use serde::Deserialize;

use super::grants::GrantLists;
use super::origin::Origin;
use super::paths::resolve;
use super::sourced::SourcedPlugin;

/// Where a plugin comes from, and what it alone is granted.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as [plugins.NAME]")]
pub struct PluginTable {
    path: Option<PathBuf>,
    source: Option<String>,
    sha256: Option<String>,
    key: Option<PathBuf>,
    signed_manifest: Option<String>,
    plugin: Option<String>,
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
    /// Adds the plugin `name` with this table's pin, grants, settings and limits. Relative paths start at `dir`.
    pub fn add_to(
        &self,
        mut builder: HostBuilder,
        name: &str,
        dir: &Path,
    ) -> Result<HostBuilder, String> {
        let own_name = self.own_name(name);
        let mut plugin = match (self.sourced(name, dir)?, &self.path) {
            (Some(sourced), _) => {
                builder = sourced.local_files().fold(builder, HostBuilder::read_only);
                sourced.pinned(name)?.named(own_name)
            }
            (None, Some(path)) => Plugin::file(resolve(dir, path)?).named(own_name),
            (None, None) => standard_plugin(own_name)?,
        };
        if own_name != name {
            plugin = plugin.alias(name);
        }
        if let Some(digest) = &self.sha256 {
            plugin = plugin.sha256(digest);
        }
        for (key, setting) in &self.settings {
            plugin = plugin.setting(key, setting.text());
        }
        let Self { read, write, env, http, .. } = self;
        let grants = GrantLists { read, write, env, http }.grants(dir)?;
        Ok(builder.plugin(plugin.grants(grants).limits(self.limits)))
    }

    /// What the table says of its `source`, if it has one.
    pub fn sourced(&self, name: &str, dir: &Path) -> Result<Option<SourcedPlugin>, String> {
        let Some(source) = &self.source else {
            if self.key.is_some() || self.signed_manifest.is_some() {
                return Err("a signature is checked only for a plugin with a `source`, \
                            which may be a path too"
                    .into());
            }
            return Ok(None);
        };
        if self.path.is_some() {
            return Err("it has both `path` and `source`; keep one".into());
        }
        let source = match source.parse::<Source>().map_err(|error| format!("`source`: {error}"))? {
            Source::File(path) => Source::File(resolve(dir, &path)?),
            remote => remote,
        };
        Ok(Some(SourcedPlugin {
            source,
            sha256: digest("sha256", self.sha256.as_deref())?,
            key: self.key.as_deref().map(|key| resolve(dir, key)).transpose()?,
            signed_manifest: digest("signed_manifest", self.signed_manifest.as_deref())?,
            plugin: self.own_name(name).to_owned(),
            limits: self.limits,
        }))
    }

    /// The name that the manifest must have.
    fn own_name<'a>(&'a self, table: &'a str) -> &'a str {
        self.plugin.as_deref().unwrap_or(table)
    }
}

fn digest(key: &str, text: Option<&str>) -> Result<Option<Digest>, String> {
    text.map(str::parse).transpose().map_err(|error| format!("`{key}`: {error}"))
}

fn standard_plugin(name: &str) -> Result<Plugin, String> {
    if let Some((_, plugin)) = Plugin::standard().find(|(standard, _)| *standard == name) {
        return Ok(plugin);
    }
    let names = Plugin::standard().map(|(name, _)| name).collect::<Vec<_>>().join(", ");
    Err(format!("it needs a `path` or a `source`, as `{name}` is not a standard plugin ({names})"))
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
