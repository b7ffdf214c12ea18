//! The commands for plugin authors: `new`, `build` and `test`.

mod js;
mod language;
mod new;
mod project;
mod python;
mod rust;
mod shape;
mod stamp;
mod test;
mod tool;

use std::path::PathBuf;

use serde_json::json;

use self::language::find_project;
use self::tool::BuildFailed;
use crate::exit::Exit;
use crate::options::Shared;
use crate::render;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Make a folder with a working plugin, its test cases and a README
    New(new::Args),
    /// Build the plugin in this folder, as NAME.wasm
    Build {
        /// The plugin's folder [default: this one, or the nearest above it]
        dir: Option<PathBuf>,
    },
    /// Build a plugin, then run its test cases and the automatic checks
    Test(test::Args),
}

pub async fn run(command: Command, shared: &Shared) -> anyhow::Result<Exit> {
    let shared = shared.clone();
    let ended = tokio::task::spawn_blocking(move || match command {
        Command::New(args) => new::run(&args, &shared),
        Command::Build { dir } => build(dir, &shared),
        Command::Test(args) => test::run(&args, &shared),
    });
    match ended.await? {
        // The author's code is at fault, as in a failed test, and not the command line.
        Err(error) if error.is::<BuildFailed>() => {
            render::error(&error);
            Ok(Exit::Failed)
        }
        other => other,
    }
}

fn build(dir: Option<PathBuf>, shared: &Shared) -> anyhow::Result<Exit> {
    let project = find_project(dir.as_deref())?;
    project.build()?;
    let wasm = project::shown(&project.wasm());
    if shared.json {
        render::json(&json!({"name": project.name, "file": wasm.to_string_lossy()}))?;
    } else {
        render::print(render::one_line(&wasm.to_string_lossy()))?;
    }
    Ok(Exit::Success)
}
