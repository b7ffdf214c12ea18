//! Compiles the standard plugins, and writes the table that embeds them.

mod describe;
mod guests;

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use sha2::{Digest, Sha256};

fn main() -> Result<(), Box<dyn Error>> {
    let out_dir = env::var("OUT_DIR")?;
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../plugins");
    let names = standard_names(&workspace)?;
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let mut table = String::from("&[\n");
    for (name, built) in names.iter().zip(guests::build(&workspace, "plugin_", &names)?) {
        // A copy, so that the digest and the embedded bytes cannot drift apart.
        let bytes = fs::read(&built).map_err(|error| format!("{}: {error}", built.display()))?;
        let copy = Path::new(&out_dir).join(format!("{name}.wasm"));
        fs::write(&copy, &bytes)?;
        let sha256: [u8; 32] = Sha256::digest(&bytes).into();
        let manifest = describe::manifest(&bytes)
            .map_err(|error| format!("the plugin `{name}` did not describe itself: {error}"))?
            .to_string();
        writeln!(
            table,
            "StandardPlugin {{ name: {name:?}, bytes: include_bytes!({copy:?}), sha256: {sha256:?}, manifest: {manifest:?} }},"
        )?;
    }
    fs::write(Path::new(&out_dir).join("plugins.rs"), table + "]")?;
    Ok(())
}

/// The list `standard` under `[workspace.metadata.planhost]` in the plugins' `Cargo.toml`, sorted.
fn standard_names(workspace: &Path) -> Result<Vec<String>, Box<dyn Error>> {
    println!("cargo::rerun-if-changed={}", workspace.join("Cargo.toml").display());
    let output = Command::new(env::var("CARGO")?)
        .args(["metadata", "--no-deps", "--format-version", "1"])
        .current_dir(workspace)
        .output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let mut names: Vec<String> =
        serde_json::from_value(metadata["metadata"]["planhost"]["standard"].clone()).map_err(
            |error| format!("workspace.metadata.planhost.standard in plugins/Cargo.toml: {error}"),
        )?;
    names.sort();
    Ok(names)
}
