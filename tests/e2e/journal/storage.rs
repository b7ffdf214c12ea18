//! The journal's files: shared, private, pruned, and never replaced.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::json;

use super::process::Process;
use super::recovering::run_with_failing_hook;
use super::{RUN, assert_tidy, database, desk_for, elsewhere, limit_file_size, runs, three_writes};
use crate::support::{Desk, Finished};

const ECHO: [&str; 3] = ["call", "core.echo", "value=1"];

fn files(desk: &Desk) -> [Option<Vec<u8>>; 2] {
    ["journal.db", "journal.db-wal"]
        .map(|file| fs::read(desk.state_dir().join(file)).ok().filter(|bytes| !bytes.is_empty()))
}

fn overwrite_start(path: &Path) {
    let mut bytes = fs::read(path).unwrap();
    bytes[..32].fill(b'x');
    fs::write(path, bytes).unwrap();
}

/// Asserts that nothing runs on this journal, and that nothing changes it.
#[track_caller]
fn assert_refused(desk: &Desk, why: &str) {
    let before = files(desk);
    for args in [&RUN[..], &["runs"], &["recover"]] {
        desk.planhost(args).exits(2).says(why);
    }
    assert_tidy(desk, "old");
    assert!(files(desk) == before, "the journal was changed");
}

#[test]
fn a_damaged_journal_is_refused_and_left_as_it_is() {
    let harms: [fn(&Path); 6] = [
        |dir| fs::write(dir.join("journal.db"), "").unwrap(),
        |dir| fs::remove_file(dir.join("journal.db")).unwrap(),
        |dir| overwrite_start(&dir.join("journal.db")),
        |dir| overwrite_start(&dir.join("journal.db-wal")),
        |dir| {
            rusqlite::Connection::open(dir.join("journal.db"))
                .unwrap()
                .execute_batch("DROP TABLE runs")
                .unwrap()
        },
        |dir| {
            rusqlite::Connection::open(dir.join("journal.db"))
                .unwrap()
                .execute_batch("PRAGMA application_id = 7")
                .unwrap()
        },
    ];
    for harm in harms {
        let desk = desk_for(three_writes());
        desk.planhost(&ECHO).exits(0);
        harm(&desk.state_dir());
        assert_refused(&desk, "is damaged");
    }
}

#[test]
fn a_newer_journal_is_refused_but_no_journal_still_runs() {
    let desk = desk_for(three_writes());
    desk.planhost(&ECHO).exits(0);
    database(&desk).execute_batch("PRAGMA user_version = 99").unwrap();
    assert_refused(&desk, "newer planhost (schema version 99)");
    desk.planhost(&[&RUN[..], &["--no-journal"]].concat()).exits(0);
}

#[test]
fn one_garbled_run_does_not_keep_the_others_from_recovery() {
    let desk = desk_for(three_writes());
    Process::die_after(&desk, &RUN, "yy");
    Process::die_after(&desk, &RUN, "");
    database(&desk)
        .execute(
            "UPDATE pieces SET text = x'7b' WHERE run = ?1",
            [runs(&desk)[0]["run_id"].as_str()],
        )
        .unwrap();
    elsewhere(&desk, &["recover"]).exits(2).says("is damaged");
    assert_tidy(&desk, "old");
}

/// A limit on the size of files stands in for the disk, and rises until the run fits.
#[cfg(unix)]
#[test]
fn wherever_the_disk_fills_up_the_run_is_whole_or_undone() {
    let desk = desk_for(three_writes());
    desk.planhost(&RUN).exits(0);
    let mut endings = BTreeSet::new();
    for blocks in (8..).step_by(40) {
        desk.write("data/file", "old");
        database(&desk).execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
        let mut limited = limit_file_size(&desk, &RUN, "trap '' XFSZ;", blocks);
        let run = Finished::from(limited.output().unwrap());

        let file = if run.code == Some(0) { "new" } else { "old" };
        assert_tidy(&desk, file);
        assert!(run.code == Some(0) || run.stderr.contains("is the disk full?"), "{run:?}");
        let dead = runs(&desk)[0]["status"] == "dead";
        if dead {
            elsewhere(&desk, &["resume", "last"]).exits(2).says("its record is incomplete");
        }
        elsewhere(&desk, &["recover"]).exits(0);
        assert_tidy(&desk, file);
        endings.insert((run.code, dead));
        if run.code == Some(0) {
            break;
        }
    }
    assert!(
        endings.contains(&(Some(2), false)) && endings.contains(&(Some(1), true)),
        "{endings:?}"
    );
}

#[cfg(unix)]
#[test]
fn its_files_are_private_and_out_of_reach_of_grants() {
    use std::os::unix::fs::PermissionsExt;

    let desk = desk_for(three_writes());
    Process::die_after(&desk, &RUN, "y");
    let dirs = [desk.state_dir(), desk.state_dir().join("locks")];
    let files =
        dirs.iter().flat_map(|dir| fs::read_dir(dir).unwrap()).map(|entry| entry.unwrap().path());
    for path in files.chain([desk.state_dir()]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
    desk.planhost(&["run", "plan.json", "--allow-write", ".."]).exits(2);
    desk.planhost(&["run", "plan.json", "--allow-write", "..", "--no-journal"]).exits(2);
}

#[test]
fn processes_that_start_together_share_a_new_journal() {
    let desk = desk_for(json!([{"action": "fs.temp_dir", "args": {"parent": "data/scratch"}}]));
    desk.planhost(&[&RUN[..], &["--no-journal"]].concat()).exits(0);
    assert!(!desk.state_dir().exists());

    let processes: Vec<_> = (0..8).map(|_| Process::start(&mut desk.command(&RUN))).collect();
    for process in processes {
        assert!(!process.finish().exits(0).stderr.contains("recover"));
    }
    assert_eq!(runs(&desk).iter().filter(|run| run["status"] == "succeeded").count(), 8);
    assert_eq!(
        fs::read_dir(desk.state_dir().join("locks")).unwrap().count(),
        1,
        "only the creation lock stays"
    );
}

#[test]
fn old_runs_are_pruned_but_none_that_waits() {
    let desk = desk_for(three_writes());
    desk.planhost(&["call", "math.add", "a=1", "b=2"]).exits(0);
    run_with_failing_hook(&desk);
    Process::die_after(&desk, &RUN, "y");
    let waiting: Vec<_> =
        runs(&desk).into_iter().take(2).map(|run| run["run_id"].clone()).collect();
    database(&desk)
        .execute("UPDATE runs SET started_us = 1, ended_us = min(ended_us, 2)", [])
        .unwrap();

    desk.planhost(&ECHO).exits(0);
    let left: Vec<_> = runs(&desk).into_iter().skip(1).map(|run| run["run_id"].clone()).collect();
    assert_eq!(left, waiting);
    let components: i64 =
        database(&desk).query_one("SELECT count(*) FROM components", [], |row| row.get(0)).unwrap();
    assert_eq!(components, 2, "fs and core stay, math goes");
}
