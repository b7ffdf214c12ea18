//! The config file on disk: read once, and replaced whole in the encoding that it had.

use std::fs::{self, File};
use std::io::{self, Write as _};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context as _, ensure};
use planhost_config::Config;
use tempfile::NamedTempFile;

use crate::options::Shared;
use crate::render::one_line;
use crate::setup;

const BOM: char = '\u{feff}';

pub struct ConfigFile {
    path: PathBuf,
    /// `None` if there is no file yet.
    bytes: Option<Vec<u8>>,
    pub config: Config,
    /// What [`save`](Self::save) writes.
    pub text: String,
}

impl ConfigFile {
    /// A file that does not exist yet counts as empty.
    pub fn open(shared: &Shared) -> anyhow::Result<Self> {
        let path = setup::config_file(shared).context("name the config file with --config")?;
        let path = std::path::absolute(path)?;
        if !path.exists() {
            let dir = path.parent().unwrap_or(&path);
            ensure!(dir.is_dir(), "there is no folder {} for the config file", dir.display());
            return Ok(Self { path, bytes: None, config: Config::default(), text: String::new() });
        }
        let config = Config::read(&path)?;
        let bytes = fs::read(&path)?;
        let text = planhost_plan::text::decode(&bytes)?;
        Ok(Self { path, bytes: Some(bytes), config, text })
    }

    pub fn exists(&self) -> bool {
        self.bytes.is_some()
    }

    /// For messages.
    pub fn name(&self) -> String {
        one_line(&self.path.file_name().unwrap_or_default().to_string_lossy()).into_owned()
    }

    /// How the config file names a file that the user typed: from its own folder, so that both can
    /// move together. An absolute path outside that folder stays absolute.
    pub fn path_to(&self, typed: &Path) -> anyhow::Result<String> {
        let (here, there) = (real_parent(&self.path)?, real_parent(typed)?);
        let path = if typed.is_absolute() && !there.starts_with(&here) {
            typed.to_owned()
        } else {
            let shared = here.iter().zip(&there).take_while(|(a, b)| a == b).count();
            let up = here.components().skip(shared).map(|_| Component::ParentDir);
            let dir: PathBuf = up.chain(there.components().skip(shared)).collect();
            dir.join(typed.file_name().unwrap_or_default())
        };
        let text = path.to_str().map(str::to_owned);
        text.with_context(|| format!("the path {} is not UTF-8, as TOML must be", path.display()))
    }

    /// Writes all of the text or nothing, and never over what someone else has written meanwhile.
    pub fn save(&self) -> anyhow::Result<()> {
        let saved = match &self.bytes {
            Some(old) => self.replace(old),
            None => File::create_new(&self.path)
                .and_then(|mut file| file.write_all(self.text.as_bytes())),
        };
        saved.with_context(|| format!("cannot write {}", self.path.display()))
    }

    fn replace(&self, old: &[u8]) -> io::Result<()> {
        // A symbolic link stays one.
        let path = fs::canonicalize(&self.path)?;
        let locked = File::open(&path)?;
        let permissions = locked.metadata()?.permissions();
        if permissions.readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        let mut new = NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        new.write_all(&encode_like(old, &self.text))?;
        new.as_file().set_permissions(permissions)?;
        new.as_file().sync_all()?;
        locked.lock()?;
        if fs::read(&path)? != old {
            return Err(io::Error::other("it has changed since it was read; try again"));
        }
        new.persist(&path)?;
        Ok(())
    }
}

fn real_parent(file: &Path) -> io::Result<PathBuf> {
    let file = std::path::absolute(file)?;
    fs::canonicalize(file.parent().unwrap_or(&file))
}

fn encode_like(old: &[u8], text: &str) -> Vec<u8> {
    let marked = format!("{BOM}{text}");
    match old {
        [0xFF, 0xFE, ..] => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xFE, 0xFF, ..] => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        [0xEF, 0xBB, 0xBF, ..] => marked.into(),
        _ => text.into(),
    }
}
