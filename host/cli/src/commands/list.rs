//! `planhost list`.

use std::collections::HashSet;
use std::io;

use anyhow::bail;
use planhost::{CapabilityInfo, Catalog, CatalogEntry, Effect, PluginInfo, Port};
use planhost_plan::stubs;

use crate::exit::Exit;
use crate::options::Shared;
use crate::render::{self, BOLD, DIM, WARN, clip, indented, one_line, paint, print};
use crate::setup::{Calls, Journaled, Setup};

#[derive(clap::Args)]
pub struct Args {
    /// Show only this plugin or action, with its inputs and outputs
    name: Option<String>,
    /// Print the actions as typed Python stubs, for a prompt or an editor
    #[arg(long, conflicts_with = "json")]
    python: bool,
}

pub async fn run(args: Args, shared: &Shared) -> anyhow::Result<Exit> {
    let (all, mut plugins) = Setup::load(shared)?
        .with_host(Journaled::No, Calls::Anything, async |host| {
            Ok((host.catalog(), host.plugins()))
        })
        .await?;
    let name = args.name.as_deref();
    let catalog: Catalog = all
        .entries()
        .filter(|entry| name.is_none_or(|name| is_under(entry, name)))
        .cloned()
        .collect();
    if let Some(name) = name {
        plugins.retain(|plugin| {
            plugin.name == name || plugin.actions.iter().any(|action| catalog.get(action).is_some())
        });
        if plugins.is_empty() && catalog.entries().next().is_none() {
            bail!(
                "no plugin or action is named `{name}`; the nearest are {}",
                nearest(name, &all).join(", ")
            );
        }
    }
    plugins.sort_by(|a, b| a.name.cmp(&b.name));
    if args.python {
        let enabled = catalog.entries().filter(|entry| !entry.disabled).map(|entry| &*entry.def);
        print(stubs::for_editor(enabled, &all).trim_end())?;
    } else if shared.json {
        let mut json = catalog.to_json();
        json["plugins"] = serde_json::to_value(&plugins)?;
        render::json(&json)?;
    } else {
        show(&catalog, &plugins, name.is_some())?;
    }
    Ok(Exit::Success)
}

fn is_under(entry: &CatalogEntry, name: &str) -> bool {
    entry.def.name.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn nearest<'a>(name: &str, catalog: &'a Catalog) -> Vec<&'a str> {
    let distance = |full: &str| {
        full.split('.').chain([full]).map(|part| strsim::osa_distance(name, part)).min()
    };
    let mut names: Vec<&str> = catalog.entries().map(|entry| &*entry.def.name).collect();
    names.sort_by_cached_key(|full| distance(full));
    names.truncate(3);
    names
}

fn show(catalog: &Catalog, plugins: &[PluginInfo], in_full: bool) -> io::Result<()> {
    let width =
        catalog.entries().map(|entry| entry.def.name.chars().count()).max().unwrap_or(0).min(40);
    let describe =
        |entry: &CatalogEntry| if in_full { in_detail(entry) } else { in_brief(entry, width) };
    let mut sections = Vec::new();
    for plugin in plugins {
        let actions = plugin.actions.iter().filter_map(|action| catalog.get(action));
        sections.push(
            heading(plugin, in_full)
                .into_iter()
                .chain(actions.map(describe))
                .collect::<Vec<_>>()
                .join("\n"),
        );
    }
    let of_plugins: HashSet<&str> =
        plugins.iter().flat_map(|plugin| &plugin.actions).map(String::as_str).collect();
    let others: Vec<String> = catalog
        .entries()
        .filter(|entry| !of_plugins.contains(&*entry.def.name))
        .map(describe)
        .collect();
    if !others.is_empty() {
        sections.push(format!(
            "{}\n{}",
            paint(BOLD, "Tasks, MCP tools and built-in actions"),
            others.join("\n")
        ));
    }
    print(sections.join("\n\n"))?;
    if !in_full {
        render::note(
            "\n`planhost list NAME` shows the inputs and outputs of a plugin or an action.",
        );
    }
    Ok(())
}

fn heading(plugin: &PluginInfo, in_full: bool) -> Vec<String> {
    let (name, version) =
        (paint(BOLD, one_line(&plugin.name)), paint(DIM, clip(&plugin.version, 40)));
    let mut lines = vec![format!("{name} {version}  {}", first_line(&plugin.description))];
    lines.extend(in_full.then(|| format!("  sha256 {}", plugin.sha256)));
    lines.extend(plugin.capabilities.iter().map(grant));
    lines.extend(
        plugin.notes.iter().map(|note| format!("  {} {}", paint(WARN, "note:"), indented(note, 4))),
    );
    lines
}

fn grant(capability: &CapabilityInfo) -> String {
    let CapabilityInfo { kind, target, granted, .. } = capability;
    let gets = match granted.as_slice() {
        [] => paint(WARN, "nothing").to_string(),
        granted => one_line(&granted.join(", ")).into_owned(),
    };
    format!(
        "  {} {} {}, {} {gets}",
        paint(DIM, "asks for"),
        one_line(kind),
        one_line(target),
        paint(DIM, "gets")
    )
}

fn in_brief(entry: &CatalogEntry, width: usize) -> String {
    let def = &entry.def;
    format!(
        "  {:width$}  {}  {}{}",
        one_line(&def.name),
        effect(def.effect),
        warning(entry),
        first_line(&def.description)
    )
}

fn in_detail(entry: &CatalogEntry) -> String {
    let def = &entry.def;
    let title = format!(
        "\n  {}  {}  {}",
        paint(BOLD, one_line(&def.name)),
        effect(def.effect),
        warning(entry)
    );
    let mut lines = vec![title.trim_end().to_owned()];
    lines.extend(
        (!def.description.is_empty()).then(|| format!("    {}", indented(&def.description, 4))),
    );
    lines.extend(def.inputs.iter().map(|input| port("in ", input)));
    lines.extend(def.outputs.iter().map(|output| port("out", output)));
    let hints: Vec<String> =
        def.annotations.iter().map(|(key, value)| format!("{key} = {value}")).collect();
    lines.extend(
        (!hints.is_empty())
            .then(|| format!("    {} {}", paint(DIM, "hints"), one_line(&hints.join(", ")))),
    );
    lines.extend(
        entry
            .missing_grants
            .iter()
            .map(|flag| format!("    {} {}", paint(WARN, "needs"), one_line(flag))),
    );
    lines.join("\n")
}

fn port(direction: &str, port: &Port) -> String {
    if port.collects_others {
        return format!("    {} any other input", paint(DIM, direction));
    }
    let (name, kind) = (one_line(&port.name), port.schema.to_string());
    let optional = if port.required { "" } else { ", optional" };
    let line = format!("    {} {name} ({}{optional})", paint(DIM, direction), one_line(&kind));
    if port.description.is_empty() {
        line
    } else {
        format!("{line}: {}", indented(&port.description, 10))
    }
}

fn effect(effect: Effect) -> String {
    format!("{:5}", paint(if effect == Effect::Write { WARN } else { DIM }, effect))
}

fn warning(entry: &CatalogEntry) -> String {
    let unsandboxed = entry.def.annotations.get("sandboxed").is_some_and(|value| value == "false");
    if unsandboxed { format!("{} ", paint(WARN, "(not sandboxed)")) } else { String::new() }
}

fn first_line(description: &str) -> String {
    clip(description.lines().next().unwrap_or_default(), 100)
}
