//! `kill -9` at 200 seeded moments, each followed by `recover` or `resume`.
//!
//! What a kill hit is read from the journal afterwards; what it did is judged by the tracker and the files.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use fastrand::Rng;
use planhost::journal::{Journal, RunRecord, RunStatus};
use serde_json::{Value, json};

use super::process::Process;
use super::tracker::{State, Tracker};
use super::{assert_tidy, desk_for, elsewhere, last_run};
use crate::support::Desk;

const KILLS: usize = 200;
const WORKERS: usize = 2;
const SEED: u64 = 0x6b69_6c6c;
/// The requests of a run that succeeds, in order. One that fails goes on to withdraw four tickets.
const REQUESTS: [&str; 7] =
    ["create 1", "create 2", "/finally/task", "create 3", "create 4", "/finally/1", "/finally/2"];
const REQUESTS_IN_STEPS: usize = 5;
const WRITES_IN_STEPS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    BeforeTheRun,
    InAStep,
    BetweenSteps,
    InCleanup,
    AfterTheRun,
    InRecover,
    InResume,
}

#[test]
fn two_hundred_kills_leave_nothing_behind_and_repeat_nothing() {
    let workers: Vec<_> = (0..WORKERS as u64)
        .map(|worker| std::thread::spawn(move || Bench::new().work(worker)))
        .collect();
    let (mut hits, mut resumed) = (BTreeMap::<Phase, usize>::new(), 0);
    for bench in workers.into_iter().map(|worker| worker.join().unwrap()) {
        bench.hits.iter().for_each(|phase| *hits.entry(*phase).or_default() += 1);
        resumed += bench.resumed;
    }
    println!("{hits:?}; {resumed} runs resumed");
    for phase in [Phase::InAStep, Phase::BetweenSteps, Phase::InCleanup, Phase::InRecover] {
        assert!(hits.get(&phase) >= Some(&15), "too few kills {phase:?}: {hits:?}");
    }
    assert!(resumed >= 15, "only {resumed} runs were resumed");
}

struct Bench {
    desk: Desk,
    tracker: Tracker,
    journal: Journal,
    /// Of a run that nothing disturbed.
    outputs: Value,
    took: Duration,
    hits: Vec<Phase>,
    resumed: usize,
}

impl Bench {
    fn new() -> Self {
        let tracker = Tracker::start();
        let post = |path| json!({"action": "http.request", "args": {"method": "POST", "url": format!("{}{path}", tracker.origin())}});
        let desk = desk_for(json!({
            "inputs": {"fail": {"type": "boolean", "default": false}},
            "steps": [
                {"id": "old", "action": "fs.read_text", "args": {"path": "data/file"}},
                {"id": "tmp", "action": "fs.temp_dir", "args": {"parent": "data/scratch"}},
                {"id": "first", "action": "ticket.create", "args": {"title": "1"}},
                {"id": "note", "action": "fs.write_text", "args": {"path": "{{ref:tmp.path}}/note", "text": "{{ref:old.text}}+new"}},
                {"id": "task", "action": "open_second"},
                {"id": "back", "action": "fs.read_text", "args": {"path": "ref:note.path"}},
                {"id": "save", "action": "fs.write_text", "args": {"path": "data/file", "text": "ref:back.text", "undo_on_failure": true}},
                {"id": "rest", "action": "ticket.create", "for_each": ["3", "4"], "args": {"title": "ref:$item"}},
                {"action": "core.fail", "when": "ref:$inputs.fail", "args": {"message": "as asked"}},
            ],
            "finally": [post("/finally/1"), post("/finally/2")],
            "outputs": {"text": "ref:back.text", "ids": ["ref:first.id", "ref:task.id", "ref:rest.id"]},
        }));
        let task = json!({"steps": [{"action": "ticket.create", "args": {"title": "2"}}], "finally": [post("/finally/task")]});
        desk.write("task.json", task.to_string());
        tracker.install(
            &desk,
            &format!("http = ['{}']\n[tasks]\nopen_second = 'task.json'", tracker.origin()),
        );
        let journal = Journal::open(desk.state_dir()).unwrap();

        let report = desk.planhost(&run_args(false)).exits(0).json();
        assert_eq!(report["outputs"], json!({"text": "old+new", "ids": [1, 2, [3, 4]]}));
        assert_eq!(tracker.settled().requests, REQUESTS);
        let took = Duration::from_micros(last_run(&journal).unwrap().summary.duration_us.unwrap());
        Self {
            desk,
            tracker,
            journal,
            outputs: report["outputs"].clone(),
            took,
            hits: Vec::new(),
            resumed: 0,
        }
    }

    fn work(mut self, worker: u64) -> Self {
        for trial in 0.. {
            if self.hits.len() >= KILLS / WORKERS {
                break;
            }
            let seed = SEED + trial * WORKERS as u64 + worker;
            println!("seed {seed}");
            self.trial(trial, &mut Rng::with_seed(seed));
        }
        self
    }

    fn trial(&mut self, trial: u64, rng: &mut Rng) {
        *self.tracker.settled() = State::default();
        self.desk.write("data/file", "old");
        let earlier = self.record().summary.run_id;
        let fails = rng.u8(..3) == 0;
        let args = run_args(fails);
        let requests = REQUESTS.len() + if fails { 4 } else { 0 };

        // The first three kinds hit their phase however slow the machine is; the others land anywhere.
        let killed = match trial % 6 {
            0 => self.kill_in_request(&args, rng.usize(..REQUESTS_IN_STEPS)),
            1 => self.kill_in_request(&args, rng.usize(REQUESTS_IN_STEPS..requests)),
            2 => {
                Process::die_after(&self.desk, &args, &"y".repeat(rng.usize(1..WRITES_IN_STEPS)));
                true
            }
            3 => self.kill_soon_after_start(&args, rng),
            _ => self.kill_after_request(&args, rng.usize(..requests), rng),
        };
        let record = self.record();
        if record.summary.run_id == earlier {
            self.hits.push(Phase::BeforeTheRun);
            return assert_tidy(&self.desk, "old");
        }
        self.hits.extend(killed.then(|| phase(&record)));

        if record.summary.status == RunStatus::Dead && !fails && rng.u8(..5) < 3 {
            self.resume(record, rng);
        } else {
            self.recover(&record, rng);
        }
        assert!(self.journal.waiting().unwrap().is_empty());
    }

    fn recover(&mut self, killed: &RunRecord, rng: &mut Rng) {
        if killed.summary.status == RunStatus::Dead && rng.u8(..4) > 0 {
            // It has two `finally` steps to run, and the open tickets to withdraw.
            let next = {
                let tracker = self.tracker.settled();
                tracker.requests.len() + rng.usize(..2 + tracker.open.len())
            };
            let hit = if rng.u8(..3) > 0 {
                self.kill_in_request(&["recover"], next)
            } else {
                self.kill_after_request(&["recover"], next, rng)
            };
            let record = self.record();
            self.hits.extend((hit && record.summary.needs_recovery).then_some(Phase::InRecover));
            assert_eq!(
                record.summary.status,
                RunStatus::Cancelled,
                "half recovered, yet resumable"
            );
        }
        elsewhere(&self.desk, &["recover"]).exits(0);

        let (record, tracker) = (self.record(), self.tracker.settled());
        let succeeded = killed.summary.status == RunStatus::Succeeded;
        assert_eq!(record.summary.status == RunStatus::Succeeded, succeeded);
        assert_eq!(tracker.open.len(), if succeeded { 4 } else { 0 }, "{:?}", tracker.requests);
        assert_tidy(&self.desk, if succeeded { "old+new" } else { "old" });
        for request in REQUESTS {
            assert!(tracker.count(request) <= 1, "{:?}", tracker.requests);
        }
        // A `finally` step is missed only if a kill came between its start and its request.
        let cut_off = record
            .calls
            .iter()
            .filter(|call| call.action == "http.request" && call.ended_us.is_none());
        let due = 2 + usize::from(record.calls.iter().any(|call| call.task));
        let made =
            tracker.requests.iter().filter(|request| request.starts_with("/finally")).count();
        assert!(made + cut_off.count() >= due, "{:?}", tracker.requests);
    }

    fn resume(&mut self, killed: RunRecord, rng: &mut Rng) {
        let args = ["resume", &killed.summary.run_id, "--retry-in-doubt", "--json"];
        let mut in_doubt = Vec::from_iter(self.request_in_doubt(&killed));
        let seen = self.tracker.settled().requests.clone();
        if !seen.iter().any(|request| request == "create 4") && rng.u8(..4) == 0 {
            assert!(self.kill_in_request(&args, seen.len()));
            self.hits.push(Phase::InResume);
            if self.tracker.settled().requests[seen.len()] != "withdraw" {
                in_doubt.extend(self.request_in_doubt(&self.record()));
            }
        }
        let report = elsewhere(&self.desk, &args).exits(0).json();
        self.resumed += 1;

        assert_eq!(
            (&report["outputs"], &report["run_id"]),
            (&self.outputs, &json!(killed.summary.run_id))
        );
        assert_tidy(&self.desk, "old+new");
        let tracker = self.tracker.settled();
        assert_eq!(tracker.open.len(), 4, "{:?}", tracker.requests);
        for request in REQUESTS {
            let repeats = in_doubt.iter().filter(|doubted| *doubted == request).count();
            assert_eq!(tracker.count(request), 1 + repeats, "{request} in {:?}", tracker.requests);
        }
    }

    /// The last request that the tracker saw, if the journal does not have its call as finished.
    fn request_in_doubt(&self, killed: &RunRecord) -> Option<String> {
        let finished = killed.calls.iter().filter(|call| call.ended_us.is_some());
        let finished = finished
            .filter(|call| ["ticket.create", "http.request"].contains(&call.action.as_str()))
            .count();
        let tracker = self.tracker.settled();
        let last = tracker.requests.iter().rfind(|request| *request != "withdraw")?;
        (last == REQUESTS[finished]).then(|| last.clone())
    }

    fn record(&self) -> RunRecord {
        last_run(&self.journal).unwrap()
    }

    /// While the tracker holds back its answer to this request.
    fn kill_in_request(&self, args: &[&str], request: usize) -> bool {
        self.tracker.peek().hold = Some(request);
        let mut process = Process::unattended(&mut self.desk.command(args));
        if !process.wait_until(|| self.tracker.peek().held.is_some()) {
            panic!("request {request} never came: {:?}", process.finish());
        }
        let killed = process.kill();
        self.tracker.peek().held = None;
        killed
    }

    fn kill_after_request(&self, args: &[&str], request: usize, rng: &mut Rng) -> bool {
        let mut process = Process::unattended(&mut self.desk.command(args));
        process.wait_until(|| self.tracker.peek().requests.len() > request);
        std::thread::sleep((self.took / 5).mul_f64(rng.f64()));
        process.kill()
    }

    /// Somewhere between opening the journal and the first request.
    fn kill_soon_after_start(&self, args: &[&str], rng: &mut Rng) -> bool {
        let (mut process, started) =
            (Process::unattended(&mut self.desk.command(args)), Instant::now());
        let delay = self.took.mul_f64(2.0 * rng.f64());
        process
            .wait_until(|| started.elapsed() > delay || !self.tracker.peek().requests.is_empty());
        process.kill()
    }
}

fn run_args(fails: bool) -> Vec<&'static str> {
    let input = if fails { "fail=true" } else { "fail=false" };
    [&super::RUN[..], &["--config", "planhost.toml", "--json", "--input", input]].concat()
}

fn phase(killed: &RunRecord) -> Phase {
    match killed.summary.status {
        RunStatus::Dead
            if killed.calls.iter().any(|call| !call.task && call.ended_us.is_none()) =>
        {
            Phase::InAStep
        }
        RunStatus::Dead => Phase::BetweenSteps,
        _ if killed.summary.needs_recovery => Phase::InCleanup,
        _ => Phase::AfterTheRun,
    }
}
