//! Journals that released versions wrote, which every later one must open.

use serde_json::json;

use super::process::Process;
use super::recovering::{clear_the_way, run_with_failing_hook};
use super::{RUN, assert_tidy, database, desk_for, elsewhere, names_in, runs, three_writes};
use crate::support::{Desk, checkout};

/// Stands for the desk in a fixture's paths.
const DESK: &str = "/the-desk/";

fn move_desk(desk: &Desk, from: &str, to: &str) {
    let replace = "UPDATE pieces SET text = CAST(replace(CAST(text AS TEXT), ?1, ?2) AS BLOB)";
    let database = database(desk);
    database.execute(replace, [from, to]).unwrap();
    let bare = [from, to].map(|path| format!("{}\"", path.trim_end_matches('/')));
    database.execute(replace, bare).unwrap();
}

fn place(desk: &Desk) -> String {
    format!("{}/", desk.path("").canonicalize().unwrap().display())
}

/// A finished run, one whose hook failed, and one that died before its last step.
fn write_journal() -> Desk {
    let desk = desk_for(three_writes());
    desk.planhost(&RUN).exits(0);
    let folder = run_with_failing_hook(&desk);
    std::fs::remove_file(desk.path(&folder)).unwrap();
    Process::die_after(&desk, &RUN, "yy");
    move_desk(&desk, &place(&desk), DESK);
    desk
}

/// A desk as those runs left it, but for the backup that an undo would need.
fn desk_with(journal: &[u8]) -> Desk {
    let desk = desk_for(three_writes());
    std::fs::create_dir(desk.state_dir()).unwrap();
    std::fs::write(desk.state_dir().join("journal.db"), journal).unwrap();
    move_desk(&desk, DESK, &place(&desk));
    for run in &runs(&desk)[..2] {
        let shown =
            desk.planhost(&["show", run["run_id"].as_str().unwrap(), "--json"]).exits(0).json();
        clear_the_way(&desk, shown["calls"][0]["outputs"]["kept"]["path"].as_str().unwrap());
    }
    desk.write("data/file", "new");
    desk
}

fn assert_opens(journal: &[u8]) {
    let desk = desk_with(journal);
    let listed: Vec<_> =
        runs(&desk).iter().map(|run| json!([run["status"], run["needs_recovery"]])).collect();
    assert_eq!(json!(listed), json!([["dead", true], ["succeeded", true], ["succeeded", false]]));
    let finished = runs(&desk).remove(2);
    desk.planhost(&["show", finished["run_id"].as_str().unwrap(), "--html", "run.html"]).exits(0);
    assert!(desk.read("run.html").contains("three writes"));

    let report = elsewhere(&desk, &["resume", "last", "--json"]).exits(0).json();
    assert_eq!(
        (&report["outputs"], desk.read("data/last").as_str()),
        (&json!({"path": "data/last"}), "last")
    );
    assert_eq!(names_in(&desk, "data/scratch").len(), 1);
    elsewhere(&desk, &["recover"]).exits(0);
    assert_tidy(&desk, "new");
}

#[test]
fn every_released_journal_opens() {
    let fixtures: Vec<_> =
        std::fs::read_dir(checkout("tests/e2e/journal/fixtures")).unwrap().collect();
    assert!(!fixtures.is_empty());
    fixtures
        .into_iter()
        .for_each(|fixture| assert_opens(&std::fs::read(fixture.unwrap().path()).unwrap()));
}

/// After a change of schema, this writes the new fixture and fails once. It never replaces one.
#[test]
fn this_version_has_its_fixture() {
    let desk = write_journal();
    let version: i64 = database(&desk).pragma_query_one(None, "user_version").unwrap();
    database(&desk).execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    let journal = std::fs::read(desk.state_dir().join("journal.db")).unwrap();
    assert_opens(&journal);

    let fixture = checkout(&format!("tests/e2e/journal/fixtures/schema-{version}.db"));
    if !fixture.exists() {
        std::fs::write(&fixture, journal).unwrap();
        panic!("wrote {fixture:?}: commit it");
    }
}
