//! A plugin's folder.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context as _, bail, ensure};
use clap::ValueEnum as _;

use super::kit::{Kit, Language, WIT};
use crate::files;

const KIT_DIR: &str = ".planhost";

pub struct Project {
    /// Absolute.
    pub dir: PathBuf,
    pub name: String,
    pub kit: &'static dyn Kit,
}

impl Project {
    /// The project in `dir`; without one, in the current folder or the nearest above it.
    pub fn find(dir: Option<&Path>) -> anyhow::Result<Self> {
        let given = dir.unwrap_or(Path::new("."));
        let start =
            given.canonicalize().with_context(|| format!("cannot open {}", given.display()))?;
        for dir in start.ancestors().take(if dir.is_some() { 1 } else { usize::MAX }) {
            for language in Language::value_variants() {
                if let Some(project) = Self::open(dir, language.kit())? {
                    return Ok(project);
                }
            }
        }
        bail!(
            "{} is not a plugin's folder; `planhost new NAME` makes one, and `planhost test FILE.wasm` needs none",
            start.display()
        )
    }

    fn open(dir: &Path, kit: &'static dyn Kit) -> anyhow::Result<Option<Self>> {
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
        Ok(Some(Self { dir: dir.to_owned(), name, kit }))
    }

    pub fn wasm(&self) -> PathBuf {
        self.dir.join(format!("{}.wasm", self.name))
    }

    pub fn kit_dir(&self) -> PathBuf {
        self.dir.join(KIT_DIR)
    }

    pub fn build(&self) -> anyhow::Result<()> {
        self.write_kit()?;
        self.kit.build(self)
    }

    /// Makes the project's SDK this binary's, also in a fresh clone that has none.
    pub fn write_kit(&self) -> anyhow::Result<()> {
        let wit = [("wit/plugin.wit", WIT)];
        let kit_dir = self.kit_dir();
        wit.iter()
            .chain(self.kit.carried())
            .try_for_each(|(path, text)| write(&kit_dir.join(path), text.as_bytes()))
    }
}

/// Leaves a file alone that is as it should be, so that tools do not build it again.
pub fn write(path: &Path, contents: &[u8]) -> anyhow::Result<()> {
    if fs::read(path).is_ok_and(|old| old == contents) {
        return Ok(());
    }
    let write = || -> io::Result<()> {
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(path, contents)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// A name has to suit a folder, a plan and every language's package.
pub fn validate_name(name: &str) -> anyhow::Result<()> {
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
    };
    ensure!(
        name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.split(['_', '-']).all(is_word)
            && name.len() <= 64,
        "`{name}` cannot name a plugin: start with a lower-case letter, go on with those, digits and single `_` or `-` \
         between them, and stay within 64 characters, as in `pdf_text`"
    );
    Ok(())
}

/// `path` from the current folder, if it lies there.
pub fn shown(path: &Path) -> PathBuf {
    let here = env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).to_owned()
}
