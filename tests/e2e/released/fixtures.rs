//! Reads the recorded files, and sets them up at a desk.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::{Desk, Finished, checkout};

/// Stands for the desk in recorded paths.
pub const RECORDED_DESK: &str = "/the-desk";

pub fn fixture(path: &str) -> PathBuf {
    checkout("tests/e2e/released").join(path)
}

pub fn real_path(desk: &Desk) -> String {
    desk.path("").canonicalize().unwrap().to_str().unwrap().to_owned()
}

/// A recorded JSON file, with its paths moved to this desk.
pub fn recorded(path: &str, desk: &Desk) -> Value {
    let text = std::fs::read_to_string(fixture(path)).unwrap();
    serde_json::from_str(&text.replace(RECORDED_DESK, &real_path(desk))).unwrap()
}

pub fn decompressed(path: &str) -> Vec<u8> {
    let program = if path.ends_with(".xz") { "xz" } else { "gzip" };
    let output = Command::new(program).arg("-dc").arg(fixture(path)).output().unwrap();
    assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// Makes the recorded `files` in `folder`. A name that ends in a slash is an empty folder.
pub fn make_files(desk: &Desk, folder: &str, files: &Value) {
    for (name, text) in files.as_object().unwrap() {
        let path = format!("{folder}/{name}");
        if name.ends_with('/') {
            std::fs::create_dir_all(desk.path(&path)).unwrap();
        } else {
            desk.write(&path, text.as_str().unwrap());
        }
    }
}

/// Every file and empty folder below `dir`.
pub fn leaves_under(dir: &Path) -> Vec<PathBuf> {
    let mut leaves = Vec::new();
    for entry in std::fs::read_dir(dir).unwrap() {
        let path = entry.unwrap().path();
        let inside = if path.is_dir() { leaves_under(&path) } else { Vec::new() };
        if inside.is_empty() {
            leaves.push(path);
        }
        leaves.extend(inside);
    }
    leaves
}

/// The JSON documents that a command printed.
pub fn documents(finished: &Finished) -> Value {
    let stream = serde_json::Deserializer::from_str(&finished.stdout).into_iter::<Value>();
    stream
        .map(|document| document.unwrap_or_else(|error| panic!("{error}: {finished:?}")))
        .collect()
}
