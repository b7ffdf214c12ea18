//! Skips a build whose inputs are unchanged.
//!
//! No two snapshots of an interpreter have the same bytes, so a needless build would also make the host compile again.

use std::collections::BTreeSet;
use std::fs;
use std::hash::{DefaultHasher, Hash as _, Hasher as _};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Context as _;

use super::project::{self, Project};

/// Has `make` write the component to the path that it gets, unless the last one is of the same inputs.
///
/// `inputs` lists files and folders, beside the marker and the kit. It is asked again afterwards, as a build may find more.
pub fn build_if_stale(
    project: &Project,
    inputs: impl Fn() -> Vec<PathBuf>,
    make: impl FnOnce(&Path) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let (stamp, wasm) = (project.kit_dir().join("stamp"), project.wasm());
    let files = || {
        let mut files = BTreeSet::new();
        inputs()
            .into_iter()
            .chain([project.dir.join(project.kit.marker())])
            .for_each(|path| collect(path, &mut files));
        files
    };
    if fs::read_to_string(&stamp).is_ok_and(|old| old == fingerprint(project, &files())) {
        return Ok(());
    }

    // Whoever loads the component meanwhile gets the old one or the new one, whole.
    let draft = project.kit_dir().join(format!("draft-{}.wasm", std::process::id()));
    let started = Some(SystemTime::now());
    make(&draft)?;
    fs::rename(&draft, &wasm).with_context(|| format!("cannot write {}", wasm.display()))?;
    let files = files();
    let edited_meanwhile = files.iter().any(|file| modified(file) > started);
    project::write(
        &stamp,
        if edited_meanwhile { String::new() } else { fingerprint(project, &files) }.as_bytes(),
    )
}

fn collect(path: PathBuf, files: &mut BTreeSet<PathBuf>) {
    match fs::read_dir(&path) {
        Ok(_) if path.ends_with("__pycache__") => {}
        Ok(entries) => entries.flatten().for_each(|entry| collect(entry.path(), files)),
        Err(_) => _ = files.insert(path),
    }
}

fn fingerprint(project: &Project, files: &BTreeSet<PathBuf>) -> String {
    let mut hasher = DefaultHasher::new();
    (project.kit.carried(), modified(&project.wasm())).hash(&mut hasher);
    for file in files {
        (file, fs::read(file).ok()).hash(&mut hasher);
    }
    format!("{:016x}", hasher.finish())
}

fn modified(file: &Path) -> Option<SystemTime> {
    fs::metadata(file).and_then(|metadata| metadata.modified()).ok()
}
