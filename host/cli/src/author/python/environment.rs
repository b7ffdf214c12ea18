//! The author's own Python, which only installs packages and tools.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::author::project::Project;

pub const INSTALL_PYTHON: &str = "your system's package manager, as Python 3 with pip";
pub const SCRIPTS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

/// The project's virtual environment, or else the active one, if there is either.
pub struct Environment {
    venv: Option<PathBuf>,
}

impl Environment {
    pub fn of(project: &Project) -> Self {
        let own = Some(project.dir.join(".venv")).filter(|venv| venv.is_dir());
        Self { venv: own.or_else(|| std::path::absolute(env::var_os("VIRTUAL_ENV")?).ok()) }
    }

    /// A program of the virtual environment.
    pub fn script(&self, name: &str) -> Option<PathBuf> {
        let path = self.venv.as_ref()?.join(SCRIPTS).join(name);
        Some(path.with_extension(env::consts::EXE_EXTENSION)).filter(|path| path.is_file())
    }

    /// `pip install` into a folder, outside every environment. The requirements are still to be added.
    pub fn pip_install(&self, target: &Path) -> Command {
        // An environment that uv made has no pip.
        let python = self.script("pip").and_then(|_| self.script("python"));
        let mut command = Command::new(python.unwrap_or("python3".into()));
        command.args([
            "-m",
            "pip",
            "install",
            "--quiet",
            "--no-input",
            "--no-compile",
            "--no-warn-conflicts",
        ]);
        command.arg("--target").arg(target);
        command.envs([
            ("PIP_USER", "0"),
            ("PIP_REQUIRE_VIRTUALENV", "0"),
            ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
        ]);
        command
    }

    pub fn site_packages(&self) -> Option<PathBuf> {
        let venv = self.venv.as_ref()?;
        let libraries = children(venv.join("lib")).chain([venv.join("Lib")]);
        libraries.map(|dir| dir.join("site-packages")).find(|dir| dir.is_dir())
    }

    /// Each installed package has a file that holds the hashes of all its others.
    pub fn package_records(&self) -> impl Iterator<Item = PathBuf> {
        let packages = self.site_packages().into_iter().flat_map(children);
        packages.map(|package| package.join("RECORD")).filter(|record| record.is_file())
    }
}

/// None for a file, or a folder that cannot be read.
pub fn children(dir: PathBuf) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
}
