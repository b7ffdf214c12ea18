//! Runs the base component's own actions, which pack the dependencies and import the author's plugin.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, ensure};
use parking_lot::Mutex;
use planhost::{Event, Failure, Host, Limits, Plugin, Value};
use serde_json::json;

use super::dependencies::{Dependencies, remove};
use super::environment::Environment;
use super::{base, snapshot};
use crate::author::project::{self, Project};
use crate::author::tool::{self, BuildFailed};
use crate::render;

/// The name in the base component's manifest.
const BUILDER: &str = "python-kit";
/// Where the kit looks for the project's folders.
const GUEST_ROOT: &str = "/__plugin__";
const MAX_MIB: u64 = 2000;
const MAX_MS: u64 = 15 * 60 * 1000;

/// The plugin's component.
pub async fn build(project: &Project, environment: &Environment) -> anyhow::Result<Vec<u8>> {
    let sources = project.dir.join("src");
    ensure!(
        sources.is_dir(),
        "{} is missing",
        project::shown(&sources.join("plugin.py")).display()
    );
    let dependencies = Dependencies::of(project)?;
    let limits = Limits::default()
        .fuel(u64::MAX / 2)
        .timeout_ms(MAX_MS)
        .memory_mb(MAX_MIB)
        .output_mb(MAX_MIB);
    let host =
        Host::builder().limits(limits).on_compile(render::compile_progress()).build().await?;
    let base = base::load(project, environment, host.cache_dir())?;

    let (packages, packed) = (project.kit_dir().join("packages"), project.kit_dir().join("packed"));
    let key = json!([base::key(project), dependencies.requirements]).to_string();
    let is_packed =
        packages.is_dir() && fs::read_to_string(packed.join("key")).is_ok_and(|old| old == key);
    let must_pack = !is_packed && !dependencies.requirements.is_empty();
    if !is_packed {
        remove(&packed)?;
        remove(&packages)?;
    }
    if must_pack {
        dependencies.install(project, environment, &packages)?;
        fs::create_dir(&packed)?;
    }

    // Its functions are the plugin's too, so compiling it does most of that work.
    let mut builder = Plugin::bytes(BUILDER, snapshot::instrument(&base)?).incremental();
    let venv = environment.site_packages().unwrap_or_default();
    for (dir, name) in
        [(&sources, "src"), (&packages, "packages"), (&packed, "packed"), (&venv, "venv")]
    {
        if dir.is_dir() {
            builder = builder.allow_read(mounted(dir, name));
        }
    }
    host.add(builder).await?;

    if must_pack {
        let _spinner = tool::announce(&format!("Compiling the dependencies of {}", project.name));
        project::write(&packed.join("archive"), &call(&host, "pack", json!({})).await?)?;
        project::write(&packed.join("key"), key.as_bytes())?;
    }
    let _spinner = tool::announce(&format!("Building {}", project.name));
    let memory = call(&host, "build", json!({"unchecked": dependencies.unchecked})).await?;
    snapshot::with_memory(&base, &memory)
}

fn mounted(dir: &Path, name: &str) -> std::ffi::OsString {
    let mut mount = dir.as_os_str().to_owned();
    mount.push(format!("::{GUEST_ROOT}/{name}"));
    mount
}

/// The action's result. If there is none, shows what the author's code printed, and why.
async fn call(host: &Host, action: &str, inputs: serde_json::Value) -> anyhow::Result<Vec<u8>> {
    let printed = Arc::new(Mutex::new(Vec::new()));
    let lines = printed.clone();
    let run = host.action(&format!("{BUILDER}.{action}")).run(inputs).observe(move |event| {
        // The host's advice to grant more is of no use in a build.
        if let Event::Log { message, .. } = event
            && !message.starts_with("denied: ")
        {
            lines.lock().push(message);
        }
    });
    let report = run.await;
    if let Some(result) = report.outputs.get("result").and_then(Value::as_bytes) {
        return Ok(result.to_vec());
    }
    let problem = report.outputs.get("problem").and_then(Value::as_str).map(String::from);
    let problem = problem.or_else(|| report.error.as_ref().map(with_backtrace));
    for text in printed.lock().iter().chain([&problem.context("the build gave no result")?]) {
        render::note(render::plain(text.trim_end()));
    }
    Err(BuildFailed("the build failed".into()).into())
}

fn with_backtrace(failure: &Failure) -> String {
    format!("{}{}", failure.message, render::backtrace(failure, 2))
}
