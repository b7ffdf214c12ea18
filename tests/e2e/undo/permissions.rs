//! No copy is more open than its original, and an undo restores the mode.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{Running, append, data, die_after, is_side_file, recover, undoable, write};
use crate::support::{Desk, eventually};

fn set_mode(desk: &Desk, path: &str, mode: u32) {
    fs::set_permissions(desk.path(path), Permissions::from_mode(mode)).unwrap();
}

fn mode(desk: &Desk, path: &str) -> u32 {
    desk.path(path).metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn side_files_and_copies_of_a_private_file_are_private() {
    let desk = Desk::new();
    for path in ["data/a", "data/b", "data/c", "data/folder/d"] {
        desk.write(path, "secret");
        set_mode(&desk, path, 0o600);
    }
    set_mode(&desk, "data/folder", 0o700);
    let steps = [
        write("data/a", "new secret"),
        append("data/b", "more"),
        undoable("copy", json!({"from": "data/c", "to": "data/copy"})),
        undoable("copy", json!({"from": "data/folder", "to": "data/copies"})),
        undoable("remove", json!({"path": "data/c"})),
    ];
    die_after(&desk, &steps);
    assert!(data(&desk).keys().any(|path| is_side_file(path)));
    let assert_private = || {
        for path in data(&desk).keys() {
            let private = if path.ends_with('/') { 0o700 } else { 0o600 };
            assert_eq!(mode(&desk, &format!("data/{path}")), private, "{path}");
        }
    };
    assert_private();
    recover(&desk).exits(0);
    assert_private();
}

#[test]
fn a_large_backup_is_private_while_it_is_made_and_restores_the_mode() {
    const SIZE: u64 = 65 << 20;
    let desk = Desk::new();
    desk.write("data/large", "");
    File::options().write(true).open(desk.path("data/large")).unwrap().set_len(SIZE).unwrap();
    set_mode(&desk, "data/large", 0o710);
    let sleep = json!({"action": "core.sleep", "after": ["1"], "args": {"ms": 600_000}});
    desk.write("plan.json", json!([write("data/large", "small"), sleep]).to_string());
    let args = ["run", "plan.json", "--allow-write", "data", "--timeout-ms", "600000"];
    let mut running = Running::start(&desk, &args);
    eventually(|| {
        for entry in fs::read_dir(desk.path("data")).unwrap() {
            let found = entry.unwrap().metadata();
            assert!(!found.is_ok_and(|found| found.permissions().mode() & 0o067 != 0));
        }
        desk.path("data/large").metadata().unwrap().len() < SIZE || running.has_ended()
    });
    assert!(running.kill());
    recover(&desk).exits(0);
    let size = desk.path("data/large").metadata().unwrap().len();
    assert_eq!((size, mode(&desk, "data/large")), (SIZE, 0o710));
}

#[test]
fn a_new_file_has_the_usual_mode_whatever_the_run_read() {
    let desk = Desk::new();
    desk.write("data/usual", "").write("data/private", "secret");
    set_mode(&desk, "data/private", 0o400);
    die_after(&desk, &[write("data/private", "new"), write("data/made", "new")]);
    assert_eq!(mode(&desk, "data/made"), mode(&desk, "data/usual"));
    assert_eq!(mode(&desk, "data/private"), 0o400);
}
