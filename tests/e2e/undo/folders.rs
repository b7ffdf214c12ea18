//! A granted folder is renamed, replaced or restored around a run.

use std::fs;

use serde_json::json;

use super::{
    Running, copy_folder, data, die_after, every_change, fail, files_in, hook_errors,
    make_originals, recover, rename, write,
};
use crate::support::{Desk, eventually};

const REPLACEMENTS: [fn(&Desk); 4] = [
    |_| {},
    |desk| fs::create_dir(desk.path("data")).unwrap(),
    |desk| _ = desk.write("data/stranger", "stranger"),
    |desk| std::os::unix::fs::symlink("signal", desk.path("data")).unwrap(),
];

fn put_back(desk: &Desk) {
    _ = fs::remove_dir_all(desk.path("data"));
    rename(desk, "away", "data");
}

#[test]
fn an_undo_stays_pending_while_its_folder_is_away() {
    for (replace, is_live) in REPLACEMENTS.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let desk = Desk::new();
        desk.write("data/file", "original");
        let before = data(&desk);
        let temp_dir = json!({"action": "fs.temp_dir", "args": {"parent": "data"}});
        let steps = [temp_dir, write("data/file", "run"), write("data/made/file", "run")];
        let running = Running::held(&desk, &steps, &[fail()]);
        rename(&desk, "data", "away");
        replace(&desk);
        if is_live {
            assert_eq!(running.release().1["cleanup_failed"], true);
        } else {
            assert!(running.kill());
        }
        let report = recover(&desk).exits(4).json();
        let errors = hook_errors(&report);
        assert!(errors.len() >= 3, "{report}");
        assert!(errors.iter().all(|error| error["code"] == "folder-missing"), "{report}");

        put_back(&desk);
        recover(&desk).exits(0);
        assert_eq!(data(&desk), before);
    }
}

#[test]
fn so_does_one_whose_backup_went_away_with_a_subfolder() {
    let desk = Desk::new();
    desk.write("data/sub/file", "original");
    let before = data(&desk);
    die_after(&desk, &[write("data/sub/file", "run")]);
    rename(&desk, "data/sub", "data/renamed");
    recover(&desk).exits(4);
    rename(&desk, "data/renamed", "data/sub");
    recover(&desk).exits(0);
    assert_eq!(data(&desk), before);
}

#[test]
fn a_copy_of_the_folder_at_the_same_path_is_recovered() {
    let desk = Desk::new();
    make_originals(&desk);
    let before = data(&desk);
    die_after(&desk, &every_change());
    copy_folder(&desk, "data", "away");
    put_back(&desk);
    recover(&desk).exits(0);
    assert_eq!(data(&desk), before);
}

#[test]
fn writes_land_in_the_folder_that_is_there_now() {
    let desk = Desk::new();
    let running = Running::held(&desk, &[], &[write("data/file", "run")]);
    rename(&desk, "data", "away");
    fs::create_dir(desk.path("data")).unwrap();
    assert_eq!(running.release().0, 0);
    assert_eq!(data(&desk).into_values().collect::<Vec<_>>(), ["run"]);
    assert!(files_in(&desk.path("away")).is_empty());
}

#[test]
fn a_write_to_a_folder_that_is_gone_says_so() {
    let desk = Desk::new();
    let running = Running::held(&desk, &[], &[write("data/sub/file", "run")]);
    rename(&desk, "data", "away");
    let (code, report) = running.release();
    assert_eq!((code, &report["error"]["code"]), (1, &json!("denied")), "{report}");
    assert!(report["error"]["message"].as_str().unwrap().contains("is gone"), "{report}");
    assert!(!desk.path("data").exists() && files_in(&desk.path("away")).is_empty());
}

#[test]
fn a_dead_run_waits_for_its_folder() {
    for replace in &REPLACEMENTS[..2] {
        let desk = Desk::new();
        desk.write("data/kept", "kept");
        let mark = json!({"action": "fs.make_dir", "args": {"path": "data/begun"}});
        let sleep = json!({"action": "core.sleep", "after": ["1"], "args": {"ms": 600_000}});
        let bye = json!({"action": "fs.write_text", "args": {"path": "data/bye", "text": "bye"}});
        desk.write("plan.json", json!({"steps": [mark, sleep], "finally": [bye]}).to_string());
        let running = Running::start(&desk, &["run", "plan.json", "--allow-write", "data"]);
        eventually(|| desk.path("data/begun").exists());
        assert!(running.kill());
        rename(&desk, "data", "away");
        replace(&desk);
        desk.planhost(&["resume", "last"]).exits(2).says("put it back");
        recover(&desk).exits(4);
        assert!(!desk.path("data/bye").exists());

        put_back(&desk);
        recover(&desk).exits(0);
        assert_eq!(desk.read("data/bye"), "bye");
    }
}
