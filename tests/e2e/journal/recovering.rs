//! `planhost recover`.

use serde_json::json;

use super::process::Process;
use super::tracker::Tracker;
use super::{RUN, assert_tidy, database, desk_for, elsewhere, names_in, runs, three_writes};
use crate::support::{Desk, Finished};

const WITH_CONFIG: [&str; 4] = ["run", "plan.json", "--config", "planhost.toml"];

fn two_tickets() -> Desk {
    desk_for(json!([
        {"action": "ticket.create", "args": {"title": "1"}},
        {"action": "ticket.create", "args": {"title": "2"}},
    ]))
}

/// Runs [`three_writes`] so that its folder cannot be removed, and returns the file that is in the way.
pub fn run_with_failing_hook(desk: &Desk) -> String {
    let process = Process::paused(desk, &RUN, "y");
    let folder = format!("data/scratch/{}", names_in(desk, "data/scratch").remove(0));
    std::fs::remove_dir(desk.path(&folder)).unwrap();
    desk.write(&folder, "not a folder");
    process.finish().exits(4);
    folder
}

pub fn clear_the_way(desk: &Desk, folder: &str) {
    std::fs::remove_file(desk.path(folder)).ok();
    std::fs::create_dir_all(desk.path(folder)).unwrap();
}

#[test]
fn a_dead_run_is_mentioned_until_it_is_recovered() {
    let desk = desk_for(three_writes());
    Process::die_after(&desk, &RUN, "yy");
    assert_eq!(
        (desk.read("data/file").as_str(), names_in(&desk, "data/scratch").len()),
        ("new", 1)
    );
    let call = || desk.planhost(&["call", "core.echo", "value=1"]).exits(0);
    call().says("1 earlier run died").says("planhost recover");

    let report = elsewhere(&desk, &["recover", "--json"]).exits(0).json();
    assert_eq!(
        (&report["status"], report["cleanups"].as_array().unwrap().len()),
        (&json!("cancelled"), 3)
    );
    assert_tidy(&desk, "old");
    assert!(!call().stderr.contains("recover"));
    elsewhere(&desk, &["recover"]).exits(0).says("Nothing to recover");
}

#[test]
fn the_plugins_file_no_longer_matters() {
    for replacement in [None, Some("not a component")] {
        let (desk, tracker) = (two_tickets(), Tracker::start());
        tracker.install(&desk, &format!("http = ['{}']", tracker.origin()));
        Process::die_after(&desk, &WITH_CONFIG, "y");
        assert_eq!(tracker.settled().open.len(), 1);
        std::fs::remove_file(desk.path("ticket.wasm")).unwrap();
        replacement.map(|text| desk.write("ticket.wasm", text));

        // With nothing compiled, the code can only come from the journal.
        let mut recover = desk.command(&["recover", "--config", "planhost.toml"]);
        if replacement.is_none() {
            recover.env("PLANHOST_CACHE_DIR", desk.path("empty-cache"));
        }
        Finished::from(recover.output().unwrap()).exits(0);
        assert!(tracker.settled().open.is_empty());
    }
}

#[test]
fn secrets_are_not_kept_but_taken_from_whoever_recovers() {
    let (desk, tracker) = (two_tickets(), Tracker::start());
    let grant = format!(
        "http = [{{ origin = '{}', headers = {{ Authorization = 'Bearer ${{TOKEN}}' }} }}]",
        tracker.origin()
    );
    tracker.install(&desk, &grant);
    tracker.peek().hold = Some(0);
    let mut process = Process::start(desk.command(&WITH_CONFIG).env("TOKEN", "first-secret"));
    assert!(process.wait_until(|| tracker.peek().held.is_some()) && process.kill());
    for file in ["journal.db", "journal.db-wal"] {
        assert!(
            !String::from_utf8_lossy(&std::fs::read(desk.state_dir().join(file)).unwrap())
                .contains("first-secret")
        );
    }

    let without = Finished::from(desk.command(&["recover"]).env_remove("TOKEN").output().unwrap())
        .says("TOKEN");
    assert_ne!(without.code, Some(0));
    Finished::from(desk.command(&["recover"]).env("TOKEN", "second-secret").output().unwrap())
        .exits(0);
    let tracker = tracker.settled();
    assert_eq!(tracker.authorizations, ["Bearer first-secret", "Bearer second-secret"]);
    assert!(tracker.open.is_empty());
}

#[test]
fn a_live_run_is_left_alone() {
    let desk = desk_for(three_writes());
    let process = Process::paused(&desk, &RUN, "yy");
    assert_eq!(runs(&desk)[0]["status"], "running");
    elsewhere(&desk, &["recover"]).exits(0).says("Nothing to recover");
    for args in [&["recover", "last"][..], &["resume", "last"], &["recover", "last", "--abandon"]] {
        elsewhere(&desk, args).exits(2).says("is live");
    }
    assert_eq!(names_in(&desk, "data/scratch").len(), 1);
    process.finish().exits(0);
    assert_tidy(&desk, "new");
}

#[test]
fn several_at_once_do_everything_once() {
    let (desk, tracker) = (Desk::new(), Tracker::start());
    let url = format!("{}/finally", tracker.origin());
    let create = json!({"action": "ticket.create", "args": {"title": "1"}});
    let finally = json!([{"action": "http.request", "args": {"method": "POST", "url": url}}]);
    desk.write("plan.json", json!({"steps": [create, create], "finally": finally}).to_string());
    tracker.install(&desk, &format!("http = ['{}']", tracker.origin()));
    (0..3).for_each(|_| Process::die_after(&desk, &WITH_CONFIG, "y"));

    let processes: Vec<_> =
        (0..3).map(|_| Process::unattended(&mut desk.command(&["recover"]))).collect();
    processes.into_iter().for_each(|process| drop(process.finish().exits(0)));
    let tracker = tracker.settled();
    assert_eq!(
        (tracker.count("/finally"), tracker.count("withdraw"), tracker.open.len()),
        (3, 3, 0)
    );
}

#[test]
fn a_hook_that_fails_stays_pending_and_the_run_stays_done() {
    let desk = desk_for(three_writes());
    let folder = run_with_failing_hook(&desk);
    elsewhere(&desk, &["recover"]).exits(4).says("1 hook still pending");
    assert_eq!(
        [&runs(&desk)[0]["status"], &runs(&desk)[0]["needs_recovery"]],
        [&json!("succeeded"), &json!(true)]
    );

    clear_the_way(&desk, &folder);
    elsewhere(&desk, &["recover"]).exits(0);
    assert_tidy(&desk, "new");
    assert_eq!(runs(&desk)[0]["needs_recovery"], false);
}

#[test]
fn a_hook_that_can_never_succeed_can_be_abandoned() {
    let desk = desk_for(three_writes());
    let folder = run_with_failing_hook(&desk);
    elsewhere(&desk, &["recover", "last", "--abandon"]).exits(0);
    elsewhere(&desk, &["recover"]).exits(0).says("Nothing to recover");
    assert!(desk.path(&folder).exists());
}

#[test]
fn finally_gets_the_outputs_of_steps_that_outran_an_async_one() {
    let desk = desk_for(json!({
        "steps": [
            {"action": "core.sleep", "async": true, "args": {"ms": 600_000}},
            {"id": "save", "action": "fs.write_text", "args": {"path": "data/file", "text": "new"}},
            {"id": "next", "action": "fs.write_text", "args": {"path": "data/file", "text": "newer"}},
        ],
        "finally": [{"action": "fs.write_text", "args": {"path": "data/last", "text": "ref:save.path"}}],
    }));
    let mut process = Process::paused(&desk, &RUN, "y");
    let saved =
        || desk.planhost(&["show", "last", "--json"]).json()["steps"][1]["status"] == "succeeded";
    assert!(process.wait_until(saved) && process.kill());
    elsewhere(&desk, &["recover"]).exits(0);
    assert_eq!([desk.read("data/last"), desk.read("data/file")], ["data/file", "new"]);
}

#[test]
fn hooks_run_even_if_the_plan_is_no_longer_accepted() {
    let mut plan = three_writes();
    plan["finally"] = json!([{"id": "bye", "action": "core.echo", "args": {"value": 1}}]);
    let desk = desk_for(plan);
    Process::die_after(&desk, &RUN, "yy");
    let garble = r#"UPDATE pieces SET text = CAST(replace(CAST(text AS TEXT), '\"args\"', '\"argh\"') AS BLOB)"#;
    database(&desk).execute(garble, []).unwrap();

    elsewhere(&desk, &["resume", "last"]).exits(2).says("no longer passes the checker");
    elsewhere(&desk, &["recover"]).exits(4).says("bye").says("invalid-plan");
    assert_tidy(&desk, "old");
}
