//! The edit loop of a plugin's author: change a function, run `planhost test`, get the result.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::measure::Target::{self, AtMost};
use crate::measure::{interleave, show_absent};
use crate::rig::{Rig, time_command};

const RELEASE: &str = "BENCH_RELEASE";
const LANGUAGES: [(&str, &str, usize); 3] =
    [("rust", "src/lib.rs", 9), ("python", "src/plugin.py", 3), ("js", "src/plugin.js", 3)];
/// Every starter has this message, and no case compares it.
const MESSAGE: &str = "there is no one to greet";

/// A new project, with a cache of its own.
struct Project {
    binary: PathBuf,
    home: PathBuf,
    source: PathBuf,
}

pub fn all(rig: &Rig) {
    let Some(release) = std::env::var_os(RELEASE).map(PathBuf::from) else {
        return show_absent("The edit loop", RELEASE);
    };
    for (language, source, rounds) in LANGUAGES {
        let binaries = [("now", env!("CARGO_BIN_EXE_planhost").into()), ("then", release.clone())];
        let [now, then] = binaries.map(|(name, binary)| {
            Project::new(binary, rig.path(&format!("{language}-{name}")), language, source)
        });
        // The round that warms up is the first build.
        let [edited, released, unchanged] = interleave(
            rounds,
            [&mut || now.edit_and_test(), &mut || then.edit_and_test(), &mut || now.test()],
        );
        edited.millis().show(
            &format!("`planhost test` after an edit, {language}"),
            " ms",
            Target::None,
        );
        edited.over(&released).show("… against the release", "×", AtMost(0.5));
        unchanged.millis().show("… with nothing changed", " ms", Target::None);
    }
}

impl Project {
    fn new(binary: PathBuf, home: PathBuf, language: &str, source: &str) -> Self {
        fs::create_dir(&home).unwrap();
        let project = Self { binary, source: home.join("hello").join(source), home };
        time_command(&mut project.command(&["new", "hello", "--lang", language]));
        project
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(args).current_dir(&self.home).env_remove("CARGO_TARGET_DIR");
        command.env("PLANHOST_CACHE_DIR", self.home.join("cache"));
        command
    }

    /// A longer message changes the function's code too, and gives a component that no cache has seen.
    fn edit_and_test(&self) -> f64 {
        let source = fs::read_to_string(&self.source).unwrap();
        assert!(source.contains(MESSAGE), "{} has changed", self.source.display());
        fs::write(&self.source, source.replace(MESSAGE, &format!("{MESSAGE}!"))).unwrap();
        self.test()
    }

    fn test(&self) -> f64 {
        time_command(&mut self.command(&["test", "hello"]))
    }
}
