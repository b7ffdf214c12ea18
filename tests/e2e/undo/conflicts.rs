//! An undo acts only on what its own call left.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{
    Running, append, data, die_after, every_change, fail, hook_errors, is_side_file,
    make_originals, recover, rename, undoable, write,
};
use crate::support::Desk;

fn desk_with_file() -> Desk {
    let desk = Desk::new();
    desk.write("data/file", "original\n");
    desk
}

/// Asserts that `recover` fails twice over, for one hook, and changes nothing. Gives that hook's error.
#[track_caller]
fn conflict(desk: &Desk) -> Value {
    let before = data(desk);
    recover(desk).exits(4);
    let report = recover(desk).exits(4).json();
    assert_eq!(data(desk), before);
    let [error] = hook_errors(&report)[..] else { panic!("{report}") };
    assert_eq!(error["code"], "undo-conflict");
    error.clone()
}

/// A side file that the error's message names.
#[track_caller]
fn named<'a>(error: &'a Value, role: &str) -> &'a Path {
    let path = error["details"][role].as_str().unwrap();
    assert!(error["message"].as_str().unwrap().contains(path), "{error}");
    Path::new(path)
}

#[track_caller]
fn assert_recovers_tidily(desk: &Desk) {
    recover(desk).exits(0);
    assert!(!data(desk).keys().any(|path| is_side_file(path)), "{:?}", data(desk));
}

#[test]
fn every_change_is_undone_if_nobody_interferes() {
    let desk = Desk::new();
    make_originals(&desk);
    let before = data(&desk);
    die_after(&desk, &every_change());
    assert_eq!(desk.read("data/under"), "original mover\n");
    recover(&desk).exits(0);
    assert_eq!(data(&desk), before);
}

#[test]
fn an_edit_after_the_kill_is_kept_beside_the_original() {
    let overwrite = json!({"from": "data/other", "to": "data/file", "overwrite": true});
    for step in [
        write("data/file", "run\n"),
        append("data/file", "run\n"),
        undoable("copy", overwrite),
        undoable("remove", json!({"path": "data/file"})),
    ] {
        let desk = desk_with_file();
        desk.write("data/other", "run\n");
        die_after(&desk, &[step]);
        desk.write("data/file", "edited\n");
        let error = conflict(&desk);
        assert_eq!(fs::read_to_string(named(&error, "backup")).unwrap(), "original\n");

        fs::remove_file(named(&error, "backup")).unwrap();
        assert_recovers_tidily(&desk);
        assert_eq!(desk.read("data/file"), "edited\n");
    }
}

#[test]
fn putting_the_backup_back_settles_a_conflict() {
    for step in [write("data/file", "run\n"), append("data/file", "run\n")] {
        let desk = desk_with_file();
        die_after(&desk, &[step]);
        fs::remove_file(desk.path("data/file")).unwrap();
        fs::copy(named(&conflict(&desk), "backup"), desk.path("data/file")).unwrap();
        assert_recovers_tidily(&desk);
        assert_eq!(desk.read("data/file"), "original\n");
    }
}

#[test]
fn a_failing_run_does_not_revert_what_another_wrote() {
    for (step, action, text, left) in [
        (write("data/file", "first\n"), "fs.write_text", "second\n", "second\n"),
        (write("data/file", "same\n"), "fs.write_text", "same\n", "same\n"),
        (append("data/file", "a\n"), "fs.append_text", "a\n", "original\na\na\n"),
    ] {
        let desk = desk_with_file();
        let first = Running::held(&desk, &[step], &[fail()]);
        let text = format!("text={text}");
        desk.planhost(&["call", action, "path=data/file", &text, "--allow-write", "data"]).exits(0);
        let (code, report) = first.release();
        assert_eq!((code, &report["cleanup_failed"]), (1, &json!(true)), "{report}");
        assert_eq!(desk.read("data/file"), left);
        assert_eq!(fs::read_to_string(named(&conflict(&desk), "backup")).unwrap(), "original\n");
    }
}

#[test]
fn what_the_run_made_stays_once_somebody_has_changed_it() {
    for (step, edited) in [
        (write("data/made", "run\n"), "data/made"),
        (append("data/made", "run\n"), "data/made"),
        (undoable("copy", json!({"from": "data/folder", "to": "data/made"})), "data/made/mine"),
        (undoable("move", json!({"from": "data/file", "to": "data/made"})), "data/made"),
        (undoable("move", json!({"from": "data/file", "to": "data/made"})), "data/file"),
        (undoable("make_dir", json!({"path": "data/made/deep"})), "data/made/deep/mine"),
    ] {
        let desk = desk_with_file();
        desk.write("data/folder/inner", "inner\n");
        die_after(&desk, &[step]);
        desk.write(edited, "edited\n");
        fs::remove_file(named(&conflict(&desk), "note")).unwrap();
        assert_recovers_tidily(&desk);
        assert_eq!(desk.read(edited), "edited\n");
    }
}

#[test]
fn a_folder_made_for_a_file_goes_once_it_is_empty_again() {
    let desk = desk_with_file();
    let before = data(&desk);
    die_after(&desk, &[write("data/made/file", "run\n")]);
    desk.write("data/made/mine", "mine\n");
    recover(&desk).exits(4);
    assert!(!desk.path("data/made/file").exists());
    rename(&desk, "data/made/mine", "mine");
    recover(&desk).exits(0);
    assert_eq!(data(&desk), before);
}

#[test]
fn writes_that_overlap_share_the_folder_that_they_make() {
    let desk = desk_with_file();
    let before = data(&desk);
    let mut step = write("data/made/{{ref:$item}}", "run\n");
    step["for_each"] = json!(["a", "b", "c", "d"]);
    step["concurrency"] = json!(4);
    desk.write("plan.json", json!([step, fail()]).to_string());
    let report =
        desk.planhost(&["run", "plan.json", "--allow-write", "data", "--json"]).exits(1).json();
    assert_eq!((hook_errors(&report), data(&desk)), (vec![], before));
}

#[test]
fn a_backup_outlasts_an_undo_that_could_not_even_begin() {
    let desk = desk_with_file();
    let running = Running::held(&desk, &[write("data/file", "run\n")], &[fail()]);
    let note = data(&desk).into_keys().find(|path| path.ends_with(".note")).unwrap();
    let (note, text) = (format!("data/{note}"), desk.read(&format!("data/{note}")));
    let modified = desk.path(&note).metadata().unwrap().modified().unwrap();
    desk.write(&note, "unreadable");
    assert_eq!(running.release().1["cleanup_failed"], true);
    recover(&desk).exits(4);

    desk.write(&note, text);
    fs::File::open(desk.path(&note)).unwrap().set_modified(modified).unwrap();
    assert_recovers_tidily(&desk);
    assert_eq!(desk.read("data/file"), "original\n");
}

#[test]
fn a_temporary_folder_stays_while_it_holds_a_moved_file() {
    let desk = desk_with_file();
    let temp_dir = json!({"id": "tmp", "action": "fs.temp_dir", "args": {"parent": "data"}});
    let into_it = json!({"from": "data/file", "to": "{{ref:tmp.path}}/file"});
    die_after(&desk, &[temp_dir, undoable("move", into_it)]);
    desk.write("data/file", "another\n");
    recover(&desk).exits(4);
    rename(&desk, "data/file", "another");
    assert_recovers_tidily(&desk);
    assert_eq!(data(&desk).into_values().collect::<Vec<_>>(), ["original\n"]);
}
