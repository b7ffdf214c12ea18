//! One plugin under two names, each with its own grants, hooks and place in the journal.

use std::process::Stdio;

use super::CONFIG;
use crate::cli::planhost;
use crate::support::{Desk, documented, eventually};

/// The manual's two copies of `fs`, and `a` and `b` from one source, each with a folder.
fn desk_with(script: &str) -> Desk {
    let desk = Desk::new();
    let tables = documented("publishing", "toml").pop().unwrap();
    desk.write(CONFIG, tables).write("plan.py", script);
    desk.write("drafts/x", "old").write("site/x", "old").write("a/x", "").write("b/x", "");
    // Without its request for HTTP, which a plan that writes would have to be granted.
    let guest = std::fs::read(planhost_test_support::guest("misbehaving")).unwrap();
    let request = regex::bytes::Regex::new("write-dir http").unwrap();
    desk.write("m.wasm", request.replace(&guest, b"write-dir none"));
    for name in ["a", "b"] {
        planhost(&desk, &format!("add m.wasm --as {name} --config {CONFIG} --yes")).exits(0);
        desk.write(CONFIG, format!("{}write = ['{name}']\n", desk.read(CONFIG)));
    }
    desk
}

const WRITES: &str = r#"
drafts.write_text(path="drafts/x", text="new", undo_on_failure=True)
site.write_text(path="site/x", text="new", undo_on_failure=True)
a.write(do="undo write a/x undone")
b.write(do="undo write b/x undone")
"#;

#[track_caller]
fn assert_undone(desk: &Desk) {
    let files = ["drafts/x", "site/x", "a/x", "b/x"].map(|file| desk.read(file));
    assert_eq!(files, ["old", "old", "undone", "undone"]);
}

#[test]
fn each_name_has_its_own_grants_and_undoes_its_own_work() {
    let desk = desk_with(&format!("{WRITES}site.write_text(path='drafts/y', text='')"));
    let run = planhost(&desk, &format!("run plan.py --config {CONFIG}"));
    run.exits(1).says("denied").says("[plugins.site]");
    assert_undone(&desk);
    for (action, exit) in [("a.write", 0), ("b.write", 1), ("misbehaving.write", 3)] {
        desk.planhost(&["call", action, "do=write a/y z", "--config", CONFIG]).exits(exit);
    }
    planhost(&desk, &format!("call fs.read_text path=site/x --config {CONFIG}")).exits(1);
}

#[test]
fn a_resumed_run_keeps_the_names_and_their_grants_without_the_config_file() {
    let after = "human.ask(question='On?')\nb.write(do='write b/y z')\nb.write(do='write a/y z')";
    let desk = desk_with(&format!("{WRITES}{after}"));
    let report = planhost(&desk, &format!("run plan.py --config {CONFIG} --json")).exits(6).json();
    desk.write(CONFIG, "");
    let id = report["pending"][0]["id"].as_str().unwrap();
    planhost(&desk, &format!("resume last --answer {id}=yes")).exits(1);
    assert_eq!((desk.path("b/y").exists(), desk.path("a/y").exists()), (true, false));
    assert_undone(&desk);
}

#[test]
fn recover_runs_each_names_hooks() {
    let desk = desk_with(&format!("{WRITES}a.write(do='write a/waiting z\\nwait-for a/never')"));
    let mut run = desk.command(&["run", "plan.py", "--config", CONFIG]);
    let mut child = run.stderr(Stdio::null()).spawn().unwrap();
    eventually(|| desk.path("a/waiting").exists() || child.try_wait().unwrap().is_some());
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(desk.read("site/x"), "new");
    planhost(&desk, "recover").exits(0);
    assert_undone(&desk);
}

#[test]
fn plugin_must_be_the_name_in_the_manifest() {
    let desk = desk_with("");
    desk.write(CONFIG, "[plugins.work]\npath = 'm.wasm'\nplugin = 'tracker'");
    let listed = planhost(&desk, &format!("list --config {CONFIG}"));
    listed.exits(2).says("names it `misbehaving`, not `tracker`");
}
