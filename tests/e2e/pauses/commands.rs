//! Suspending, `resume` with replies, and `cancel`, through the binary.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Desk, Finished, documented};

const ASKING: &str = r#"
note = fs.read_text(path="in.txt").text
fs.write_text(path="out/log", text="asked", undo_on_failure=True)
try:
    count = human.ask(question=f"How many {note}?", schema={"type": "integer", "minimum": 1}).answer
    name = human.ask(question="For whom?").answer
finally:
    fs.write_text(path="out/finally", text="ran")
return {"order": f"{count + 1} {note} for {name}"}
"#;

fn desk_with(plan: &str) -> Desk {
    let desk = Desk::new();
    desk.write("plan.txt", plan).write("in.txt", "pears").write("out/log", "old");
    desk
}

fn start(desk: &Desk, flags: &[&str]) -> Finished {
    let run = ["run", "plan.txt", "--allow-read", ".", "--allow-write", "out", "--json"];
    desk.planhost(&[&run, flags].concat())
}

/// From another directory.
fn resume(desk: &Desk, replies: &[&str]) -> Finished {
    let mut command = desk.command(&[&["resume", "last", "--json"], replies].concat());
    command.current_dir(std::env::temp_dir()).output().unwrap().into()
}

/// The one thing that a suspended run waits for.
#[track_caller]
fn pending(finished: Finished) -> (String, Value) {
    let mut report = finished.exits(6).json();
    assert_eq!(
        (&report["status"], report["pending"].as_array().unwrap().len()),
        (&json!("suspended"), 1)
    );
    let mut pending = report["pending"][0].take();
    (pending.as_object_mut().unwrap().shift_remove("id").unwrap().as_str().unwrap().into(), pending)
}

fn status(desk: &Desk) -> Value {
    desk.planhost(&["show", "last", "--json"]).exits(0).json()["status"].take()
}

#[test]
fn a_question_suspends_the_run_and_an_answer_goes_on_from_what_it_had_read() {
    let desk = desk_with(ASKING);
    let (id, question) = pending(start(&desk, &[]));
    let inputs =
        json!({"question": "How many pears?", "schema": {"type": "integer", "minimum": 1}});
    assert_eq!(
        question,
        json!({"kind": "question", "step": question["step"], "action": "human.ask", "inputs": inputs})
    );
    desk.planhost(&["show", "last"]).exits(0).says(&format!("--answer {id}=VALUE"));
    desk.planhost(&["recover"]).exits(0).says("Nothing to recover");
    desk.planhost(&["recover", "last"]).exits(2).says("is suspended");
    desk.write("in.txt", "apples").write("out/log", "edited");

    let (second, _) = pending(resume(&desk, &["--answer", &format!("{id}=2")]));
    let report = resume(&desk, &["--answer", &format!("{second}=7")]).exits(0).json();
    assert_eq!(report["outputs"], json!({"order": "3 pears for 7"}));
    assert_eq!((desk.read("out/log"), desk.read("out/finally")), ("edited".into(), "ran".into()));
    resume(&desk, &["--answer", &format!("{second}=8")]).exits(2).says("is not suspended");
}

#[test]
fn a_bad_reply_leaves_the_run_as_it_was() {
    let desk = desk_with(ASKING);
    let (id, _) = pending(start(&desk, &[]));
    let before = desk.planhost(&["show", "last", "--json"]).exits(0).json();
    let answer = |value| format!("{id}={value}");
    for (replies, cause) in [
        (&["--answer", &answer("0")][..], "does not fit"),
        (&["--answer", &answer("many")], "does not fit"),
        (&["--answer", "0badc0de=1"], "is not pending"),
        (&["--approve", &id], "needs an answer"),
        (&["--answer", &answer("1"), "--refuse", &id], "two replies"),
    ] {
        resume(&desk, replies).exits(2).says(cause);
        assert_eq!(desk.planhost(&["show", "last", "--json"]).exits(0).json(), before);
    }
    assert_eq!(pending(resume(&desk, &[])).0, id);
    pending(resume(&desk, &["--answer", &answer("1")]));
    resume(&desk, &["--answer", &answer("1")]).exits(2).says("is not pending");
}

#[test]
fn cancel_and_a_pause_that_is_over_both_clean_up() {
    for is_over in [false, true] {
        let desk = desk_with(ASKING);
        desk.write("short.toml", "[limits]\npause_timeout_ms = 0");
        let (id, _) =
            pending(start(&desk, if is_over { &["--config", "short.toml"] } else { &[] }));
        if is_over {
            resume(&desk, &["--answer", &format!("{id}=1")]).exits(2).says("pause_timeout_ms");
        }
        desk.planhost(if is_over { &["recover"] } else { &["cancel", "last"] }).exits(0);
        assert_eq!((desk.read("out/log"), desk.read("out/finally")), ("old".into(), "ran".into()));
        assert_eq!(status(&desk), "cancelled");
        desk.planhost(&["cancel", "last"]).exits(2).says("is not suspended");
    }
}

#[test]
fn each_write_waits_for_its_approval_in_cleanup_too() {
    let write = |path| json!({"id": path, "action": "fs.append_text", "args": {"path": format!("out/{path}"), "text": "x".repeat(9000)}});
    let desk =
        desk_with(&json!({"steps": [write("a"), write("b")], "finally": [write("c")]}).to_string());
    let (id, call) = pending(start(&desk, &["--confirm", "--suspend"]));
    assert_eq!((&call["kind"], &call["inputs"]), (&json!("approval"), &write("a")["args"]));
    assert!(!desk.path("out/a").exists());

    let (id, _) = pending(resume(&desk, &["--approve", &id]));
    let (id, call) = pending(resume(&desk, &["--refuse", &id]));
    assert_eq!((&call["step"], status(&desk)), (&json!("c"), json!("suspended")));
    let report = resume(&desk, &["--approve", &id]).exits(1).json();
    assert_eq!((&report["error"]["code"], status(&desk)), (&json!("denied"), json!("failed")));
    assert_eq!(
        (desk.read("out/a").len(), desk.path("out/b").exists(), desk.read("out/c").len()),
        (9000, false, 9000)
    );
}

#[test]
fn the_undo_of_a_cancelled_run_waits_for_its_approval() {
    let script =
        "fs.write_text('out/a', '')\nundo(fs.remove, path='out/a')\nhuman.ask(question='?')";
    let desk = desk_with(script);
    let (id, _) = pending(start(&desk, &["--confirm", "--suspend"]));
    pending(resume(&desk, &["--approve", &id]));
    let (id, call) = pending(desk.planhost(&["cancel", "last", "--json"]));
    assert_eq!((&call["action"], desk.path("out/a").exists()), (&json!("fs.remove"), true));
    assert_eq!(pending(desk.planhost(&["cancel", "last", "--json"])).0, id);

    assert_eq!(resume(&desk, &["--approve", &id]).exits(130).json()["status"], "cancelled");
    assert!(!desk.path("out/a").exists());
    desk.planhost(&["recover"]).exits(0).says("Nothing to recover");
}

#[test]
fn of_approvals_at_once_one_counts() {
    let desk = desk_with("fs.append_text(path='out/log', text='+')");
    let (id, _) = pending(start(&desk, &["--confirm", "--suspend"]));
    let mut command = desk.command(&["resume", "last", "--approve", &id]);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let racing: Vec<_> = (0..6).map(|_| command.spawn().unwrap()).collect();
    let mut codes: Vec<_> =
        racing.into_iter().map(|mut it| it.wait().unwrap().code().unwrap()).collect();
    codes.sort_unstable();
    assert_eq!((codes, desk.read("out/log")), (vec![0, 2, 2, 2, 2, 2], "old+".into()));
}

#[test]
fn a_large_read_is_kept_whole_for_the_pause() {
    let desk =
        desk_with("big = fs.read_text(path='in.txt').text\nhuman.ask(question='?')\nlen(big)");
    desk.write("in.txt", "x".repeat(17 << 20));
    let (id, _) = pending(start(&desk, &[]));
    desk.write("in.txt", "");
    assert_eq!(
        resume(&desk, &["--answer", &format!("{id}=")]).exits(0).json()["outputs"]["result"],
        17 << 20
    );
}

#[test]
fn a_question_is_denied_without_a_journal_and_during_cleanup() {
    let report = start(&desk_with(ASKING), &["--no-journal"]).exits(1).json();
    assert_eq!(report["error"]["code"], "denied");
    let plan =
        json!({"steps": [], "finally": [{"action": "human.ask", "args": {"question": "?"}}]});
    let report = start(&desk_with(&plan.to_string()), &[]).exits(4).json();
    assert_eq!(report["steps"][0]["error"]["code"], "denied");
}

#[test]
fn the_manuals_script_waits_and_goes_on() {
    let desk = desk_with(&documented("pauses", "python")[0]);
    desk.write("out/a.log", "").write("out/b.log", "");
    let (id, _) = pending(start(&desk, &[]));
    let report = resume(&desk, &["--answer", &format!("{id}=yes")]).exits(0).json();
    assert_eq!(
        (&report["outputs"], desk.path("out/a.log").exists()),
        (&json!({"removed": 2}), false)
    );
}
