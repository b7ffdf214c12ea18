//! Converting a journal of format 1 is all or nothing.

use std::collections::BTreeSet;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use super::{database, elsewhere, limit_file_size, runs};
use crate::released::desk_with_dead_runs;
use crate::support::{Desk, Finished};

/// Its format, and all of its lines.
fn contents(desk: &Desk) -> (i64, Vec<Vec<u8>>) {
    let database = database(desk);
    let mut query = database.prepare("SELECT text FROM pieces ORDER BY number").unwrap();
    let pieces = query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect();
    (database.pragma_query_one(None, "user_version").unwrap(), pieces)
}

/// The limit on the size of files rises, so that the process is killed at ever later writes.
#[test]
fn a_crash_or_a_full_disk_at_any_point_loses_nothing() {
    let (whole, _) = desk_with_dead_runs();
    let listed = runs(&whole).len();
    for signal in ["", "trap '' XFSZ;"] {
        let (desk, _) = desk_with_dead_runs();
        let (before, mut failures) = (contents(&desk), BTreeSet::new());
        for blocks in (72..).step_by(24) {
            let mut command = limit_file_size(&desk, &["runs"], signal, blocks);
            let finished = Finished::from(command.output().unwrap());
            if finished.code == Some(0) {
                break;
            }
            failures.insert(finished.code);
            assert!(contents(&desk) == before, "changed at {blocks} blocks: {finished:?}");
        }
        assert_eq!(failures, [if signal.is_empty() { None } else { Some(2) }].into());
        assert_eq!((before.0, contents(&desk).0, runs(&desk).len()), (1, 2, listed));
    }
}

#[test]
fn it_waits_until_an_older_planhost_has_ended_its_runs() {
    let (desk, _) = desk_with_dead_runs();
    let owner = "SELECT owner FROM runs WHERE NOT settled LIMIT 1";
    let owner: String = database(&desk).query_one(owner, [], |row| row.get(0)).unwrap();
    std::fs::create_dir(desk.state_dir().join("locks")).unwrap();
    let lock = std::fs::File::create(desk.state_dir().join(format!("locks/{owner}.lock"))).unwrap();
    lock.lock().unwrap();

    elsewhere(&desk, &["runs"]).exits(2).says("an older planhost is working on run");
    assert_eq!(contents(&desk).0, 1);
    lock.unlock().unwrap();
    elsewhere(&desk, &["runs"]).exits(0);
}

#[test]
fn a_garbled_run_is_left_as_it_is_and_stops_no_other() {
    let (desk, recorded) = desk_with_dead_runs();
    let [garbled, other] = [0, 1].map(|run| recorded[run].1["run_id"].as_str().unwrap());
    database(&desk).execute("UPDATE pieces SET text = x'7b' WHERE run = ?1", [garbled]).unwrap();

    elsewhere(&desk, &["show", garbled]).exits(2).says("is damaged");
    elsewhere(&desk, &["show", other]).exits(0);
    assert!(contents(&desk).1.contains(&b"{".to_vec()));
}

#[test]
fn undoing_an_older_run_leaves_a_private_file_private() {
    let (desk, recorded) = desk_with_dead_runs();
    let mut restored = 0;
    for (name, run) in recorded {
        let files: Vec<_> = run["files"].as_object().unwrap().keys().collect();
        if !files.iter().any(|file| file.ends_with(".old")) {
            continue;
        }
        let own = files.iter().filter(|file| !file.contains(".planhost-"));
        let own =
            own.map(|file| desk.path(&format!("{name}/{file}"))).filter(|file| file.is_file());
        let before: Vec<_> = own.map(|file| (std::fs::read(&file).unwrap(), file)).collect();
        for (_, file) in &before {
            std::fs::set_permissions(file, Permissions::from_mode(0o600)).unwrap();
        }
        elsewhere(&desk, &["recover", run["run_id"].as_str().unwrap()]);
        for (content, file) in before.iter().filter(|(_, file)| file.exists()) {
            assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600, "{file:?}");
            restored += usize::from(std::fs::read(file).unwrap() != *content);
        }
    }
    assert!(restored > 0);
}
