//! `publish`, `add` and `update`, and plugins that a config file names by their source.

mod adding;
mod aliases;
mod cosign;
mod logins;
mod plugin;
mod refusing;
mod registry;
mod signatures;
mod tools;
mod updating;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use sha2::{Digest as _, Sha256};

use crate::support::{Desk, Finished};

const CONFIG: &str = "c.toml";

/// A desk with a cache and Docker logins of its own, both empty at first.
struct Machine(Desk);

impl Machine {
    fn new() -> Self {
        Self(Desk::new())
    }

    /// Another machine with the same config file.
    fn with_config_of(other: &Self) -> Self {
        let machine = Self::new();
        machine.0.write(CONFIG, other.config());
        machine
    }

    fn cache(&self) -> PathBuf {
        self.0.path("cache")
    }

    fn program(&self, program: &str) -> Command {
        let mut command = self.0.program(program);
        command.env("PLANHOST_CACHE_DIR", self.cache()).env("DOCKER_CONFIG", self.0.path("docker"));
        command.env("HOME", self.0.path("")).env("PLANHOST_CONFIG", CONFIG);
        if self.0.path("roots.pem").exists() {
            command.env("SSL_CERT_FILE", self.0.path("roots.pem")).env_remove("SSL_CERT_DIR");
        }
        command
    }

    /// Runs the binary with the config file, and with arguments that hold no spaces.
    fn planhost(&self, line: &str) -> Finished {
        self.program("planhost").args(line.split(' ')).output().unwrap().into()
    }

    fn shell(&self, script: &str) -> Finished {
        self.program("sh").args(["-ec", script]).output().unwrap().into()
    }

    fn config(&self) -> String {
        self.0.read(CONFIG)
    }

    /// Which version of [`plugin::Tracker`] the table `name` loads.
    #[track_caller]
    fn version_of(&self, name: &str) -> String {
        let report = self.planhost(&format!("call {name}.version --no-journal")).exits(0);
        report.stdout.trim_end().to_owned()
    }

    /// Asserts that the command is refused with these words, and leaves the config file and the cache as they were.
    #[track_caller]
    fn refuses(&self, line: &str, words: &str) -> Finished {
        let state = || (std::fs::read(self.0.path(CONFIG)).ok(), files_in(&self.cache()));
        let before = state();
        let refused = self.planhost(line).exits(2).says(words);
        assert!(before == state(), "`{line}` changed the config file or the cache");
        refused
    }
}

/// The digest of each file below `dir`.
fn files_in(dir: &Path) -> BTreeMap<PathBuf, String> {
    let mut files = BTreeMap::new();
    for path in std::fs::read_dir(dir).into_iter().flatten().map(|entry| entry.unwrap().path()) {
        match std::fs::read(&path) {
            Ok(bytes) => _ = files.insert(path, sha256(bytes)),
            Err(_) => files.extend(files_in(&path)),
        }
    }
    files
}

fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

#[track_caller]
fn shows(finished: &Finished, texts: &[&str]) {
    for text in texts {
        assert!(finished.stdout.contains(text), "no {text:?} in:\n{}", finished.stdout);
    }
}
