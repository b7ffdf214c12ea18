//! Reads a plugin's manifest in a host that grants nothing, and puts it into words.

use std::sync::Arc;

use anyhow::{Context as _, anyhow};
use planhost::{ActionDef, CapabilityInfo, Effect, Host, Limits, Plugin, PluginInfo};
use planhost_sources::Cache;

use crate::render::{self, BOLD, DIM, WARN, clip, one_line, paint};

/// A plugin, and what its manifest says.
pub struct Inspected {
    pub plugin: Plugin,
    pub info: PluginInfo,
    pub actions: Vec<Arc<ActionDef>>,
}

impl Inspected {
    pub async fn load(plugin: Plugin, limits: Limits) -> anyhow::Result<Self> {
        let builder = Host::builder().limits(limits).on_compile(render::compile_progress());
        let built = builder.plugin(plugin.clone()).build().await;
        let host = built.map_err(|error| anyhow!("{}", clip(&error.to_string(), 1000)))?;
        let info = host.plugins().pop().context("the plugin was not loaded")?;
        let actions = info.actions.iter().filter_map(|name| host.action(name).def()).collect();
        Ok(Self { plugin, info, actions })
    }

    /// All that a person needs to decide whether to take it.
    pub fn describe(&self) -> String {
        let PluginInfo { name, version, description, sha256, capabilities, notes, .. } = &self.info;
        let (name, version) = (paint(BOLD, name), paint(DIM, clip(version, 40)));
        let mut lines = vec![format!("{name} {version}  {}", summary(description))];
        lines.push(format!("  sha256 {sha256}"));
        lines.extend(section("Actions", self.actions.iter().map(|action| action_line(action))));
        lines.extend(section("Notes", notes.iter().map(|note| clip(note, 200))));
        // Last, so that no number of actions can push it off the screen.
        lines.extend(section("It asks for", capabilities.iter().map(request_line)));
        if capabilities.is_empty() {
            lines.push("It asks for nothing.".into());
        }
        lines.join("\n")
    }
}

/// Where every host of this user looks for fetched plugins.
pub async fn source_cache() -> anyhow::Result<Cache> {
    let host = Host::builder().build().await?;
    let dir = host.cache_dir();
    dir.map(Cache::new).context("there is no home directory for the cache; set PLANHOST_CACHE_DIR")
}

/// A heading above indented lines, or nothing if there are none.
pub fn section(heading: &str, lines: impl IntoIterator<Item = String>) -> Option<String> {
    let body: String = lines.into_iter().map(|line| format!("\n  {line}")).collect();
    (!body.is_empty()).then(|| format!("{}:{body}", paint(BOLD, heading)))
}

pub fn action_line(action: &ActionDef) -> String {
    let inputs: Vec<&str> = action.inputs.iter().map(|input| &*input.name).collect();
    let effect = paint(if action.effect == Effect::Write { WARN } else { DIM }, action.effect);
    let inputs = clip(&inputs.join(", "), 100);
    let line = format!("{effect:5}  {}({inputs})  {}", action.name, summary(&action.description));
    line.trim_end().to_owned()
}

pub fn request_line(CapabilityInfo { kind, target, .. }: &CapabilityInfo) -> String {
    let meaning = if target == "*" { " (whatever is granted)" } else { "" };
    format!("{} {}{meaning}", clip(kind, 40), one_line(target))
}

fn summary(description: &str) -> String {
    clip(description.lines().next().unwrap_or_default(), 100)
}
