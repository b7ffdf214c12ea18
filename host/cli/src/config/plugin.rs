//! A `[plugins.NAME]` table.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use planhost::{Grants, Limits, Plugin};
use serde::Deserialize;

use super::origin::Origin;
use super::resolve;

/// Where a plugin comes from, and what it alone is granted.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as [plugins.NAME]")]
pub struct PluginTable {
    pub path: Option<String>,
    sha256: Option<String>,
    read: Vec<String>,
    write: Vec<String>,
    env: Vec<String>,
    http: Vec<Origin>,
    settings: BTreeMap<String, Setting>,
    limits: Limits,
}

/// Plugins get their settings as text, but people write numbers and booleans bare.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a setting is text, a number or a boolean")]
enum Setting {
    Text(String),
    Number(serde_json::Number),
    Flag(bool),
}

impl PluginTable {
    /// `plugin` with this table's pin, grants, settings and limits. Relative paths start at `dir`.
    pub fn apply(&self, plugin: Plugin, dir: &Path) -> anyhow::Result<Plugin> {
        let mut grants = self.env.iter().fold(Grants::default(), Grants::allow_env);
        for mount in &self.read {
            grants = grants.allow_read(resolve_mount(dir, mount)?);
        }
        for mount in &self.write {
            grants = grants.allow_write(resolve_mount(dir, mount)?);
        }
        let grants = self.http.iter().fold(grants, |grants, origin| origin.grant(grants));
        let plugin =
            self.sha256.iter().fold(plugin, Plugin::sha256).grants(grants).limits(self.limits);
        Ok(self
            .settings
            .iter()
            .fold(plugin, |plugin, (key, setting)| plugin.setting(key, setting.text())))
    }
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

/// `HOST` or `HOST::GUEST`, with only the host's side made absolute.
fn resolve_mount(dir: &Path, mount: &str) -> anyhow::Result<PathBuf> {
    let (host, guest) = mount.split_at(mount.find("::").unwrap_or(mount.len()));
    let mut resolved = resolve(dir, host)?.into_os_string();
    ensure!(
        !resolved.to_string_lossy().contains("::"),
        "{} cannot be granted: the `::` in its path would read as HOST::GUEST",
        resolved.display()
    );
    resolved.push(guest);
    Ok(resolved.into())
}
