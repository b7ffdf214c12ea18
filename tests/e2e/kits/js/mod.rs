//! What only the JavaScript kit has: packages from npm, polyfills, and backtraces through a bundle.

mod backtraces;
mod libraries;
mod refusals;

use std::fs;
use std::path::Path;

use super::language::JS;
use crate::support::Desk;

/// A new project with the files of a folder in the kit's `tests`, and none of the starter's cases.
fn project_from(fixture: &str, name: &str) -> Desk {
    let desk = JS.project(name);
    fs::remove_dir_all(desk.path(name).join("tests")).unwrap();
    for (path, contents) in files_in(&JS.kit(&format!("tests/{fixture}"))) {
        desk.write(&format!("{name}/{path}"), contents);
    }
    desk
}

/// Every file below `dir`, by its path from there.
fn files_in(dir: &Path) -> Vec<(String, Vec<u8>)> {
    let mut files = Vec::new();
    for entry in fs::read_dir(dir).unwrap() {
        let entry = entry.unwrap();
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            let below = files_in(&entry.path()).into_iter();
            files.extend(below.map(|(path, contents)| (format!("{name}/{path}"), contents)));
        } else {
            files.push((name, fs::read(entry.path()).unwrap()));
        }
    }
    files
}

#[test]
fn the_binary_carries_the_build_and_the_polyfills() {
    let desk = JS.project("slug");
    for folder in ["build", "src"] {
        for (path, contents) in files_in(&JS.kit(folder)) {
            let carried = fs::read(desk.path(&format!("slug/.planhost/js/{folder}/{path}")));
            assert!(carried.is_ok_and(|carried| carried == contents), "{folder}/{path}");
        }
    }
}

/// Its one package is a folder of the project, so nothing is downloaded.
#[test]
#[ignore = "make test-all"]
fn a_plugin_with_a_package_is_installed_built_and_debugged() {
    let desk = project_from("engine", "engine");
    desk.planhost(&["test", "engine", "--no-checks"]).exits(0).says("Installing the dependencies");
    assert_eq!(desk.planhost(&["build", "engine"]).exits(0).stderr, "", "nothing has changed");
    backtraces::name_the_authors_lines(&desk);

    // A computed import depends on its whole folder.
    desk.write("engine/src/words/es.js", "export default 'hola';");
    let rebuilt = desk.planhost(&["build", "engine"]).exits(0).says("Building");
    assert!(!rebuilt.stderr.contains("Installing"), "{rebuilt:?}");

    fs::remove_dir_all(desk.path("engine/node_modules")).unwrap();
    desk.planhost(&["build", "engine"]).exits(0).says("Installing the dependencies");
}
