//! A plugin that the release built with each kit still runs, and its source still builds.

use std::path::Path;

use serde_json::{Value, json};

use super::fixtures::{decompressed, fixture, leaves_under};
use crate::support::{Desk, Finished};

/// The guide's plugin saves a note, refuses to save it twice, and removes it if the run fails.
fn assert_keeps_notes(desk: &Desk, input: &str, outputs: Value) {
    let save = |name: &str| json!({"action": "notes.save", "args": {input: name, "text": "Two"}});
    let run = |plan: Value| {
        desk.write("plan.json", plan.to_string());
        desk.planhost(&[
            "run",
            "plan.json",
            "--plugin",
            "notes.wasm",
            "--allow-write",
            ".",
            "--json",
        ])
    };
    assert_eq!(run(json!([save("milk")])).exits(0).json()["outputs"], outputs);
    let path = outputs["path"].as_str().unwrap();
    assert_eq!(desk.read(path), "Two");

    let report = run(json!([save("eggs"), save("milk")])).exits(1).json();
    assert_eq!(report["error"]["code"], "already-exists");
    assert_eq!(report["cleanups"][0]["status"], "succeeded");
    assert!(desk.path(path).exists() && !desk.path(&path.replace("milk", "eggs")).exists());
}

fn desk_with_built(file: &str) -> Desk {
    let desk = Desk::new();
    desk.write("notes.wasm", decompressed(&format!("kits/{file}")));
    desk
}

/// A fresh clone of the release's project, built by today's binary.
fn desk_with_rebuilt(kit: &str) -> Desk {
    let desk = Desk::new();
    let project = fixture(&format!("kits/{kit}"));
    for file in leaves_under(&project) {
        // Cargo would take a `Cargo.toml` in the checkout for one of planhost's own packages.
        let name = file.strip_prefix(&project).unwrap().to_str().unwrap().trim_end_matches(".in");
        desk.write(name, std::fs::read(&file).unwrap());
    }
    // The folder that the other tests' projects share, so that dependencies compile once.
    let target_dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join("authors");
    let mut build = desk.command(&["build"]);
    build.env("CARGO_TARGET_DIR", &target_dir).env("CARGO_BUILD_BUILD_DIR", &target_dir);
    build.env_remove("RUSTFLAGS").env_remove("CARGO_ENCODED_RUSTFLAGS");
    Finished::from(build.output().unwrap()).exits(0);
    desk
}

fn assert_rust_plugin_works(desk: &Desk) {
    assert_keeps_notes(desk, "title", json!({"path": "milk.md"}));
    let cases = fixture("kits/rust/tests");
    let test = ["test", "notes.wasm", "--cases", cases.to_str().unwrap(), "--json"];
    let results = desk.planhost(&test).exits(0).json();
    assert_eq!((&results["plugin"], &results["passed"]), (&json!("notes"), &json!(true)));
    for name in ["saves", "undoes", "check/manifest", "check/inputs/save", "check/cleanup/save"] {
        let mut outcomes = results["outcomes"].as_array().unwrap().iter();
        assert_eq!(outcomes.find(|outcome| outcome["name"] == name).unwrap()["verdict"], "passed");
    }
}

fn assert_script_plugin_works(desk: &Desk) {
    assert_keeps_notes(desk, "name", json!({"path": "milk.txt", "size": 3}));
}

#[test]
fn the_built_rust_plugin_runs() {
    assert_rust_plugin_works(&desk_with_built("rust.wasm.gz"));
}

#[test]
fn the_rust_source_builds_and_breaks_no_plan() {
    let desk = desk_with_rebuilt("rust");
    assert_rust_plugin_works(&desk);
    desk.write("released.wasm", decompressed("kits/rust.wasm.gz"));
    desk.planhost(&["test", "notes.wasm", "--against", "released.wasm", "--filter", "against"])
        .exits(0);
}

#[test]
#[ignore = "make test-all"]
fn the_built_python_plugin_runs() {
    assert_script_plugin_works(&desk_with_built("python.wasm.xz"));
}

#[test]
#[ignore = "make test-all"]
fn the_python_source_builds() {
    assert_script_plugin_works(&desk_with_rebuilt("python"));
}

#[test]
#[ignore = "make test-all"]
fn the_built_js_plugin_runs() {
    assert_script_plugin_works(&desk_with_built("js.wasm.xz"));
}

#[test]
#[ignore = "make test-all"]
fn the_js_source_builds() {
    assert_script_plugin_works(&desk_with_rebuilt("js"));
}
