//! The temporary folder of one run.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use planhost::{Grants, PluginInfo};
use serde_json::Value as Json;
use tempfile::TempDir;

use crate::error::{Problem, refuse};
use crate::notation::{self, Table};

/// Everything in a folder, by relative path; a directory has no contents.
pub type Snapshot = BTreeMap<PathBuf, Option<Vec<u8>>>;

pub struct Folder {
    path: PathBuf,
    _removed_on_drop: TempDir,
}

impl Folder {
    pub fn new(files: &Table) -> Result<Self, Problem> {
        let temporary = tempfile::Builder::new().prefix("planhost-test-").tempdir();
        let temporary =
            temporary.map_err(|error| Problem::from(error).at("cannot make a temporary folder"))?;
        let folder = Self {
            path: temporary.path().canonicalize()?.join("work"),
            _removed_on_drop: temporary,
        };
        fs::create_dir(&folder.path)?;
        for (name, written) in files {
            folder
                .create(name, written)
                .map_err(|problem| problem.at(format_args!("files.{name:?}")))?;
        }
        Ok(folder)
    }

    fn create(&self, name: &str, written: &Json) -> Result<(), Problem> {
        let path = self.inside(name)?;
        match (name.ends_with('/'), written) {
            (true, Json::Bool(true)) => fs::create_dir_all(path)?,
            (true, _) | (_, Json::Bool(_)) => {
                refuse!("a directory is written \"name/\" = true, a file with its contents")
            }
            (false, _) => {
                if let Some(parent) = path.parent() {
                    fs::create_dir_all(parent)?;
                }
                fs::write(path, notation::contents(written)?)?;
            }
        }
        Ok(())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Guests cannot create links, so a path of plain names stays inside.
    pub fn inside(&self, name: &str) -> Result<PathBuf, Problem> {
        if Path::new(name)
            .components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        {
            return Ok(self.path.join(name));
        }
        refuse!("the path must be relative and without `..`, to stay in the case's folder")
    }

    /// The folder itself, and a part of it for each directory that a plugin asks for by name.
    pub fn grants(&self, plugins: &[PluginInfo]) -> Result<Grants, Problem> {
        let mut grants = Grants::default().allow_write(&self.path);
        let asked = plugins.iter().flat_map(|plugin| &plugin.capabilities);
        for asked in asked.filter(|asked| asked.kind.ends_with("-dir") && asked.target != "*") {
            let Ok(dir) = self.inside(asked.target.trim_start_matches('/')) else { continue };
            fs::create_dir_all(&dir)?;
            if asked.target.starts_with('/') {
                grants = grants.allow_write(format!("{}::{}", dir.display(), asked.target));
            }
        }
        Ok(grants)
    }

    pub fn snapshot(&self) -> io::Result<Snapshot> {
        let (mut snapshot, mut dirs) = (Snapshot::new(), vec![PathBuf::new()]);
        while let Some(dir) = dirs.pop() {
            for entry in fs::read_dir(self.path.join(&dir))? {
                let entry = entry?;
                let path = dir.join(entry.file_name());
                if entry.file_type()?.is_dir() {
                    dirs.push(path.clone());
                    snapshot.insert(path, None);
                } else {
                    snapshot.insert(path, Some(fs::read(entry.path())?));
                }
            }
        }
        Ok(snapshot)
    }

    /// `text` with the folder's path, which differs in each run, as `$DIR`.
    pub fn abbreviate(&self, text: &str) -> String {
        text.replace(&*self.path.to_string_lossy(), "$DIR")
    }
}
