//! The config file.

mod fault;
mod origin;
mod plugin;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, anyhow, bail, ensure};
use planhost::{HostBuilder, Limits, Plugin};
use serde::Deserialize;

use self::plugin::PluginTable;
use crate::mcp::client::ServerTable;
use crate::{files, planner};

/// What the config file says; without one, nothing.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    plugins: BTreeMap<String, PluginTable>,
    tasks: BTreeMap<String, TaskFile>,
    limits: Limits,
    pub planner: planner::Config,
    pub mcp: BTreeMap<String, ServerTable>,
    /// Absolute.
    #[serde(skip)]
    file: Option<PathBuf>,
}

/// A task's plan. A table stands here when a name with a dot lacks its quotes.
#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "a task is a plan's file, and a name with a dot needs quotes: \"a.b\" = \"b.json\""
)]
enum TaskFile {
    Path(String),
}

impl Config {
    /// Parses the file. The files that it names are not opened yet.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let text = files::text(path).context("config file")?;
        let config = toml::from_str(&text)
            .map_err(|error| anyhow!("{}:{}", files::name(path), fault::explain(&error, &text)))?;
        Ok(Self { file: Some(std::path::absolute(path)?), ..config })
    }

    /// Where the file's relative paths start.
    pub fn dir(&self) -> &Path {
        self.file.as_deref().and_then(Path::parent).unwrap_or(Path::new("."))
    }

    /// Adds the standard plugins, and the file's plugins, grants, tasks and limits.
    pub fn apply(&self, builder: HostBuilder) -> anyhow::Result<HostBuilder> {
        let Some(file) = &self.file else { return Ok(builder.standard_plugins()) };
        let at = |table: &str| format!("{}: [{table}]", file.display());
        let mut builder = builder.protect(file).limits(self.limits);
        let mut standard: BTreeMap<&str, Plugin> = Plugin::standard().collect();
        for (name, table) in &self.plugins {
            let plugin = self
                .plugin(name, table, &mut standard)
                .with_context(|| at(&format!("plugins.{name}")))?;
            builder = builder.plugin(plugin);
        }
        for (name, TaskFile::Path(path)) in &self.tasks {
            let plan = resolve(self.dir(), path).and_then(|path| files::plan(&path));
            builder = builder
                .task(name.as_str(), plan.with_context(|| format!("{} `{name}`", at("tasks")))?);
        }
        Ok(builder.plugins(standard.into_values()))
    }

    fn plugin(
        &self,
        name: &str,
        table: &PluginTable,
        standard: &mut BTreeMap<&str, Plugin>,
    ) -> anyhow::Result<Plugin> {
        let plugin = match (&table.path, standard.remove(name)) {
            (None, Some(plugin)) => plugin,
            (Some(path), None) => Plugin::file(resolve(self.dir(), path)?).named(name),
            (Some(_), Some(_)) => bail!(
                "`{name}` is the name of a standard plugin: leave out `path`, or rename yours"
            ),
            (None, None) => {
                let names: Vec<&str> = Plugin::standard().map(|(name, _)| name).collect();
                bail!(
                    "it needs a `path`, as `{name}` is not a standard plugin ({})",
                    names.join(", ")
                )
            }
        };
        table.apply(plugin, self.dir())
    }
}

/// A path of the config file: absolute, under `~/`, or relative to `dir`.
pub fn resolve(dir: &Path, path: &str) -> anyhow::Result<PathBuf> {
    ensure!(!path.is_empty(), "a path is empty; write \".\" for the config file's directory");
    let (start, rest) = match Path::new(path).strip_prefix("~") {
        Ok(rest) => {
            (std::env::home_dir().context("`~` has no meaning without a home directory")?, rest)
        }
        Err(_) => (dir.to_owned(), Path::new(path)),
    };
    Ok(start.join(rest).components().collect())
}
