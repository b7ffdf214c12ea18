//! What only the Python kit does: install packages, carry their files, and refuse those that cannot work.

mod carrier;
mod libraries;

use crate::support::Desk;

/// Gives the project in `dir` these dependencies, as the items of a TOML list.
fn declare(desk: &Desk, dir: &str, dependencies: &str) {
    let path = format!("{dir}/pyproject.toml");
    let list = format!("dependencies = [{dependencies}]");
    let text = desk.read(&path);
    let lines =
        text.lines().map(|line| if line.starts_with("dependencies") { &list } else { line });
    desk.write(&path, lines.collect::<Vec<_>>().join("\n"));
}
