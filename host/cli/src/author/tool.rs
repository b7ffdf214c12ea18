//! Runs the tools of an author's language.

use std::io::{self, IsTerminal as _};
use std::process::{Command, Output, Stdio};

use anyhow::anyhow;

use crate::render;

/// A tool ran, and refused the author's code.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BuildFailed(pub String);

/// Runs `command` behind a spinner that says `doing`, and shows its output, after `tidy`, only if it fails.
pub fn run(
    doing: &str,
    command: &mut Command,
    install: &str,
    tidy: fn(&str) -> String,
) -> anyhow::Result<()> {
    let spinner = announce(doing);
    let Output { status, stdout, stderr } = output(command, install)?;
    drop(spinner);
    if status.success() {
        return Ok(());
    }
    for printed in [stdout, stderr].iter().filter(|printed| !printed.is_empty()) {
        let printed = String::from_utf8_lossy(printed).replace("\r\n", "\n");
        render::note(render::plain(
            tidy(&anstream::adapter::strip_str(&printed).to_string()).trim_end(),
        ));
    }
    Err(BuildFailed(format!("the build failed ({status})")).into())
}

/// Says what is being done: with a spinner while the result lives, or else in a line.
pub fn announce(doing: &str) -> indicatif::ProgressBar {
    if !io::stderr().is_terminal() {
        render::note(render::one_line(doing));
    }
    render::spinner(doing.to_owned())
}

/// Runs `command` to its end. `install` is the command that installs it.
pub fn output(command: &mut Command, install: &str) -> anyhow::Result<Output> {
    command.stdin(Stdio::null()).output().map_err(|error| {
        let program = command.get_program().to_string_lossy();
        match error.kind() {
            io::ErrorKind::NotFound => missing(&program, install),
            _ => anyhow!("cannot start `{program}`: {error}"),
        }
    })
}

pub fn missing(tool: &str, install: &str) -> anyhow::Error {
    anyhow!("`{tool}` is missing; install it with: {install}")
}
