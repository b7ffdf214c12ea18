//! `kill -9` at seeded moments. Before `recover`, a person and a second run change the same files.
//!
//! Each line of text says who wrote it and is written once, so a lost byte shows as a missing line.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Write;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::json;

use super::{
    Files, Running, copy_folder, data, every_change, fail, hook_errors, is_side_file,
    make_originals, recover, rename,
};
use crate::support::Desk;

/// `PLANHOST_TEST_KILLS` sets another number.
const KILLS: usize = 60;
const WORKERS: usize = 3;
const SEED: u64 = 0x756e_646f;
const RUN: [&str; 4] = ["run", "plan.json", "--allow-write", "data"];
/// What the plan reads, changes or makes, and places in the folders that it makes.
const TARGETS: [&str; 17] = [
    "text",
    "log",
    "source",
    "target",
    "moving",
    "mover",
    "under",
    "doomed",
    "fresh",
    "new/deep/file",
    "new/other",
    "copied/inner/file",
    "moved/file",
    "moved/other",
    "tree/inner/leaf",
    "tree/other",
    "made/deep/other",
];

#[test]
fn kills_and_interference_lose_no_original_and_nobodys_work() {
    let kills: usize =
        std::env::var("PLANHOST_TEST_KILLS").map_or(KILLS, |count| count.parse().unwrap());
    let work = |worker| std::thread::spawn(move || kill_runs(worker, kills.div_ceil(WORKERS)));
    let workers: Vec<_> = (0..WORKERS as u64).map(work).collect();
    let mut endings = BTreeMap::<&str, usize>::new();
    for ending in workers.into_iter().flat_map(|worker| worker.join().unwrap()) {
        *endings.entry(ending).or_default() += 1;
    }
    println!("{endings:?}");
    for ending in ["undone", "conflict"] {
        assert!(endings.get(ending) >= Some(&(kills / 20)), "too few {ending}: {endings:?}");
    }
}

/// Says for each kill how the first `recover` ended.
fn kill_runs(worker: u64, kills: usize) -> Vec<&'static str> {
    let desk = Desk::new();
    let mut endings = Vec::new();
    let mut took = time_of_a_whole_run(&desk);
    for seed in (SEED + worker..).step_by(WORKERS) {
        if endings.len() == kills {
            break;
        }
        println!("seed {seed}");
        let rng = &mut Rng::with_seed(seed);
        let before = set_up(&desk, rng.u8(..5) > 0);
        // The delay follows the machine's speed, so that most kills hit and all of the run is reached.
        if start_and_kill(&desk, took.mul_f64(rng.f64())) {
            endings.push(check_recovery(&desk, &before, took, rng));
            took = took.mul_f64(1.02);
        } else {
            took = took.mul_f64(0.9);
        }
    }
    endings
}

fn set_up(desk: &Desk, fails: bool) -> Files {
    _ = fs::remove_dir_all(desk.path("data"));
    make_originals(desk);
    let mut steps = every_change();
    steps.extend(fails.then(fail));
    desk.write("plan.json", json!(steps).to_string());
    data(desk)
}

/// Starts the plan, and waits until it touches a file.
fn start(desk: &Desk) -> Running {
    let modified = || desk.path("data").metadata().unwrap().modified().unwrap();
    let untouched = modified();
    let mut running = Running::start(desk, &RUN);
    while modified() == untouched && !running.has_ended() {
        std::thread::sleep(Duration::from_micros(500));
    }
    running
}

fn time_of_a_whole_run(desk: &Desk) -> Duration {
    set_up(desk, true);
    let (mut running, started) = (start(desk), Instant::now());
    assert_eq!(running.0.wait().unwrap().code(), Some(1));
    started.elapsed()
}

fn start_and_kill(desk: &Desk, delay: Duration) -> bool {
    let running = start(desk);
    std::thread::sleep(delay);
    running.kill()
}

fn lines_by(writer: &str, files: &Files) -> BTreeSet<String> {
    let lines = files.values().flat_map(|text| text.lines());
    lines.filter(|line| line.starts_with(writer)).map(String::from).collect()
}

/// Interferes, recovers and settles.
fn check_recovery(desk: &Desk, before: &Files, took: Duration, rng: &mut Rng) -> &'static str {
    let status = desk.planhost(&["show", "last", "--json"]).exits(0).json()["status"].take();
    let succeeded = status == "succeeded";
    let mut originals = if succeeded { BTreeSet::new() } else { lines_by("original", before) };
    assert!(originals.is_subset(&lines_by("original", &data(desk))), "{:?}", data(desk));

    let interferences = rng.usize(..4);
    for number in 0..interferences {
        let destroyed = interfere(desk, number, rng);
        originals.retain(|line| !destroyed.contains(line));
    }
    let mut theirs = data(desk);
    theirs.retain(|_, text| text.contains("foreign"));
    let is_copied = status == "dead" && rng.u8(..8) == 0;
    if is_copied {
        copy_folder(desk, "data", "copy");
        fs::remove_dir_all(desk.path("data")).unwrap();
        rename(desk, "copy", "data");
    } else if rng.u8(..4) == 0 {
        let recovering = Running::start(desk, &["recover"]);
        std::thread::sleep(took.mul_f64(rng.f64() / 2.0));
        recovering.kill();
    }

    let mut recovered = recover(desk);
    let had_conflict = recovered.code == Some(4);
    let after = data(desk);
    let assert_theirs_is_kept = |files: &Files| {
        for (path, text) in &theirs {
            assert_eq!(files.get(path), Some(text), "{path} in {files:?}");
        }
    };
    assert!(originals.is_subset(&lines_by("original", &after)), "{originals:?} in {after:?}");
    assert_theirs_is_kept(&after);
    if interferences == 0 {
        assert!(!had_conflict && (succeeded || after == *before), "{recovered:?}: {after:?}");
    }

    if had_conflict && is_copied {
        // In a copy, a note that was deleted looks like a folder that is away.
        let run = recovered.json()["run_id"].take();
        desk.planhost(&["recover", run.as_str().unwrap(), "--abandon"]).exits(0);
        return "conflict in a copy";
    }
    if had_conflict {
        // The person keeps the files as they are.
        for error in hook_errors(&recovered.json()) {
            assert_eq!(error["code"], "undo-conflict", "{error}");
            for role in ["backup", "note"] {
                if let Some(path) = error["details"][role].as_str() {
                    fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)).unwrap();
                }
            }
        }
        recovered = recover(desk);
    }
    recovered.exits(0);
    let settled = data(desk);
    assert_theirs_is_kept(&settled);
    assert!(!settled.keys().any(|path| is_side_file(path)), "{settled:?}");
    match (had_conflict, succeeded) {
        (true, _) => "conflict",
        (_, true) => "kept",
        _ => "undone",
    }
}

/// Changes one of the run's files. Gives the text that this itself destroyed.
fn interfere(desk: &Desk, number: usize, rng: &mut Rng) -> String {
    let name = format!("data/{}", rng.choice(TARGETS).unwrap());
    let (path, line) = (desk.path(&name), format!("foreign {number}\n"));
    let old = fs::read_to_string(&path).unwrap_or_default();
    let second_run = |action| {
        let args = [format!("path={name}"), format!("text={line}")];
        desk.planhost(&["call", action, &args[0], &args[1], "--allow-write", "data"]).exits(0);
    };
    match rng.u8(..7) {
        0 if path.exists() => fs::remove_file(&path).unwrap(),
        1 if path.exists() => {
            rename(desk, &name, &format!("data/elsewhere-{number}"));
            return String::new();
        }
        2 if path.exists() => {
            File::options().append(true).open(&path).unwrap().write_all(line.as_bytes()).unwrap();
            return String::new();
        }
        3 if path.exists() => {
            desk.write("saved", &line);
            rename(desk, "saved", &name);
        }
        4 => {
            second_run("fs.append_text");
            return String::new();
        }
        5 => second_run("fs.write_text"),
        _ => _ = desk.write(&name, &line),
    }
    old
}
