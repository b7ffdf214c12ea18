//! `planhost add`.

use std::path::PathBuf;

use anyhow::{Context as _, bail, ensure};
use planhost::{Limits, Plugin};
use planhost_sources::{Fetched, PublicKey, Source};
use serde_json::json;

use super::config_file::ConfigFile;
use super::dialogue::{confirm, show};
use super::edit::{self, Field};
use super::inspect::{Inspected, source_cache};
use crate::exit::Exit;
use crate::options::Shared;
use crate::render::{self, one_line};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// oci://REGISTRY/NAME:TAG, an https:// URL, or a path
    #[allow(rustdoc::bare_urls, reason = "this is the text of --help")]
    source: String,
    /// Load it under this name, which its actions then start with [default: its own]
    #[arg(long = "as", value_name = "NAME")]
    name: Option<String>,
    /// Refuse it, now and at each update, unless cosign signed it with this key
    #[arg(long, value_name = "COSIGN.pub")]
    key: Option<PathBuf>,
    /// Write the entry without asking
    #[arg(long, short)]
    yes: bool,
}

pub async fn run(args: Args, shared: &Shared) -> anyhow::Result<Exit> {
    let mut file = ConfigFile::open(shared)?;
    let source: Source = args.source.parse().context("cannot add this source")?;
    let failed = || format!("cannot add {source}");
    let key = args.key.as_deref().map(PublicKey::read).transpose().with_context(failed)?;

    let spinner = render::spinner(format!("fetching {source}"));
    let fetched = source.fetch(key.as_ref()).await.with_context(failed)?;
    drop(spinner);
    let (own_name, plugin) =
        inspect(&args, &source, &fetched, file.config.limits()).await.with_context(failed)?;
    let name = &plugin.info.name;
    let mut fields = fields(&args, &source, &fetched, &file)?;
    fields.extend((own_name != *name).then_some(("plugin", own_name)));

    let document: toml::Table = file.text.parse()?;
    let is_new = !has_entry(&document, name, &fields);
    if is_new {
        check_name(&document, &plugin, args.name.is_some()).with_context(failed)?;
        file.text = edit::add_plugin(&file.text, name, &fields)?;
    }
    show(&plugin.describe(), shared)?;
    if let Some(key) = &args.key {
        show(&format!("It is signed with {}.", one_line(&key.to_string_lossy())), shared)?;
    }
    if is_new && !args.yes && !confirm(&format!("Add it to {}?", file.name())).await? {
        render::note("Nothing was changed.");
        return Ok(Exit::Failed);
    }

    source_cache().await?.put(&fetched)?;
    if is_new {
        file.save()?;
        render::note(format_args!("Added [plugins.{name}] to {}.", file.name()));
        if !plugin.info.capabilities.is_empty() {
            render::note(
                "It has no grants of its own: give them with `read`, `write`, `http` or `env` in that table.\n\
                 Like any plugin that asks, it gets those of an --allow flag or a tenant.",
            );
        }
    } else {
        render::note(format_args!("[plugins.{name}] is in {} already.", file.name()));
    }
    if shared.json {
        let mut json = serde_json::to_value(&plugin.info)?;
        (json["source"], json["signed"]) = (json!(source.to_string()), json!(key.is_some()));
        render::json(&json)?;
    }
    Ok(Exit::Success)
}

/// The name in its manifest, and the plugin as the config file will load it.
async fn inspect(
    args: &Args,
    source: &Source,
    fetched: &Fetched,
    limits: Limits,
) -> anyhow::Result<(String, Inspected)> {
    // A component without a manifest takes this name.
    let label = args.name.clone().unwrap_or_else(|| source.short_name());
    let own = Inspected::load(Plugin::bytes(label, fetched.component.bytes()), limits).await?;
    match &args.name {
        Some(name) if *name != own.info.name => {
            Ok((own.info.name, Inspected::load(own.plugin.alias(name), limits).await?))
        }
        _ => Ok((own.info.name.clone(), own)),
    }
}

fn fields(
    args: &Args,
    source: &Source,
    fetched: &Fetched,
    file: &ConfigFile,
) -> anyhow::Result<Vec<Field>> {
    let source = match source {
        Source::File(path) => file.path_to(path)?,
        remote => remote.to_string(),
    };
    let mut fields = vec![("source", source), ("sha256", fetched.component.sha256().to_string())];
    if let Some(key) = &args.key {
        fields.push(("key", file.path_to(key)?));
    }
    fields.extend(fetched.signed_manifest().map(|digest| ("signed_manifest", digest.to_string())));
    Ok(fields)
}

fn has_entry(document: &toml::Table, name: &str, fields: &[Field]) -> bool {
    let value_of = |key| document.get("plugins")?.get(name)?.get(key)?.as_str();
    fields.iter().all(|(key, value)| value_of(*key) == Some(value.as_str()))
}

/// A plugin chooses its own name, and must not get another's grants or calls by that choice.
fn check_name(document: &toml::Table, plugin: &Inspected, is_chosen: bool) -> anyhow::Result<()> {
    let name = &plugin.info.name;
    let has = |table: &str, key: &str| document.get(table).and_then(|it| it.get(key)).is_some();
    if has("plugins", name) {
        bail!(
            "the config file has [plugins.{name}] already; add this one under another name with --as, \
             or set that table's `source` and run `planhost update {name}`"
        );
    }
    ensure!(!has("mcp", name), "the config file has [mcp.{name}]; choose another name with --as");
    if let Some(action) = plugin.info.actions.iter().find(|action| has("tasks", action)) {
        bail!("the config file has a task `{action}`; choose another name with --as");
    }
    let is_standard = Plugin::standard().any(|(standard, _)| standard == name)
        || BUILT_IN.contains(&name.as_str());
    ensure!(
        is_chosen || !is_standard,
        "it would take the place of the standard `{name}`; choose another name with --as, \
         or allow that with `--as {name}`"
    );
    Ok(())
}

/// What the names of the host's own actions start with.
const BUILT_IN: [&str; 3] = ["human", "llm", "planner"];
