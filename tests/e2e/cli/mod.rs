//! The command line: `run`, `check`, `list`, `call`, the config file, and the examples.

mod checking;
mod config;
mod examples;
mod listing;
mod loading;
mod output;
mod running;
#[cfg(unix)]
mod signals;
mod supervising;
#[cfg(target_os = "linux")]
mod terminal;
mod values;

use std::io::Write as _;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::support::{Desk, Finished};

/// A desk with this plan as `plan.json`.
fn desk_with(plan: Value) -> Desk {
    let desk = Desk::new();
    desk.write("plan.json", format!("{plan:#}"));
    desk
}

/// Runs the binary with arguments that hold no spaces.
fn planhost(desk: &Desk, line: &str) -> Finished {
    command(desk, line).output().unwrap().into()
}

fn command(desk: &Desk, line: &str) -> Command {
    desk.command(&line.split(' ').collect::<Vec<_>>())
}

/// As [`planhost`], with this on standard input.
fn fed(desk: &Desk, line: &str, input: &str) -> Finished {
    let mut child = command(desk, line)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A command that needs no input may be gone already.
    child.stdin.take().unwrap().write_all(input.as_bytes()).ok();
    child.wait_with_output().unwrap().into()
}

/// Another program at the desk, which finds the binary on its `PATH`.
fn with_planhost_on_path(desk: &Desk, program: &str) -> Command {
    let planhost = desk.command(&[]);
    let mut command = Command::new(program);
    for (name, value) in planhost.get_envs() {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    let binary_dir = std::path::Path::new(planhost.get_program()).parent().unwrap().to_owned();
    let inherited = std::env::var_os("PATH").unwrap();
    let path =
        std::env::join_paths([binary_dir].into_iter().chain(std::env::split_paths(&inherited)))
            .unwrap();
    command.env("PATH", path).current_dir(desk.path(""));
    command
}

/// Copies a compiled example plugin or test guest to `path` at the desk.
fn install(desk: &Desk, guest: &str, path: &str) {
    desk.write(path, std::fs::read(planhost_test_support::guest(guest)).unwrap());
}

/// An empty directory at the desk.
fn make_dir(desk: &Desk, path: &str) {
    std::fs::create_dir_all(desk.path(path)).unwrap();
}

fn entries(desk: &Desk, dir: &str) -> usize {
    std::fs::read_dir(desk.path(dir)).unwrap().count()
}

fn utf16(text: &str) -> Vec<u8> {
    [0xFEFF].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}
