//! An undo of `fs` loses nobody's work, whatever happens around the run.

mod conflicts;
#[cfg(target_os = "linux")]
mod disks;
mod folders;
mod kills;
mod permissions;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::{Desk, Finished, eventually};

/// The text of each file by its path. A folder's path ends in a slash.
type Files = BTreeMap<String, String>;

/// A step of `fs` with an undo.
fn undoable(action: &str, mut args: Value) -> Value {
    args["undo_on_failure"] = json!(true);
    json!({"action": format!("fs.{action}"), "args": args})
}

fn write(path: &str, text: &str) -> Value {
    undoable("write_text", json!({"path": path, "text": text}))
}

fn append(path: &str, text: &str) -> Value {
    undoable("append_text", json!({"path": path, "text": text}))
}

fn fail() -> Value {
    json!({"action": "core.fail", "args": {"message": "as planned"}})
}

/// Fills `data` with the files that [`every_change`] works on. Each holds a line of its own.
fn make_originals(desk: &Desk) {
    let names = ["text", "log", "source", "target", "moving", "mover", "under", "doomed"];
    for name in names.into_iter().chain(["folder/inner/file", "tree/inner/leaf"]) {
        desk.write(&format!("data/{name}"), format!("original {name}\n"));
    }
}

fn every_change() -> Vec<Value> {
    vec![
        write("data/text", "run 1\n"),
        append("data/log", "run 2\n"),
        write("data/new/deep/file", "run 3\n"),
        undoable("copy", json!({"from": "data/source", "to": "data/target", "overwrite": true})),
        undoable("copy", json!({"from": "data/folder", "to": "data/copied"})),
        undoable("move", json!({"from": "data/moving", "to": "data/moved/file"})),
        undoable("move", json!({"from": "data/mover", "to": "data/under", "overwrite": true})),
        undoable("remove", json!({"path": "data/doomed"})),
        undoable("remove", json!({"path": "data/tree", "recursive": true})),
        undoable("make_dir", json!({"path": "data/made/deep"})),
        append("data/fresh", "run 4\n"),
        append("data/text", "run 5\n"),
        write("data/text", "run 6\n"),
    ]
}

fn files_in(folder: &Path) -> Files {
    let mut files = Files::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            let inner = files_in(&entry.path());
            files.extend(inner.into_iter().map(|(path, text)| (format!("{name}/{path}"), text)));
            files.insert(format!("{name}/"), String::new());
        } else {
            files.insert(name, fs::read_to_string(entry.path()).unwrap());
        }
    }
    files
}

fn data(desk: &Desk) -> Files {
    files_in(&desk.path("data"))
}

fn is_side_file(path: &str) -> bool {
    path.contains(".planhost-")
}

/// Copies the content alone, as `cp -r` does.
fn copy_folder(desk: &Desk, from: &str, to: &str) {
    assert!(desk.program("cp").args(["-R", from, to]).status().unwrap().success());
}

fn rename(desk: &Desk, from: &str, to: &str) {
    fs::rename(desk.path(from), desk.path(to)).unwrap();
}

fn recover(desk: &Desk) -> Finished {
    desk.planhost(&["recover", "--json"])
}

/// The errors of a report's hooks.
fn hook_errors(report: &Value) -> Vec<&Value> {
    report["cleanups"].as_array().unwrap().iter().filter_map(|hook| hook.get("error")).collect()
}

/// The real binary at work. A test that fails leaves no process.
struct Running(Child);

impl Running {
    fn start(desk: &Desk, args: &[&str]) -> Self {
        let mut command = desk.command(args);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        Self(command.spawn().unwrap())
    }

    /// Makes these steps, and then waits for a confirmation before the steps in `later`.
    fn held(desk: &Desk, steps: &[Value], later: &[Value]) -> Self {
        let make_dir = |path| json!({"action": "fs.make_dir", "args": {"path": path}});
        let marks = [make_dir("signal/held"), make_dir("signal/released")];
        desk.write("plan.json", json!([steps, &marks, later].concat()).to_string());
        fs::create_dir_all(desk.path("data")).unwrap();
        fs::create_dir_all(desk.path("signal")).unwrap();
        let grants = ["--allow-read", ".", "--allow-write", "data", "--allow-write", "signal"];
        let run = ["run", "plan.json", "--confirm", "--json"];
        let mut running = Self::start(desk, &[&run[..], &grants].concat());
        let answers = "y\n".repeat(steps.len() + 1);
        running.0.stdin.as_ref().unwrap().write_all(answers.as_bytes()).unwrap();
        eventually(|| desk.path("signal/held").exists() || running.has_ended());
        assert!(!running.has_ended(), "a step failed");
        running
    }

    fn has_ended(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }

    /// Lets a held run go on. Gives its exit status and report.
    fn release(mut self) -> (i32, Value) {
        self.0.stdin.take().unwrap().write_all(b"a\n").unwrap();
        let report = serde_json::from_reader(self.0.stdout.take().unwrap()).unwrap();
        (self.0.wait().unwrap().code().unwrap(), report)
    }

    /// `kill -9`. Whether that is what ended it.
    fn kill(mut self) -> bool {
        self.0.kill().unwrap();
        self.0.wait().unwrap().code().is_none()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

fn die_after(desk: &Desk, steps: &[Value]) {
    assert!(Running::held(desk, steps, &[]).kill());
}
