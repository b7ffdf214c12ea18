//! `planhost publish`.

use std::path::PathBuf;

use anyhow::Context as _;
use planhost::Plugin;
use planhost_sources::{Component, Description, Reference};
use serde_json::json;

use super::inspect::Inspected;
use crate::exit::Exit;
use crate::options::Shared;
use crate::render::{self, clip, one_line};
use crate::setup::Setup;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The component, as `planhost build` left it
    file: PathBuf,
    /// Where to push it, with the login that Docker has for that registry
    #[arg(value_name = "oci://REGISTRY/NAME:TAG")]
    target: String,
}

pub async fn run(Args { file, target }: Args, shared: &Shared) -> anyhow::Result<Exit> {
    let target: Reference = target.parse().context("cannot publish there")?;
    let shown = file.display().to_string();
    let failed = || format!("cannot publish {} to {target}", one_line(&shown));
    let component = Component::read(&file).await.with_context(failed)?;
    let sha256 = component.sha256();

    // What no host can load is not worth anybody's download.
    let limits = Setup::load(shared)?.config.limits();
    let plugin = Plugin::bytes(&shown, component.bytes());
    let info = Inspected::load(plugin, limits).await.with_context(failed)?.info;
    let about = Description {
        name: info.name,
        version: clip(&info.version, 100),
        summary: clip(info.description.lines().next().unwrap_or_default(), 200),
        created: file.metadata()?.modified()?,
    };
    let spinner = render::spinner(format!("pushing to {target}"));
    let manifest = planhost_sources::publish(component, &about, &target).await;
    drop(spinner);

    // In the form that cosign and oras take.
    let pushed = target.at(manifest.with_context(failed)?).to_string();
    let pushed = pushed.trim_start_matches("oci://");
    if shared.json {
        let (source, sha256) = (target.to_string(), sha256.to_string());
        render::json(
            &json!({"name": about.name, "source": source, "sha256": sha256, "manifest": pushed}),
        )?;
    } else {
        render::note(format_args!("Published {} as {target}, with sha256 {sha256}", about.name));
        render::print(pushed)?;
    }
    Ok(Exit::Success)
}
