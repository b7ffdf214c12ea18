//! Copies the files that a recorded call needs into its case. Only granted folders are read.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use planhost::{Effect, Failure, PluginInfo};
use serde_json::Value as Json;

use super::RecordedCall;
use super::secrets::Secrets;
use crate::notation::{self, Table};

const MOST_FILES: usize = 200;
const MAX_KIB: u64 = 1024;
/// A file's time comes from a coarser clock than a call's.
const CLOCK_STEP: Duration = Duration::from_millis(10);

/// By their names in the case. A folder has no contents.
type Copies = BTreeMap<String, Option<Vec<u8>>>;

pub(super) struct Files<'a> {
    call: &'a RecordedCall,
    effect: Effect,
    /// The absolute folders that the manifest asks for by name, which a case has in the same place.
    fixed: Vec<&'a Path>,
    copies: Copies,
    /// Files that the call may have written itself, and so may not have found there.
    held_back: Copies,
    /// Paths among the inputs, each with what the case has in its place.
    moved: Vec<(String, String)>,
    pub notes: Vec<String>,
}

/// A path in a granted folder.
struct Place {
    real: PathBuf,
    /// From the case's folder.
    name: PathBuf,
    is_fixed: bool,
}

impl<'a> Files<'a> {
    pub fn new(call: &'a RecordedCall, plugin: &'a PluginInfo, effect: Effect) -> Self {
        let dirs = plugin.capabilities.iter().filter(|asked| asked.kind.ends_with("-dir"));
        let fixed =
            dirs.map(|dir| Path::new(&dir.target)).filter(|dir| dir.is_absolute()).collect();
        let (copies, held_back) = Default::default();
        Self { call, effect, fixed, copies, held_back, moved: Vec::new(), notes: Vec::new() }
    }

    /// Copies what a text among the inputs names, and gives the text for the case.
    pub fn take_in(&mut self, text: &str) -> String {
        let Some(place) = self.locate(text) else { return text.into() };
        self.copy(&place, self.effect == Effect::Write);
        let leaves_folder = Path::new(text).components().any(|part| !is_plain(part));
        if place.is_fixed || !leaves_folder {
            return text.into();
        }
        let name = Some(place.name.to_string_lossy()).filter(|name| !name.is_empty());
        let name = name.map_or(".".into(), String::from);
        self.moved.push((text.into(), name.clone()));
        name
    }

    /// A text among the outputs, with the paths that the call gives when it runs as a case.
    pub fn as_in_case(&self, text: &str) -> String {
        let text =
            self.moved.iter().fold(text.to_owned(), |text, (old, new)| text.replace(old, new));
        match self.call.setup.dir.to_str() {
            Some(dir) if dir != "/" && self.effect != Effect::Pure => text.replace(dir, "$DIR"),
            _ => text,
        }
    }

    /// After a rehearsal in `folder` that ended otherwise than the call. Whether there is more to try.
    pub fn add_missed(&mut self, error: Option<&Failure>, folder: &Path) -> bool {
        let before = self.copies.len();
        let path = || error?.details.as_ref()?.as_object()?.get("path")?.as_str();
        let path =
            path().map(|path| Path::new(path).strip_prefix(folder).unwrap_or(Path::new(path)));
        if let Some(place) = path.and_then(|path| self.locate(path.to_str()?)) {
            self.copy(&place, false);
        }
        if self.copies.len() == before {
            for (name, contents) in std::mem::take(&mut self.held_back) {
                self.note_change(&name);
                self.copies.insert(name, contents);
            }
        }
        self.copies.len() > before
    }

    /// The case's `[files]`.
    pub fn table(&self, secrets: &Secrets) -> Table {
        let entry = |(name, contents): (&String, &Option<Vec<u8>>)| match contents {
            Some(bytes) => Some(match notation::from_contents(bytes) {
                Json::String(text) => (name.clone(), secrets.mask(&text).into()),
                encoded => (name.clone(), encoded),
            }),
            None => {
                let name = format!("{name}/");
                let is_implied = self.copies.keys().any(|other| other.starts_with(&name));
                (name != "/" && !is_implied).then(|| (name, true.into()))
            }
        };
        self.copies.iter().filter_map(entry).collect()
    }

    /// `None` unless the text can be the path of something in a granted folder, or of a new file there.
    fn locate(&self, text: &str) -> Option<Place> {
        let setup = &self.call.setup;
        if self.effect == Effect::Pure || text.is_empty() {
            return None;
        }
        let mut seen = PathBuf::new();
        for part in setup.dir.join(text).components() {
            match part {
                Component::ParentDir => _ = seen.pop(),
                part => seen.push(part),
            }
        }
        let folders = setup.folders.iter().filter(|(_, guest)| seen.starts_with(guest));
        let (host, guest) = folders.max_by_key(|(_, guest)| guest.as_os_str().len())?;
        let inside = seen.strip_prefix(guest).ok()?;
        let real = host.join(inside);
        let new_file =
            || real.parent().filter(|parent| parent.parent().is_some())?.canonicalize().ok();
        let existing = real.canonicalize().ok().or_else(new_file)?;
        let is_fixed = self.fixed.iter().any(|dir| seen.starts_with(dir));
        let name = match seen.strip_prefix(if is_fixed { Path::new("/") } else { &setup.dir }) {
            Ok(name) => name.to_owned(),
            Err(_) => {
                Path::new(guest.file_name().unwrap_or_default()).iter().chain(inside).collect()
            }
        };
        existing.starts_with(host).then_some(Place { real, name, is_fixed })
    }

    fn copy(&mut self, place: &Place, holds_back_changed: bool) {
        let parent = place.name.parent().unwrap_or(Path::new(""));
        self.copies.insert(parent.to_string_lossy().into(), None);
        if !place.real.exists() {
            return;
        }
        let mut found = Vec::new();
        if let Err(error) = self.read(&place.real, &place.name, &mut found) {
            let note = format!("`{}` is not copied: {error}.", place.real.display());
            return self.note(note);
        }
        for (name, contents, is_changed) in found {
            if is_changed && holds_back_changed {
                self.held_back.insert(name, contents);
                continue;
            }
            if is_changed && contents.is_some() {
                self.note_change(&name);
            }
            self.held_back.remove(&name);
            self.copies.insert(name, contents);
        }
    }

    /// Adds each name with its contents, and whether it has changed since the call began.
    fn read(
        &self,
        real: &Path,
        name: &Path,
        found: &mut Vec<(String, Option<Vec<u8>>, bool)>,
    ) -> io::Result<()> {
        let metadata = fs::metadata(real)?;
        let is_changed = metadata.modified()? + CLOCK_STEP > self.call.began;
        let others = self.copies.values().chain(found.iter().map(|(_, contents, _)| contents));
        let bytes =
            others.flatten().map(|contents| contents.len() as u64).sum::<u64>() + metadata.len();
        if self.copies.len() + found.len() >= MOST_FILES || bytes > MAX_KIB << 10 {
            let limit = format!("a case takes {MOST_FILES} files and {MAX_KIB} KiB at most");
            return Err(io::Error::other(limit));
        }
        let contents = metadata.is_file().then(|| fs::read(real)).transpose()?;
        found.push((name.to_string_lossy().into(), contents, is_changed));
        if metadata.is_dir() {
            for entry in fs::read_dir(real)? {
                let entry = entry?;
                // Hidden files often hold secrets, and a link may lead out of the granted folder.
                let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
                let kind = entry.file_type()?;
                if !is_hidden && (kind.is_file() || kind.is_dir()) {
                    self.read(&entry.path(), &name.join(entry.file_name()), found)?;
                }
            }
        }
        Ok(())
    }

    fn note_change(&mut self, name: &str) {
        self.note(format!("`{name}` is copied as it is now, and may have changed since the call."));
    }

    fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}

fn is_plain(part: Component) -> bool {
    matches!(part, Component::Normal(_) | Component::CurDir)
}
