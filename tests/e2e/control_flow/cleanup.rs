use planhost::{Limits, Status, StepStatus};
use serde_json::{Value, json};

use crate::api::rig::{Rig, checked, code, failing, run, statuses, step, with};

fn acquire(name: &str, more: Value) -> Value {
    json!({"id": name, "action": "rig.acquire", "args": with(json!({"name": name}), more)})
}

fn two_resources(last: Value) -> Value {
    json!({"steps": [acquire("a", json!({})), acquire("b", json!({"undo": true})), last], "finally": [step("f", "rig.note", "finally")]})
}

const ALL_RELEASED: [&str; 5] = ["acquire a", "acquire b", "finally", "release b", "release a"];

#[tokio::test]
async fn an_undo_is_left_out_after_success() {
    let rig = Rig::new();
    let report = rig.run(two_resources(step("c", "core.echo", 1))).await;
    assert_eq!(rig.trail(), ["acquire a", "acquire b", "finally", "release a"]);
    assert!(report.succeeded() && !report.cleanup_failed);
}

#[tokio::test]
async fn finally_and_then_the_hooks_run_after_a_failure() {
    for last in [failing("c"), with(step("c", "core.echo", 1), json!({"fuel": 1}))] {
        let rig = Rig::new();
        let report = rig.run(two_resources(last)).await;
        assert_eq!(
            (report.status, rig.trail()),
            (Status::Failed, ALL_RELEASED.map(String::from).to_vec())
        );
    }
}

#[tokio::test]
async fn a_cancel_cleans_up() {
    let rig = Rig::new();
    let host = rig.host().await;
    let handle = host.run(&checked(&host, two_resources(step("c", "rig.write_gate", 1)))).start();
    rig.arrivals(1).await;
    handle.cancel();
    let report = handle.report().await;
    assert_eq!((report.status, code(&report)), (Status::Cancelled, "cancelled"));
    assert_eq!(statuses(&report.steps), "a:succeeded b:succeeded c:cancelled f:succeeded");
    assert_eq!(rig.trail(), ALL_RELEASED);
}

#[tokio::test]
async fn a_dropped_future_cleans_up() {
    let rig = Rig::new();
    let host = rig.host().await;
    let mut plan = two_resources(step("c", "rig.write_gate", 1));
    plan["finally"].as_array_mut().unwrap().push(step("cleaning", "rig.gate", 1));
    tokio::select! {
        report = host.run(&checked(&host, plan)).into_future() => panic!("ended: {report:?}"),
        () = rig.arrivals(1) => {}
    }
    // The drop alone, and not the shutdown, takes the run to `finally`.
    rig.arrivals(1).await;
    rig.open(1);
    host.shutdown().await;
    assert_eq!(rig.trail(), ALL_RELEASED);
}

#[tokio::test]
async fn shutdown_cancels_runs_and_waits_for_their_cleanup() {
    let rig = Rig::new();
    let host = rig.host().await;
    drop(host.run(&checked(&host, two_resources(step("c", "rig.write_gate", 1)))).start());
    rig.arrivals(1).await;
    host.shutdown().await;
    assert_eq!(rig.trail(), ALL_RELEASED);
    assert_eq!(
        statuses(&run(&host, json!([step("late", "rig.note", 1)])).await.steps),
        "late:not_run"
    );
}

#[tokio::test]
async fn the_runs_time_limit_is_a_failure_that_cleans_up() {
    let rig = Rig::new();
    let host = rig.builder().limits(Limits::default().run_timeout_ms(500)).build().await.unwrap();
    let report = run(
        &host,
        two_resources(with(step("c", "rig.write_gate", 1), json!({"continue_on_error": true}))),
    )
    .await;
    assert_eq!((report.status, code(&report)), (Status::Failed, "timeout"));
    assert_eq!(rig.trail(), ALL_RELEASED);
}

#[tokio::test]
async fn a_failed_calls_hooks_run_before_its_retry() {
    let rig = Rig::new();
    let busy = with(
        acquire("x", json!({"undo": true, "fail": "call"})),
        json!({"retry": {"attempts": 2, "initial_ms": 1}, "continue_on_error": true}),
    );
    assert!(rig.run(json!([busy, step("next", "rig.note", "next")])).await.succeeded());
    assert_eq!(rig.trail(), ["acquire x", "release x", "acquire x", "release x", "next"]);
}

#[tokio::test]
async fn a_failed_cleanup_stops_no_other_and_undoes_nothing() {
    let rig = Rig::new();
    let host = rig.host().await;
    let report =
        run(&host, json!([acquire("a", json!({})), acquire("b", json!({"fail": "hook"}))])).await;
    assert!(report.succeeded() && report.cleanup_failed);
    let cleanups: Vec<_> =
        report.cleanups.iter().map(|cleanup| (&*cleanup.token, cleanup.status)).collect();
    assert_eq!(cleanups, [("b", StepStatus::Failed), ("a", StepStatus::Succeeded)]);

    let report = run(&host, json!({"steps": [acquire("kept", json!({"undo": true}))], "finally": [failing("f1"), step("f2", "core.echo", 1)]})).await;
    assert!(report.succeeded() && report.cleanup_failed && report.cleanups.is_empty());
    assert_eq!(statuses(&report.steps), "kept:succeeded f1:failed f2:succeeded");
}

#[tokio::test]
async fn finally_skips_the_release_of_what_was_never_acquired() {
    let plan = json!({"steps": [failing("bad"), step("get", "rig.note", "it")], "finally": [step("release", "rig.note", "ref:get.value")]});
    let report = Rig::new().run(plan).await;
    assert_eq!(
        (&*statuses(&report.steps), report.cleanup_failed),
        ("bad:failed get:not_run release:skipped", false)
    );
}

#[tokio::test]
async fn too_many_hooks_are_refused_before_the_resource_is_acquired() {
    let rig = Rig::new();
    let host = rig.builder().limits(Limits::default().tokens(1)).build().await.unwrap();
    assert_eq!(
        code(&run(&host, json!([acquire("a", json!({})), acquire("b", json!({}))])).await),
        "limit-exceeded"
    );
    assert_eq!(rig.trail(), ["acquire a", "release a"]);
}
