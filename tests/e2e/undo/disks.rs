//! A disk that fills, and a move to another disk. The disk is a tmpfs in a namespace of the test's own.

use serde_json::{Value, json};

use super::{every_change, fail, files_in, hook_errors, make_originals, undoable};
use crate::support::{Desk, Finished};

/// Runs the steps with `data` on a disk of its own, and leaves a copy of that disk in `after`.
fn run_on_disk(desk: &Desk, options: &str, steps: &[Value]) -> Finished {
    let script = r#"rm -rf seed after; cp -a data seed
        mount -t tmpfs -o "$0" tmpfs data; cp -a seed/. data
        status=0; planhost run plan.json --allow-write data --allow-write home --json || status=$?
        cp -a data after; exit $status"#;
    desk.write("plan.json", json!(steps).to_string());
    std::fs::create_dir_all(desk.path("home")).unwrap();
    desk.program("unshare").args(["-Urm", "sh", "-ec", script, options]).output().unwrap().into()
}

#[test]
#[ignore = "make test-all: needs user namespaces"]
fn a_disk_that_fills_at_any_write_loses_nothing() {
    let desk = Desk::new();
    make_originals(&desk);
    let before = files_in(&desk.path("data"));
    // It is full of the originals at first, and has room for one more block or file each time.
    let blocks = before.keys().filter(|path| !path.ends_with('/')).count();
    for (limit, least) in [("nr_blocks", blocks), ("nr_inodes", before.len() + 1)] {
        for room in 0.. {
            let run = run_on_disk(&desk, &format!("{limit}={}", least + room), &every_change());
            if run.code == Some(0) {
                assert!(room > every_change().len());
                break;
            }
            let report = run.exits(1).json();
            assert_eq!(report["error"]["code"], "disk-full", "{limit} + {room}: {report}");
            assert!(hook_errors(&report).is_empty(), "{limit} + {room}: {report}");
            assert_eq!(files_in(&desk.path("after")), before, "{limit} + {room}");
        }
    }
}

#[test]
#[ignore = "make test-all: needs user namespaces"]
fn a_write_without_an_undo_that_fills_the_disk_leaves_the_file_as_it_was() {
    let desk = Desk::new();
    desk.write("data/file", "original");
    // The first finds no room for its side file, and the second runs out halfway through the file itself.
    for (action, size) in [("fs.write_text", "size=32k"), ("fs.append_text", "size=96k")] {
        let step =
            json!({"action": action, "args": {"path": "data/file", "text": "x".repeat(64 << 10)}});
        let report = run_on_disk(&desk, size, &[step]).exits(1).json();
        assert_eq!(report["error"]["code"], "disk-full", "{report}");
        assert_eq!(files_in(&desk.path("after")), files_in(&desk.path("data")));
    }
}

#[test]
#[ignore = "make test-all: needs user namespaces"]
fn a_move_to_another_disk_is_made_and_undone() {
    let desk = Desk::new();
    desk.write("data/file", "replaced").write("home/file", "a").write("home/folder/inner", "b");
    let before = ["data", "home"].map(|folder| files_in(&desk.path(folder)));
    let mut steps = vec![
        undoable("move", json!({"from": "home/file", "to": "data/file", "overwrite": true})),
        undoable("move", json!({"from": "home/folder", "to": "data/folder"})),
        fail(),
    ];
    let report = run_on_disk(&desk, "size=1m", &steps).exits(1).json();
    assert_eq!((&report["error"]["step"], hook_errors(&report)), (&json!("3"), vec![]), "{report}");
    assert_eq!(["after", "home"].map(|folder| files_in(&desk.path(folder))), before);

    steps.pop();
    run_on_disk(&desk, "size=1m", &steps).exits(0);
    assert_eq!(files_in(&desk.path("after")), before[1]);
    assert!(files_in(&desk.path("home")).is_empty());
}
