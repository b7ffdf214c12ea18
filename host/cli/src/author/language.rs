//! The languages, and which of them a folder's plugin is written in.

use std::path::Path;

use anyhow::{Context as _, bail};
use clap::ValueEnum as _;

use super::project::{KIT_DIR, Kit, Project, shown, validate_name};
use crate::input::files;

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum Language {
    #[default]
    Rust,
    #[value(alias = "py")]
    Python,
    #[value(alias = "javascript")]
    Js,
}

impl Language {
    pub fn kit(self) -> &'static dyn Kit {
        match self {
            Self::Rust => &super::rust::Rust,
            Self::Python => &super::python::Python,
            Self::Js => &super::js::Js,
        }
    }
}

/// The project in `dir`; without one, in the current folder or the nearest above it.
pub fn find_project(dir: Option<&Path>) -> anyhow::Result<Project> {
    let given = dir.unwrap_or(Path::new("."));
    let start = given.canonicalize().with_context(|| format!("cannot open {}", given.display()))?;
    for dir in start.ancestors().take(if dir.is_some() { 1 } else { usize::MAX }) {
        for language in Language::value_variants() {
            if let Some(project) = open_project(dir, language.kit())? {
                return Ok(project);
            }
        }
    }
    bail!(
        "{} is not a plugin's folder; `planhost new NAME` makes one, and `planhost test FILE.wasm` needs none",
        start.display()
    )
}

fn open_project(dir: &Path, kit: &'static dyn Kit) -> anyhow::Result<Option<Project>> {
    let marker = dir.join(kit.marker());
    if !marker.is_file() {
        return Ok(None);
    }
    let text = files::text(&marker)?;
    // Any project of the language has this file, and a build writes into the folder.
    if !["planhost-sdk", KIT_DIR, "componentize"].iter().any(|sign| text.contains(sign))
        && !dir.join(KIT_DIR).is_dir()
    {
        return Ok(None);
    }
    let name = kit.name(&text).and_then(|name| validate_name(&name).map(|()| name));
    let name = name.with_context(|| format!("cannot use {}", shown(&marker).display()))?;
    Ok(Some(Project { dir: dir.to_owned(), name, kit }))
}
