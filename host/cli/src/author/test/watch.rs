//! `planhost test --watch`: waits until a file that the tests depend on has changed.
//!
//! An event only ends the wait. Whether anything has changed is decided by the files' contents, so
//! that neither a save without an edit nor the build's own output starts the tests again.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::hash::{DefaultHasher, Hash as _, Hasher as _};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::Context as _;
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher as _};

/// An editor may save in several steps, and a formatter may follow it.
const QUIET: Duration = Duration::from_millis(30);
const LONGEST_SAVE: Duration = Duration::from_millis(500);
/// Folders that tools fill, by their names and by a file in them.
const GENERATED: [&str; 3] = ["target", "node_modules", "__pycache__"];
const SIGNS_OF_GENERATED: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];
/// The top of a project also has what the tests leave, such as the component, reports and logs.
const SOURCE_ENDINGS: [&str; 7] = ["rs", "py", "js", "mjs", "cjs", "ts", "toml"];
/// A larger file is known by its size and time.
const MAX_HASHED: u64 = 1 << 20;

/// What the tests depend on.
pub struct Watched {
    pub project: Option<PathBuf>,
    /// Files and folders. They need not exist.
    pub others: Vec<PathBuf>,
    /// A file that the tests write.
    pub report: Option<PathBuf>,
}

pub struct Watch {
    watched: Watched,
    watcher: RecommendedWatcher,
    events: Receiver<()>,
    files: BTreeMap<PathBuf, u64>,
}

#[derive(Default)]
struct Scan {
    folders: BTreeSet<PathBuf>,
    /// The real paths of those that were read, since a link may lead back to a folder above it.
    visited: BTreeSet<PathBuf>,
    /// Each with its fingerprint.
    files: BTreeMap<PathBuf, u64>,
}

impl Watch {
    pub fn start(watched: Watched) -> anyhow::Result<Self> {
        let (sender, events) = mpsc::channel();
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                _ = sender.send(());
            }
        });
        let watcher = watcher.context("cannot watch for changes")?;
        let mut watch = Self { watched, watcher, events, files: BTreeMap::new() };
        watch.changed_file()?;
        Ok(watch)
    }

    /// A file that has changed since the last wait, also while the tests ran.
    pub fn wait(&mut self) -> anyhow::Result<PathBuf> {
        loop {
            self.events.recv()?;
            let began = Instant::now();
            while self.events.recv_timeout(QUIET).is_ok() && began.elapsed() < LONGEST_SAVE {}
            if let Some(file) = self.changed_file()? {
                return Ok(file);
            }
        }
    }

    /// Folders are watched one by one, which keeps the system's few watches away from `target`.
    fn changed_file(&mut self) -> anyhow::Result<Option<PathBuf>> {
        for folder in self.watched.scan().folders {
            let watching = self.watcher.watch(&folder, RecursiveMode::NonRecursive);
            if folder.exists() {
                watching.with_context(|| format!("cannot watch {}", folder.display()))?;
            }
        }
        // Read again, since a new folder may have changed before it was watched.
        let old = std::mem::replace(&mut self.files, self.watched.scan().files);
        let mut all = self.files.keys().chain(old.keys());
        Ok(all.find(|file| old.get(*file) != self.files.get(*file)).cloned())
    }
}

impl Watched {
    fn scan(&self) -> Scan {
        let mut scan = Scan::default();
        if let Some(project) = &self.project {
            scan.add(project.clone(), true);
        }
        let absolute = |path: &PathBuf| std::path::absolute(path).ok();
        for path in self.others.iter().filter_map(absolute) {
            // An editor or a build replaces a file, which only its folder sees.
            scan.folders.extend(path.parent().map(Path::to_owned));
            scan.add(path, false);
        }
        if let Some(report) = self.report.as_ref().and_then(absolute) {
            scan.files.remove(&report);
        }
        scan
    }
}

impl Scan {
    fn add(&mut self, path: PathBuf, only_sources: bool) {
        let Ok(entries) = fs::read_dir(&path) else {
            return self.files.extend(fingerprint(&path).map(|fingerprint| (path, fingerprint)));
        };
        if !path.canonicalize().is_ok_and(|real| self.visited.insert(real)) {
            return;
        }
        self.folders.insert(path);
        for path in entries.flatten().map(|entry| entry.path()) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_ignored = name.starts_with(['.', '#'])
                || name.ends_with('~')
                || GENERATED.contains(&&*name)
                || SIGNS_OF_GENERATED.iter().any(|sign| path.join(sign).exists());
            let is_source = name == "package.json"
                || name.rsplit('.').next().is_some_and(|it| SOURCE_ENDINGS.contains(&it));
            if !is_ignored && (!only_sources || is_source || path.is_dir()) {
                self.add(path, false);
            }
        }
    }
}

fn fingerprint(file: &Path) -> Option<u64> {
    let (metadata, mut hasher) = (fs::metadata(file).ok()?, DefaultHasher::new());
    if metadata.is_file() && metadata.len() <= MAX_HASHED {
        fs::read(file).ok().hash(&mut hasher);
    } else {
        (metadata.len(), metadata.modified().ok()).hash(&mut hasher);
    }
    Some(hasher.finish())
}
