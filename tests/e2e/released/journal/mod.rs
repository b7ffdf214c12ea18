//! The dead runs in a journal of format 1 show, resume and recover as they did in the release.

use std::path::Path;

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::compare::Differences;
use super::fixtures::{
    RECORDED_DESK, decompressed, documents, fixture, leaves_under, make_files, real_path, recorded,
};
use crate::support::Desk;

/// A longer file was recorded by its digest.
const LONGEST_RECORDED_FILE: usize = 1000;

/// A desk with the journal, and the folder of each run as the kill left it.
pub fn desk_with_dead_runs() -> (Desk, Vec<(String, Value)>) {
    let desk = Desk::new();
    let file = desk.state_dir().join("journal.db");
    std::fs::create_dir(desk.state_dir()).unwrap();
    std::fs::write(&file, decompressed("journal/journal.db.gz")).unwrap();
    let move_paths = "UPDATE pieces SET text = CAST(replace(CAST(text AS TEXT), ?1, ?2) AS BLOB)";
    let database = rusqlite::Connection::open(file).unwrap();
    database.execute(move_paths, [RECORDED_DESK, &real_path(&desk)]).unwrap();
    // Otherwise the finished runs would be pruned once the fixture is a month old.
    let make_recent = "UPDATE runs SET started_us = started_us + shift, ended_us = ended_us + shift
        FROM (SELECT (unixepoch() - 60) * 1000000 - max(started_us) AS shift FROM runs)";
    database.execute(make_recent, []).unwrap();

    let mut runs = Vec::new();
    for path in leaves_under(&fixture("journal/runs")) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let run = recorded(&format!("journal/runs/{name}.json"), &desk);
        make_files(&desk, &name, &run["files"]);
        runs.push((name, run));
    }
    assert_eq!(runs.len(), recorded("journal/runs.json", &desk).as_array().unwrap().len());
    (desk, runs)
}

fn show(desk: &Desk, run: &Value) -> Value {
    desk.planhost(&["show", run["run_id"].as_str().unwrap(), "--json"]).exits(0).json()
}

fn files_in(folder: &Path) -> Value {
    let mut files = Map::new();
    for path in leaves_under(folder) {
        let name = path.strip_prefix(folder).unwrap().to_str().unwrap();
        if path.is_dir() {
            files.insert(format!("{name}/"), json!(""));
            continue;
        }
        let mut text = std::fs::read_to_string(&path).unwrap();
        if text.len() > LONGEST_RECORDED_FILE {
            text = format!("sha256:{}", hex::encode(Sha256::digest(text)));
        }
        files.insert(name.to_owned(), json!(text));
    }
    files.into()
}

/// Gives each run to `command`, and compares the part of each report that `select` gives.
fn compare_each_run(command: &str, select: fn(&Value) -> Value) {
    let (desk, runs) = desk_with_dead_runs();
    let mut differences = Differences::default();
    for (name, run) in runs {
        let released = &run[command];
        for attempt in released["tries"].as_array().unwrap() {
            let mut args = vec![command, run["run_id"].as_str().unwrap(), "--json"];
            args.extend(attempt["flags"].as_array().unwrap().iter().filter_map(Value::as_str));
            let finished = desk.planhost(&args);
            let place = format!("{name}: exit status, after {:?}", finished.stderr);
            differences.compare_exactly(&place, &attempt["exit"], &json!(finished.code));
            let reports = documents(&finished).as_array().unwrap().iter().map(select).collect();
            differences.compare(&format!("{name}: reports"), &attempt["reports"], &reports);
        }
        let shown = show(&desk, &run);
        let state = json!({"status": shown["status"], "needs_recovery": shown["needs_recovery"]});
        differences.compare_exactly(&format!("{name}: run"), &released["run"], &state);
        let files = files_in(&desk.path(&name));
        differences.compare_exactly(&format!("{name}: files"), &released["files"], &files);
    }
    differences.assert_none();
}

#[test]
fn each_run_is_listed_and_shown() {
    let (desk, runs) = desk_with_dead_runs();
    let mut differences = Differences::default();
    let listed = documents(&desk.planhost(&["runs", "--json"]).exits(0));
    differences.compare("runs", &recorded("journal/runs.json", &desk), &listed);
    for (name, run) in runs {
        differences.compare(&name, &run["shown"], &show(&desk, &run));
        desk.planhost(&["show", run["run_id"].as_str().unwrap(), "--html", "run.html"]).exits(0);
        assert!(desk.read("run.html").contains(&name));
    }
    differences.assert_none();
}

#[test]
fn each_run_resumes_or_is_refused() {
    compare_each_run("resume", Value::clone);
}

/// Of the steps, only those of `finally` that the kill did not cut off were recorded.
#[test]
fn each_run_is_recovered() {
    compare_each_run("recover", |report| {
        let steps = report["steps"].as_array().unwrap().iter();
        let statuses: Value =
            steps.map(|step| (step["id"].as_str().unwrap(), step["status"].clone())).collect();
        json!({"status": report["status"], "cleanups": report["cleanups"], "finally": statuses})
    });
}
