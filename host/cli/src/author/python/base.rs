//! The component that every Python plugin starts from: CPython, its standard library and the kit.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash as _, Hasher as _};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Context as _;

use super::environment::{Environment, INSTALL_PYTHON, SCRIPTS};
use crate::author::project::{Project, WIT};
use crate::author::tool;

const TOOL: &str = "componentize-py";
/// The kit is written against the bindings and the modules that this version generates.
const VERSION: &str = "0.25.1";

/// Differs between kits that cannot share what they have built.
pub fn key(project: &Project) -> String {
    let mut hasher = DefaultHasher::new();
    (VERSION, WIT, project.kit.carried()).hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// Takes it from the cache, or makes it there. Without a cache that can be written, the project keeps it.
pub fn load(
    project: &Project,
    environment: &Environment,
    cache: Option<&Path>,
) -> anyhow::Result<Vec<u8>> {
    let name = format!("python-{}.wasm", key(project));
    let open = |dir: PathBuf| {
        fs::create_dir_all(&dir)?;
        File::create(dir.join("python.lock")).map(|lock| (dir, lock))
    };
    let shared = cache.and_then(|cache| open(cache.join("kits")).ok());
    let (dir, lock) = shared.map_or_else(|| open(project.kit_dir()), Ok)?;
    // It only saves work: another build may be making the same file.
    _ = lock.lock();
    let path = dir.join(name);
    if !path.is_file() {
        let scratch = tempfile::tempdir_in(&dir)?;
        let draft = scratch.path().join("base.wasm");
        componentize(project, find_or_install(environment, &scratch.path().join("tool"))?, &draft)?;
        File::open(&draft)?.sync_all()?;
        fs::rename(&draft, &path).with_context(|| format!("cannot write {}", path.display()))?;
    }
    fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
}

fn find_or_install(environment: &Environment, target: &Path) -> anyhow::Result<Command> {
    let program = environment.script(TOOL).unwrap_or(TOOL.into());
    if let Ok(version) = Command::new(&program).arg("--version").output()
        && String::from_utf8_lossy(&version.stdout).split_whitespace().any(|word| word == VERSION)
    {
        return Ok(Command::new(program));
    }
    let mut pip = environment.pip_install(target);
    pip.arg(format!("{TOOL}=={VERSION}"));
    tool::run(&format!("Installing {TOOL} {VERSION}"), &mut pip, INSTALL_PYTHON, str::to_owned)?;
    let mut command = Command::new(target.join(SCRIPTS).join(TOOL));
    command.env("PYTHONPATH", target);
    Ok(command)
}

fn componentize(project: &Project, mut command: Command, output: &Path) -> anyhow::Result<()> {
    command.current_dir(project.kit_dir()).env("RUST_BACKTRACE", "0").env_remove("VIRTUAL_ENV");
    command.args(["--quiet", "-d", "wit", "-d", "python/wit", "-w", "planhost:python-kit/kit"]);
    command.args(["componentize", "planhost._app", "-p", "python", "-o"]).arg(output);
    tool::run("Preparing Python, this once", &mut command, INSTALL_PYTHON, str::to_owned)
}
