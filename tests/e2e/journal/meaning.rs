//! A resumed run means what it meant: it mixes no values, and what restricted it still does.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use planhost::journal::{InDoubt, Journal, JournalError};
use planhost::{Action, Effect, Failure, Host, Limits, Scope};
use serde_json::{Value, json};

use super::process::Process;
use super::{RUN, desk_for, elsewhere, last_run, three_writes};
use crate::api::rig::{Any, Rig, checked, code, step};
use crate::support::{Desk, eventually};

/// Reads a text that is too large to keep, counts its words, and dies before it writes both.
fn killed_after_a_large_read() -> Desk {
    let desk = desk_for(json!({
        "steps": [
            {"id": "read", "action": "fs.read_text", "args": {"path": "data/big"}},
            {"id": "count", "action": "text.stats", "args": {"text": "ref:read.text"}},
            {"action": "fs.write_text", "args": {"path": "data/last", "text": "ref:read.text"}},
        ],
        "outputs": {"words": "ref:count.words"},
    }));
    desk.write("data/big", large_text("one"));
    die_before_the_write(&desk, &RUN, 2);
    desk
}

fn large_text(first_words: &str) -> String {
    format!("{}{first_words}{}", "x".repeat(1000), "x".repeat((17 << 20) - first_words.len()))
}

fn die_before_the_write(desk: &Desk, args: &[&str], calls: usize) {
    let mut process = Process::paused(desk, args, "");
    let journal = Journal::open(desk.state_dir()).unwrap();
    let ended =
        || last_run(&journal).unwrap().calls.iter().filter(|call| call.ended_us.is_some()).count();
    assert!(process.wait_until(|| ended() == calls) && process.kill());
}

fn counts_made(desk: &Desk) -> usize {
    let calls = last_run(&Journal::open(desk.state_dir()).unwrap()).unwrap().calls;
    calls.iter().filter(|call| call.step == "count").count()
}

#[test]
fn what_was_computed_from_a_read_that_has_changed_is_computed_again() {
    let desk = killed_after_a_large_read();
    // Of the same size, and with the same start.
    desk.write("data/big", large_text("o e"));
    die_before_the_write(&desk, &["resume", "last"], 4);

    let report = elsewhere(&desk, &["resume", "last", "--json"]).exits(0).json();
    assert_eq!((&report["outputs"]["words"], counts_made(&desk)), (&json!(2), 2));
    assert!(desk.read("data/last") == large_text("o e"));
}

#[test]
fn what_was_computed_from_a_read_that_has_not_changed_is_kept() {
    let desk = killed_after_a_large_read();
    let report = elsewhere(&desk, &["resume", "last", "--json", "--step-outputs"]).exits(0).json();
    assert_eq!((&report["steps"][1]["outputs"]["words"], counts_made(&desk)), (&json!(1), 1));
}

#[test]
fn a_run_that_asked_before_each_write_still_does() {
    let desk = desk_for(three_writes());
    Process::die_after(&desk, &RUN, "yy");
    let report = desk.planhost(&["resume", "last", "--json"]).exits(1).says("Allow it?").json();
    assert_eq!(report["error"]["code"], "denied");
    assert!(!desk.path("data/last").exists());
}

fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap()
}

/// Runs `plan` in the scope that `scope_of` makes, and drops the runtime once a call stands at a gate.
fn die_at_the_gate(
    journal: &Journal,
    plan: Value,
    scope_of: impl AsyncFnOnce(&Host) -> Scope,
    before_the_start: impl FnOnce(&Scope),
) -> String {
    let rig = Rig::new();
    let id = runtime().block_on(async {
        let host = rig.builder().journal(journal.clone()).build().await.unwrap();
        let scope = scope_of(&host).await;
        let list = checked(&scope, plan);
        before_the_start(&scope);
        let id = scope.run(&list).start().id().to_owned();
        rig.arrivals(1).await;
        id
    });
    eventually(|| !journal.waiting().unwrap().is_empty());
    id
}

#[test]
fn a_scopes_approver_and_disabled_actions_still_bind() {
    let desk = Desk::new();
    let journal = Journal::open(desk.state_dir()).unwrap();
    let plan = json!([step("wait", "rig.write_gate", 1), step("note", "rig.note", "written")]);
    let approving = async |host: &Host| host.scope().approve(async |_| Ok(())).build().unwrap();
    let id = die_at_the_gate(&journal, plan, approving, |scope| scope.action("rig.note").disable());

    runtime().block_on(async {
        let bare = Host::builder().build().await.unwrap();
        let refusal = journal.resume(&bare, &id, InDoubt::Retry).await.unwrap_err();
        assert!(refusal.to_string().contains("is not set up here"), "{refusal}");

        let rig = Rig::new();
        let host = rig.host().await;
        let refusal = journal.resume(&host, &id, InDoubt::Retry).await.unwrap_err();
        assert!(refusal.to_string().contains("had to be approved"), "{refusal}");

        let asked = rig.clone();
        let scope = host.scope().approve(move |call| {
            asked.note(format!("asked about {}", call.step));
            async { Ok(()) }
        });
        rig.open(1);
        let report =
            journal.resume(&scope.build().unwrap(), &id, InDoubt::Retry).await.unwrap().await;
        assert_eq!((code(&report), rig.trail()), ("disabled", vec!["asked about wait".to_owned()]));
    });
}

#[test]
fn a_scopes_slots_still_bind() {
    let desk = Desk::new();
    let journal = Journal::open(desk.state_dir()).unwrap();
    // Each task may have two calls in flight, so only the slots keep the run to two.
    let task = json!([step("a", "rig.gate", 1), step("b", "rig.gate", 2)]);
    let plan = json!([step("first", "rig.write_gate", 0), {"action": "both", "for_each": [1, 2], "after": ["first"]}]);
    let narrow = async |host: &Host| {
        host.add(planhost::Task::new("both", &task)).await.unwrap();
        host.scope().limits(Limits::default().concurrency(2)).build().unwrap()
    };
    let id = die_at_the_gate(&journal, plan, narrow, |_| {});

    runtime().block_on(async {
        let rig = Rig::new();
        let host = rig.host().await;
        let run = journal.resume(&host, &id, InDoubt::Retry).await.unwrap().start();
        rig.open(1);
        rig.arrivals(3).await;
        assert!(host.action("core.sleep").run(json!({"ms": 30})).await.succeeded());
        assert!(futures::FutureExt::now_or_never(rig.arrivals(1)).is_none());
        rig.open(4);
        assert!(run.report().await.succeeded());
    });
}

#[test]
fn a_pure_output_that_comes_out_differently_after_a_write_prevents_it() {
    let desk = Desk::new();
    let journal = Journal::open(desk.state_dir()).unwrap();
    let calls = Arc::new(AtomicUsize::new(0));
    let fickle = || {
        let calls = calls.clone();
        let body = move |_: Any, _| {
            let value = calls.fetch_add(1, Ordering::Relaxed).to_string().repeat(300_000).into();
            async { Ok::<_, Failure>(Any { value }) }
        };
        Action::typed("fickle", body).effect(Effect::Pure)
    };
    let plan = json!([step("make", "fickle", 0), step("use", "rig.write_gate", "ref:make.value")]);
    let with_fickle = async |host: &Host| {
        host.add(fickle()).await.unwrap();
        Scope::clone(host)
    };
    let id = die_at_the_gate(&journal, plan, with_fickle, |_| {});

    runtime().block_on(async {
        let host = Rig::new().builder().action(fickle()).build().await.unwrap();
        let refusal = journal.resume(&host, &id, InDoubt::Retry).await.unwrap_err();
        assert!(
            matches!(&refusal, JournalError::NotResumable { reason, .. } if reason.contains("has changed")),
            "{refusal}"
        );
    });
}
