//! Installs the packages that a project declares, and finds componentize-js.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash as _, Hasher as _};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde::Deserialize;

use crate::author::project::{self, Project};
use crate::author::tool;

pub const TOOL: &str = "componentize-js";
pub const INSTALL_NODE: &str = if cfg!(target_os = "macos") {
    "brew install node"
} else if cfg!(windows) {
    "winget install OpenJS.NodeJS.LTS"
} else {
    "sudo snap install node --classic"
};
const TOOL_PACKAGE: &str = "@bytecodealliance/componentize-js";

/// What a new project declares. A build can do without them if componentize-js is installed elsewhere.
const KIT_TOOLS: [&str; 5] = [
    TOOL_PACKAGE,
    "@bytecodealliance/jco",
    "@bytecodealliance/preview2-shim",
    "rolldown",
    "typescript",
];

/// Lock files, each with the program that keeps it.
const MANAGERS: [(&str, &str); 4] = [
    ("package-lock.json", "npm"),
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
];

#[derive(Default, Deserialize, Hash)]
#[serde(default)]
pub struct Dependencies {
    #[serde(rename = "dependencies")]
    ordinary: BTreeMap<String, String>,
    #[serde(rename = "devDependencies")]
    for_development: BTreeMap<String, String>,
}

/// Runs the project's package manager if a package is missing, or if the lists or the lock file have changed.
pub fn if_changed(project: &Project, declared: &Dependencies) -> anyhow::Result<()> {
    let dir = &project.dir;
    let has_toolchain = toolchain(dir).is_some();
    let is_needed = |name: &&String| !(has_toolchain && KIT_TOOLS.contains(&name.as_str()));
    let for_development: Vec<_> = declared.for_development.keys().filter(is_needed).collect();
    let needed: Vec<_> = declared.ordinary.keys().chain(for_development.iter().copied()).collect();

    let stamp = project.kit_dir().join("installed");
    let is_current = fs::read_to_string(&stamp).is_ok_and(|old| old == fingerprint(dir, declared));
    if needed.iter().all(|name| is_current && installed(dir, name).is_some()) {
        return Ok(());
    }

    tool::output(Command::new("node").arg("--version"), INSTALL_NODE)?;
    let manager = lock_file(dir).map_or("npm", |(_, manager)| manager);
    let is_script = cfg!(windows) && manager != "bun";
    let mut install =
        Command::new(if is_script { format!("{manager}.cmd") } else { manager.into() });
    install.arg("install").current_dir(dir);
    // Nothing that can be bundled needs an install script, and those run a stranger's code outside the sandbox.
    install.env("npm_config_ignore_scripts", "true").env("YARN_ENABLE_SCRIPTS", "false");
    let how_to_get = if manager == "npm" {
        let tools_are_elsewhere =
            for_development.is_empty() && installed(dir, TOOL_PACKAGE).is_none();
        let development = if tools_are_elsewhere { "--omit=dev" } else { "--include=dev" };
        install.args([development, "--no-audit", "--no-fund", "--loglevel=error"]);
        INSTALL_NODE.to_owned()
    } else {
        format!("npm install --global {manager}")
    };
    let doing = format!("Installing the dependencies of {} with {manager}", project.name);
    tool::run(&doing, &mut install, &how_to_get, str::to_owned)?;
    project::write(&stamp, fingerprint(dir, declared).as_bytes())
}

/// The tool's package: where Node.js would find it, or else the one whose `src/cli.js` is linked on `PATH`.
pub fn toolchain(project: &Path) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let linked = env::split_paths(&path)
        .filter_map(|dir| Some(dir.join(TOOL).canonicalize().ok()?.ancestors().nth(2)?.into()));
    let mut packages = installed(project, TOOL_PACKAGE).into_iter().chain(linked);
    packages.find(|package| package.join("src/componentize.js").is_file())
}

fn installed(project: &Path, name: &str) -> Option<PathBuf> {
    let mut folders = project.ancestors().map(|dir| dir.join("node_modules").join(name));
    folders.find(|folder| folder.is_dir())
}

/// The project's own, or that of the workspace which it is in.
fn lock_file(project: &Path) -> Option<(PathBuf, &'static str)> {
    let packages = project.ancestors().filter(|dir| dir.join("package.json").is_file());
    let mut files =
        packages.flat_map(|dir| MANAGERS.map(|(file, manager)| (dir.join(file), manager)));
    files.find(|(file, _)| file.is_file())
}

fn fingerprint(project: &Path, declared: &Dependencies) -> String {
    let mut hasher = DefaultHasher::new();
    (declared, lock_file(project).and_then(|(file, _)| fs::read(file).ok())).hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
