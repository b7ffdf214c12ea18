//! Builds a workspace of guests for `wasm32-wasip2` from inside a build script.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const TARGET: &str = "wasm32-wasip2";

/// Builds `workspace`, and returns the path of the component `PREFIXNAME.wasm` for each name.
///
/// `PLANHOST_PREBUILT_PLUGINS` names a folder of `NAME.wasm` files to take instead, for packagers
/// whose toolchain lacks the target.
pub fn build(
    workspace: &Path,
    prefix: &str,
    names: &[&str],
) -> Result<Vec<PathBuf>, Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=PLANHOST_PREBUILT_PLUGINS");
    if let Some(dir) = env::var_os("PLANHOST_PREBUILT_PLUGINS") {
        let paths: Vec<_> =
            names.iter().map(|name| Path::new(&dir).join(format!("{name}.wasm"))).collect();
        paths.iter().for_each(|path| println!("cargo::rerun-if-changed={}", path.display()));
        return Ok(paths);
    }
    require_target()?;

    // Beside the profiles, so that clippy, test and release builds share one set of guests.
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    let target_dir = out_dir.ancestors().nth(4).unwrap_or(&out_dir).join("guests");
    let status = Command::new(env::var("CARGO")?)
        .args(["build", "--locked", "--release", "--workspace", "--target", TARGET])
        // Monty declares a newer Rust than it needs.
        .arg("--ignore-rust-version")
        .current_dir(workspace)
        // With the outer build's directories, the inner cargo would wait for its lock forever.
        .env("CARGO_TARGET_DIR", &target_dir)
        .env("CARGO_BUILD_BUILD_DIR", &target_dir)
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("RUSTFLAGS")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    if !status.success() {
        return Err(format!("the guests in {} did not build", workspace.display()).into());
    }

    watch_sources(workspace)?;
    let built = target_dir.join(TARGET).join("release");
    Ok(names.iter().map(|name| built.join(format!("{prefix}{name}.wasm"))).collect())
}

/// Leaves out the other languages' kits: installing their tools must not rebuild the host.
fn watch_sources(workspace: &Path) -> io::Result<()> {
    let wit = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../wit");
    println!("cargo::rerun-if-changed={}", wit.display());
    for entry in fs::read_dir(workspace)? {
        let path = entry?.path();
        let is_own_source = path.ends_with("src") || path.ends_with("wit");
        if path.is_file() || is_own_source || path.join("Cargo.toml").is_file() {
            println!("cargo::rerun-if-changed={}", path.display());
        }
    }
    Ok(())
}

fn require_target() -> Result<(), Box<dyn Error>> {
    let output = Command::new(env::var("RUSTC")?)
        .args(["--print", "target-libdir", "--target", TARGET])
        .output()?;
    if Path::new(String::from_utf8(output.stdout)?.trim()).is_dir() {
        return Ok(());
    }
    Err(format!("planhost's guests need the {TARGET} target: run `rustup target add {TARGET}`")
        .into())
}
