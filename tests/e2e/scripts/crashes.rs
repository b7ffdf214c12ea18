//! `kill -9` of a script at 200 seeded moments, each followed by `resume` or `recover`.
//!
//! The script's path depends on the clock and on `random`, and is judged by the requests that it made.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use fastrand::Rng;
use planhost::journal::{Journal, RunStatus};

use crate::journal::process::Process;
use crate::journal::tracker::Tracker;
use crate::support::Desk;

const KILLS: usize = 200;
const WORKERS: usize = 2;

const SCRIPT: &str = r#"
def main(origin: str):
    def post(path):
        http.request(method="POST", url=origin + path)

    key = f"{random.randrange(10**9)}-{datetime.datetime.now().microsecond}"
    count = random.randint(2, 4)
    try:
        for n in range(count):
            post(f"/{key}/{count}/make/{n}")
            undo(http.request, method="POST", url=f"{origin}/{key}/{count}/undo/{n}")
            pages = [http.get(url=f"{origin}/{key}/{count}/read/{page}") for page in range(2)]
            time.sleep(0.002)
    finally:
        post(f"/{key}/{count}/finally/0")
        post(f"/{key}/{count}/finally/1")
    return key
"#;

#[test]
fn killed_at_two_hundred_moments_it_resumes_on_its_path_or_cleans_up() {
    let workers: Vec<_> =
        (0..WORKERS as u64).map(|seed| std::thread::spawn(move || kill_many(seed))).collect();
    let mut endings = BTreeMap::<&str, usize>::new();
    for ending in workers.into_iter().flat_map(|worker| worker.join().unwrap()) {
        *endings.entry(ending).or_default() += 1;
    }
    println!("{endings:?}");
    for ending in ["resumed", "resumed in doubt", "recovered"] {
        assert!(endings.get(ending) >= Some(&15), "too few were {ending}: {endings:?}");
    }
}

fn kill_many(seed: u64) -> Vec<&'static str> {
    let (desk, tracker, mut rng) = (Desk::new(), Tracker::start(), Rng::with_seed(seed));
    desk.write("plan.py", SCRIPT);
    let (origin, input) = (tracker.origin(), format!("origin={}", tracker.origin()));
    let args = ["run", "plan.py", "--allow-http", &origin, "--input", &input];
    desk.planhost(&args).exits(0);
    let journal = Journal::open(desk.state_dir()).unwrap();

    let mut endings = Vec::new();
    while endings.len() < KILLS / WORKERS {
        tracker.settled().requests.clear();
        let mut process = Process::start(&mut desk.command(&args));
        let (requests, pause) = (rng.usize(1..12), Duration::from_micros(rng.u64(..8000)));
        process.wait_until(|| tracker.peek().requests.len() >= requests);
        let until = Instant::now() + pause;
        process.wait_until(|| Instant::now() >= until);
        process.kill();
        let Some(run) = journal.waiting().unwrap().pop() else { continue };
        let calls = journal.show(&run.run_id).unwrap().calls;
        let cut_off =
            calls.iter().find(|call| call.ended_us.is_none() && call.action == "http.request");
        let cut_off =
            cut_off.map(|call| call.inputs.kept["url"].to_string()[origin.len()..].to_owned());

        let resumes = run.status == RunStatus::Dead && rng.bool();
        let command =
            if resumes { &["resume", "last", "--retry-in-doubt"][..] } else { &["recover"] };
        desk.planhost(command).exits(0);
        let succeeded = journal.summary(&run.run_id).unwrap().status == RunStatus::Succeeded;
        assert!(succeeded || !resumes);
        let in_doubt = journal.show(&run.run_id).unwrap().in_doubt();
        assert_eq!(in_doubt.len(), usize::from(cut_off.is_some() && !resumes));
        check_requests(&tracker.settled().requests, succeeded, resumes, cut_off.as_deref());
        assert!(journal.waiting().unwrap().is_empty());
        endings.push(match (resumes, cut_off) {
            (true, None) => "resumed",
            (true, Some(_)) => "resumed in doubt",
            (false, _) => "recovered",
        });
    }
    endings
}

/// Only the write that was `cut_off` may be missing after recovery, or be there twice after a resume.
fn check_requests(requests: &[String], succeeded: bool, resumed: bool, cut_off: Option<&str>) {
    let parts: Vec<_> = requests[0].split('/').collect();
    let (start, count) = (format!("/{}/{}/", parts[1], parts[2]), parts[2].parse().unwrap());
    assert!(
        requests.iter().all(|path| path.starts_with(&start)),
        "it took another path: {requests:?}"
    );
    let times = |what: &str, n: usize| {
        let path = format!("{start}{what}/{n}");
        (requests.iter().filter(|seen| **seen == path).count(), cut_off == Some(&path))
    };
    let expect_once = |what, n| {
        let (seen, was_cut_off) = times(what, n);
        let other = if resumed { 2 } else { 0 };
        assert!(
            seen == 1 || (was_cut_off && seen == other),
            "{what}/{n}, {cut_off:?}: {requests:?}"
        );
    };
    (0..2).for_each(|n| expect_once("finally", n));
    for n in 0..count {
        let ((made, was_cut_off), (undone, _)) = (times("make", n), times("undo", n));
        if succeeded || made > 0 {
            expect_once("make", n);
        }
        let expected = if succeeded || was_cut_off { 0 } else { made };
        assert_eq!(undone, expected, "undo/{n}, {cut_off:?}: {requests:?}");
    }
}

#[test]
fn a_script_that_no_longer_asks_for_the_same_calls_is_not_resumed() {
    let desk = Desk::new();
    let script = "try:\n    fs.write_text(path='a', text='one')\n    fs.write_text(path='b', text='')\n\
                  finally:\n    fs.write_text(path='c', text='')";
    desk.write("plan.py", script);
    Process::die_after(&desk, &["run", "plan.py", "--allow-write", "."], "y");
    let change =
        "UPDATE pieces SET text = CAST(replace(CAST(text AS TEXT), '''one''', '''two''') AS BLOB)";
    rusqlite::Connection::open(desk.state_dir().join("journal.db"))
        .unwrap()
        .execute(change, [])
        .unwrap();

    desk.planhost(&["resume", "last"]).exits(2).says("no longer asks for the same calls");
    desk.planhost(&["recover"]).exits(4).says("`finally` blocks were not run");
    assert_eq!(desk.read("a"), "one");
}
