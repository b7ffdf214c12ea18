//! Reads what `pyproject.toml` declares, and installs it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::Context as _;
use serde::Deserialize;

use super::environment::{Environment, INSTALL_PYTHON, children};
use crate::author::project::{Project, shown};
use crate::author::tool;
use crate::input::files;

/// The Python that plugins run on, whatever the author's is.
const PYTHON_VERSION: &str = "3.14";
/// The build provides these itself.
const PROVIDED: [&str; 2] = ["planhost", "componentize-py"];

pub struct Dependencies {
    pub requirements: Vec<String>,
    /// The packages and standard modules that the build is not to refuse.
    pub unchecked: Vec<String>,
}

#[derive(Deserialize)]
struct PyProject {
    project: ProjectTable,
    #[serde(default)]
    tool: Tools,
}

#[derive(Deserialize)]
struct ProjectTable {
    #[serde(default)]
    dependencies: Vec<String>,
}

#[derive(Default, Deserialize)]
struct Tools {
    #[serde(default)]
    planhost: Options,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Options {
    unchecked: Vec<String>,
}

impl Dependencies {
    pub fn of(project: &Project) -> anyhow::Result<Self> {
        let marker = project.dir.join(project.kit.marker());
        let PyProject { project: table, tool } = toml::from_str(&files::text(&marker)?)
            .with_context(|| format!("cannot use {}", shown(&marker).display()))?;
        let mut requirements = table.dependencies;
        requirements.retain(|requirement| !PROVIDED.contains(&&*name_in(requirement)));
        // A plugin has no system to take time zones from, so `zoneinfo` needs this package, as it does on Windows.
        if !requirements.is_empty() || mentions_zoneinfo(project.dir.join("src")) {
            requirements.push("tzdata".into());
        }
        requirements.sort();
        Ok(Self { requirements, unchecked: tool.planhost.unchecked })
    }

    /// Leaves them in `target`, and nothing else.
    pub fn install(
        &self,
        project: &Project,
        environment: &Environment,
        target: &Path,
    ) -> anyhow::Result<()> {
        let pip = |options: &[&str]| {
            remove(target)?;
            let mut command = environment.pip_install(target);
            command.current_dir(&project.dir).args(options).arg("--").args(&self.requirements);
            anyhow::Ok(command)
        };
        let spinner = tool::announce(&format!("Installing the dependencies of {}", project.name));
        let mut wheels = pip(&["--python-version", PYTHON_VERSION, "--only-binary", ":all:"])?;
        if tool::output(&mut wheels, INSTALL_PYTHON)?.status.success() {
            return Ok(());
        }
        drop(spinner);
        // pip takes a package's source, or an older wheel, only for the Python that it runs on.
        let doing = format!(
            "Not all have a wheel for Python {PYTHON_VERSION}; trying their other releases"
        );
        tool::run(&doing, &mut pip(&[])?, INSTALL_PYTHON, str::to_owned)
    }
}

/// Removes a folder, if it is there.
pub fn remove(dir: &Path) -> anyhow::Result<()> {
    match fs::remove_dir_all(dir) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.with_context(|| format!("cannot remove {}", dir.display())),
    }
}

fn name_in(requirement: &str) -> String {
    let is_in_name = |c: &char| c.is_ascii_alphanumeric() || "-_.".contains(*c);
    requirement
        .trim()
        .chars()
        .take_while(is_in_name)
        .collect::<String>()
        .to_lowercase()
        .replace('_', "-")
}

fn mentions_zoneinfo(path: PathBuf) -> bool {
    if path.extension().is_some_and(|extension| extension == "py") {
        return fs::read(path)
            .is_ok_and(|source| String::from_utf8_lossy(&source).contains("zoneinfo"));
    }
    children(path).any(mentions_zoneinfo)
}
