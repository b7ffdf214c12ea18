//! `defer` and `undo` in scripts, and `undo` on steps.

use planhost::journal::{HookStatus, Journal};
use planhost::{Approval, StepStatus};
use serde_json::json;

use super::world::World;
use super::{error_code, run};
use crate::support::Desk;

const BOOKING: &str = "def main(last: str):
    defer(world.write, text='always')
    for name in ['a', 'b']:
        booked = world.write(text=name)
        undo(world.write, text='undo ' + booked.text)
    world.write(text=last)";

#[tokio::test]
async fn hooks_run_newest_first_and_an_undo_only_after_a_failure() {
    for (last, expected) in [
        ("c", &["a", "b", "c", "always"][..]),
        ("fail", &["a", "b", "fail", "undo b", "undo a", "always"]),
    ] {
        let world = World::new();
        let host = world.host().await;
        let report = host.run(&host.check(BOOKING).unwrap()).input("last", last).await;
        assert_eq!(world.writes(), expected);
        assert_eq!(report.cleanups.len(), expected.len() - 3);
        assert_eq!(report.cleanups.last().unwrap().token, r#"{"text":"always"}"#);
    }
}

#[tokio::test]
async fn a_step_is_undone_with_its_own_outputs_for_each_element_that_succeeded() {
    let world = World::new();
    let plan = json!([
        {"id": "who", "action": "world.read", "args": {"text": "me"}},
        {"id": "book", "action": "world.write", "for_each": ["a", "b", "fail"], "args": {"text": "ref:$item"},
         "undo": {"action": "world.write", "args": {"text": "{{ref:who.text}} undoes {{ref:book.text}} {{ref:$index}}"}}},
    ]);
    let report = run(&world.host().await, &plan.to_string()).await;
    assert_eq!(error_code(&report), "broken");
    assert_eq!(world.writes(), ["a", "b", "fail", "me undoes b 1", "me undoes a 0"]);
}

#[tokio::test]
async fn a_step_that_could_not_be_undone_is_not_made() {
    let world = World::new();
    let plan = json!([
        {"id": "who", "action": "world.read", "args": {"text": "fail"}, "continue_on_error": true},
        {"action": "world.write", "args": {"text": "a"}, "undo": {"action": "world.write", "args": {"text": "ref:who.text"}}},
    ]);
    let report = run(&world.host().await, &plan.to_string()).await;
    assert_eq!((report.steps[1].status, world.writes().len()), (StepStatus::Skipped, 0));
}

#[tokio::test]
async fn bad_inputs_of_a_hook_fail_where_it_is_registered() {
    let world = World::new();
    let report =
        run(&world.host().await, "undo(world.write, text=json.loads('1'))\nworld.write(text='a')")
            .await;
    assert_eq!((error_code(&report), world.writes().len()), ("invalid-input", 0));
}

#[tokio::test]
async fn a_hook_may_be_retried_or_be_a_task_with_hooks_of_its_own() {
    let world = World::new();
    let tidy = "defer(world.write, text='after tidying')\nworld.write(text='tidy')";
    let host = world.builder().task("tidy", tidy).build().await.unwrap();
    let report = run(&host, "defer(world.write, text='flaky', _retry=3)\ndefer(tidy)").await;
    assert!(report.succeeded() && !report.cleanup_failed, "{report:?}");
    assert_eq!(world.writes(), ["tidy", "after tidying", "flaky", "flaky", "flaky"]);
}

#[tokio::test]
async fn a_hook_needs_the_approval_that_any_call_needs() {
    let world = World::new();
    let refuse = async |call: Approval| Err(format!("not {}", call.inputs["text"]));
    let report = run(
        &world.builder().approve(refuse).build().await.unwrap(),
        "defer(world.write, text='this')",
    )
    .await;
    assert_eq!(report.cleanups[0].error.as_ref().unwrap().message, "not this");
    assert!(report.cleanup_failed && world.writes().is_empty());
}

#[tokio::test]
async fn a_hook_that_fails_stops_no_other_and_waits_for_recover() {
    let (world, desk) = (World::new(), Desk::new());
    let journal = Journal::open(desk.state_dir()).unwrap();
    let host = world.builder().journal(journal.clone()).build().await.unwrap();
    let report =
        run(&host, "defer(world.write, text='first')\ndefer(world.write, text='flaky')").await;
    assert!(report.succeeded() && report.cleanup_failed);
    assert!(journal.recover(&host, &report.run_id).await.unwrap().cleanup_failed);
    assert!(!journal.recover(&host, &report.run_id).await.unwrap().cleanup_failed);
    assert_eq!(world.writes(), ["flaky", "first", "flaky", "flaky"]);
    let record = journal.show(&report.run_id).unwrap();
    assert!(record.cleanups.iter().all(|hook| hook.status == HookStatus::Succeeded));
    assert!(!record.summary.needs_recovery);
}
