//! `planhost update`.

use anyhow::{Context as _, anyhow, bail, ensure};
use planhost::{Limits, Plugin};
use planhost_config::SourcedPlugin;
use planhost_sources::{Cache, Fetched, Pin, PublicKey};
use serde_json::{Value as Json, json};

use super::changes::Changes;
use super::config_file::ConfigFile;
use super::dialogue::{confirm, show};
use super::edit;
use super::inspect::{Inspected, source_cache};
use crate::exit::Exit;
use crate::options::Shared;
use crate::render::{self, BOLD, clip, one_line, paint};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The plugin, by the name of its table [default: each one that has a `source`]
    name: Option<String>,
    /// Move the pins without asking, whatever has changed
    #[arg(long, short)]
    yes: bool,
}

/// An entry of the config file, and what its source has now.
struct Candidate {
    name: String,
    entry: SourcedPlugin,
    fetched: Fetched,
}

/// What a person decides on.
struct Review {
    text: String,
    /// `None` if there is no pinned version to compare with.
    changes: Option<Changes>,
}

/// Nothing is written before every plugin has been fetched, checked and decided on.
pub async fn run(args: Args, shared: &Shared) -> anyhow::Result<Exit> {
    let mut file = ConfigFile::open(shared)?;
    ensure!(file.exists(), "there is no config file {}", file.name());
    let cache = source_cache().await?;
    let mut candidates = Vec::new();
    for (name, entry) in selected(&file, args.name.as_deref())? {
        let fetched = fetch(&entry).await.with_context(|| failed(&name, &entry))?;
        candidates.push(Candidate { name, entry, fetched });
    }

    let (mut kept, mut moved, mut results) = (Vec::new(), Vec::new(), Vec::new());
    for candidate in &candidates {
        let Candidate { name, entry, fetched } = candidate;
        if entry.sha256 == Some(fetched.component.sha256()) {
            show(&format!("{} is up to date.", one_line(name)), shared)?;
            kept.push(candidate);
            results.push(candidate.result("current", None));
            continue;
        }
        let review = candidate.review(&cache, file.config.limits()).await;
        let Review { text, changes } = review.with_context(|| failed(name, entry))?;
        show(&text, shared)?;
        let is_taken = args.yes || confirm(&format!("Update {name}?")).await?;
        moved.extend(is_taken.then_some(candidate));
        results.push(candidate.result(if is_taken { "updated" } else { "declined" }, changes));
    }

    for candidate in &moved {
        file.text = candidate.pin_in(&file.text)?;
    }
    for candidate in kept.iter().chain(&moved) {
        cache.put(&candidate.fetched)?;
    }
    if !moved.is_empty() {
        file.save()?;
        let names: Vec<&str> = moved.iter().map(|candidate| candidate.name.as_str()).collect();
        render::note(format_args!("Updated {} in {}.", names.join(", "), file.name()));
    }
    if shared.json {
        render::json(&json!({"plugins": results}))?;
    }
    Ok(if kept.len() + moved.len() == candidates.len() { Exit::Success } else { Exit::Failed })
}

fn selected(file: &ConfigFile, name: Option<&str>) -> anyhow::Result<Vec<(String, SourcedPlugin)>> {
    let mut entries = file.config.sourced_plugins()?;
    ensure!(!entries.is_empty(), "no plugin in {} has a `source`", file.name());
    if let Some(name) = name {
        if !entries.contains_key(name) {
            let names = entries.into_keys().collect::<Vec<_>>().join(", ");
            bail!("`{name}` is not among the plugins that have a `source`: {names}");
        }
        entries.retain(|other, _| *other == name);
    }
    Ok(entries.into_iter().map(|(name, entry)| (name.to_owned(), entry)).collect())
}

async fn fetch(entry: &SourcedPlugin) -> anyhow::Result<Fetched> {
    let key = entry.key.as_deref().map(PublicKey::read).transpose()?;
    let _spinner = render::spinner(format!("fetching {}", entry.source));
    Ok(entry.source.fetch(key.as_ref()).await?)
}

fn failed(name: &str, entry: &SourcedPlugin) -> String {
    format!("cannot update {} from {}", one_line(name), entry.source)
}

impl Candidate {
    async fn review(&self, cache: &Cache, limits: Limits) -> anyhow::Result<Review> {
        let new = self.inspect(self.fetched.component.bytes().to_vec(), limits).await?;
        let old = async { self.inspect(self.pinned(cache).await?, limits).await };
        let old = match old.await {
            Ok(old) => old,
            Err(cause) => {
                let text =
                    format!("{}\nThere is nothing to compare it with: {cause}", new.describe());
                return Ok(Review { text, changes: None });
            }
        };
        let changes = Changes::between(&old, &new).await?;
        let [was, now] = [&old, &new].map(|plugin| clip(&plugin.info.version, 40));
        let text = format!(
            "{} {was} -> {now}\n  sha256 {}\n      -> {}\n{}",
            paint(BOLD, &self.name),
            old.info.sha256,
            new.info.sha256,
            changes.describe()
        );
        Ok(Review { text, changes: Some(changes) })
    }

    /// The pinned version is only compared with, so it need not be signed with today's key.
    async fn pinned(&self, cache: &Cache) -> anyhow::Result<Vec<u8>> {
        let sha256 = self.entry.sha256.context("the entry has no pin yet")?;
        let pin =
            Pin { source: self.entry.source.clone(), sha256, key: None, signed_manifest: None };
        if let Some(cached) = cache.get(&pin) {
            return Ok(cached);
        }
        let gone = |_| anyhow!("the pinned version is not in the cache, and cannot be fetched");
        Ok(pin.fetch().await.map_err(gone)?.component.into_bytes())
    }

    /// Under the names that the config file will load it with.
    async fn inspect(&self, bytes: Vec<u8>, limits: Limits) -> anyhow::Result<Inspected> {
        let plugin = Plugin::bytes(&self.name, bytes).named(&self.entry.plugin).alias(&self.name);
        Inspected::load(plugin.limits(self.entry.limits), limits).await
    }

    fn pin_in(&self, text: &str) -> anyhow::Result<String> {
        let mut text = text.to_owned();
        if let Some(digest) = self.fetched.signed_manifest() {
            text = edit::set_field(&text, &self.name, ("signed_manifest", digest.to_string()))?;
        }
        edit::set_field(&text, &self.name, ("sha256", self.fetched.component.sha256().to_string()))
    }

    fn result(&self, status: &str, changes: Option<Changes>) -> Json {
        json!({
            "name": self.name,
            "status": status,
            "from": self.entry.sha256.map(|digest| digest.to_string()),
            "to": self.fetched.component.sha256().to_string(),
            "changes": changes,
        })
    }
}
