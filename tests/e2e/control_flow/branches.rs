use planhost::{FailureSource, Status};
use serde_json::json;

use crate::api::rig::{Rig, checked, code, failing, outputs, run, statuses, step, with};

#[tokio::test]
async fn values_keep_their_type_and_outputs_stay_data() {
    let host = Rig::new().host().await;
    let values = json!([0, false, "", null, 9_007_199_254_740_993_u64, {"a": [1.5]}, "ref:s1.value", "{{ref:s1.value}}"]);
    let plan = json!({
        "steps": [step("s1", "core.echo", "one"), step("s10", "core.echo", json!({"$literal": values})),
                  with(step("each", "core.echo", json!({"$first": ["ref:$item", "missing"]})), json!({"for_each": "ref:s10.value"}))],
        "outputs": {"each": "ref:each.value", "text": "{{ref:s1.value}} {{ref:s10.value[5]}} {{ref:s10.value[7]}}", "deep": [{"n": "ref:s10.value[4]"}]},
    });
    let expected = json!({"each": values, "text": r#"one {"a":[1.5]} {{ref:s1.value}}"#, "deep": [{"n": 9_007_199_254_740_993_u64}]});
    assert_eq!(outputs(&run(&host, plan).await), expected);
}

#[tokio::test]
async fn a_fallback_handles_a_failure_and_first_joins_the_branches() {
    let host = Rig::new().host().await;
    let plan = json!({
        "steps": [failing("try"), step("good", "core.echo", "fine"), step("bad", "core.echo", "ref:try.$error"),
                  {"type": "conditional", "condition_step": "try", "on_success": ["good"], "on_failure": ["bad"]},
                  step("needy", "core.echo", "ref:good.value")],
        "outputs": {"joined": {"$first": ["ref:good.value", "ref:bad.value"]}, "absent": "ref:needy.value"},
    });
    let report = run(&host, plan).await;
    assert_eq!(report.status, Status::Succeeded);
    assert_eq!(statuses(&report.steps), "try:failed good:skipped bad:succeeded needy:skipped");
    assert_eq!(report.steps[3].reason.as_deref(), Some("needs step `good`, which was skipped"));
    assert_eq!(
        outputs(&report),
        json!({"joined": {"code": "boom", "message": "broken", "details": null}, "absent": null})
    );
}

#[tokio::test]
async fn the_first_failure_ends_the_run_and_discards_what_had_begun() {
    let rig = Rig::new();
    let host = rig.host().await;
    let steps = json!([
        step("early", "core.echo", 1),
        failing("bad"),
        step("waits", "rig.gate", 1),
        step("quick", "core.echo", 2),
        step("write", "rig.note", 3)
    ]);
    let report = run(&host, steps).await;
    assert_eq!(
        statuses(&report.steps),
        "early:succeeded bad:failed waits:not_run quick:not_run write:not_run"
    );
    assert_eq!(outputs(&report), json!({"value": 1}));
    let error = report.error.unwrap();
    assert_eq!(
        (error.step.as_deref(), error.source, &*error.code),
        (Some("bad"), FailureSource::Plugin, "boom")
    );
    assert!(rig.trail().is_empty());
}

#[tokio::test]
async fn a_missing_or_ill_typed_value_stops_the_call() {
    let host = Rig::new().host().await;
    let report = run(
        &host,
        json!([
            step("list", "core.echo", json!([1])),
            step("use", "core.echo", "ref:list.value[1]")
        ]),
    )
    .await;
    assert_eq!((code(&report), report.steps[1].attempts), ("missing-value", 0));
    assert!(report.error.unwrap().message.contains("`ref:list.value[1]` has no value"));

    let report = run(&host, json!([step("n", "core.echo", 1), {"action": "text.stats", "args": {"text": "ref:n.value"}}])).await;
    assert_eq!((code(&report), report.steps[1].attempts), ("invalid-input", 0));
}

#[tokio::test]
async fn independent_steps_overlap_and_a_write_waits_for_them() {
    let rig = Rig::new();
    let host = rig.host().await;
    let list = checked(
        &host,
        json!([
            step("a", "rig.gate", 1),
            step("b", "rig.gate", 2),
            step("w", "rig.note", "w"),
            step("c", "rig.gate", 3)
        ]),
    );
    assert_eq!(planhost::stages(&list), [0, 0, 1, 0]);
    let handle = host.run(&list).start();
    rig.arrivals(3).await;
    assert!(rig.trail().is_empty());
    rig.open(3);
    assert!(handle.report().await.succeeded());
    assert_eq!(rig.trail(), ["w"]);
}

#[tokio::test]
async fn retry_counts_attempts_and_keeps_the_call_key() {
    let rig = Rig::new();
    let host = rig.host().await;
    let flaky = |id, failures| json!({"id": id, "action": "rig.flaky", "args": {"failures": failures}, "retry": {"attempts": 3, "initial_ms": 1}});
    let not_retryable =
        with(failing("no"), json!({"retry": {"attempts": 3}, "continue_on_error": true}));
    let report = run(&host, json!([flaky("a", 2), not_retryable, flaky("b", 3)])).await;
    assert_eq!(statuses(&report.steps), "a:succeeded no:failed b:failed");
    assert_eq!(report.steps.iter().map(|step| step.attempts).collect::<Vec<_>>(), [3, 1, 3]);
    let mut keys = rig.trail();
    keys.dedup();
    assert_eq!(keys.len(), 2);
}

#[tokio::test]
async fn a_failures_own_pause_replaces_the_backoff() {
    let host = Rig::new().host().await;
    let an_hour = json!({"attempts": 2, "initial_ms": 3_600_000, "max_ms": 3_600_000});
    let report = run(
        &host,
        json!([{"action": "rig.flaky", "args": {"failures": 1, "after_ms": 30}, "retry": an_hour}]),
    )
    .await;
    assert_eq!(outputs(&report), json!({"value": 2}));
    assert!(report.steps[0].duration_us >= 30_000);
}

#[tokio::test]
async fn a_timeout_is_retried_only_where_that_is_safe() {
    let host = Rig::new().host().await;
    let keys = json!({"timeout_ms": 1, "retry": {"attempts": 2, "initial_ms": 1}, "continue_on_error": true});
    let report = run(
        &host,
        json!([
            with(step("pure", "rig.gate", 1), keys.clone()),
            with(step("write", "rig.write_gate", 1), keys)
        ]),
    )
    .await;
    let seen: Vec<_> = report
        .steps
        .iter()
        .map(|step| (&*step.error.as_ref().unwrap().code, step.attempts))
        .collect();
    assert_eq!(seen, [("timeout", 2), ("timeout", 1)]);
}

#[tokio::test]
async fn only_what_refers_to_an_async_step_waits_for_it() {
    let rig = Rig::new();
    let host = rig.host().await;
    let plan = json!({"steps": [with(step("slow", "rig.write_gate", "late"), json!({"async": true})), step("next", "rig.note", "next")],
                      "finally": [step("last", "rig.note", "ref:slow.value")]});
    let handle = host.run(&checked(&host, plan)).start();
    let foreground = handle.foreground().await;
    assert_eq!(
        (foreground.status, foreground.outputs["value"].as_str()),
        (Status::Succeeded, Some("next"))
    );
    assert_eq!(rig.trail(), ["next"]);
    rig.open(1);
    assert_eq!(
        statuses(&handle.report().await.steps),
        "slow:succeeded next:succeeded last:succeeded"
    );
    assert_eq!(rig.trail(), ["next", "late"]);
}

#[tokio::test]
async fn an_async_failure_is_not_the_runs_until_its_output_is_needed() {
    let host = Rig::new().host().await;
    let broken =
        json!({"id": "bg", "action": "math.divide", "args": {"a": 1, "b": 0}, "async": true});
    let report = run(&host, json!([broken, step("go", "core.echo", 1)])).await;
    assert_eq!(
        (report.status, &*statuses(&report.steps)),
        (Status::Succeeded, "bg:failed go:succeeded")
    );
    assert_eq!(
        code(&run(&host, json!([broken, step("use", "core.echo", "ref:bg.result")])).await),
        "missing-value"
    );
}

#[tokio::test]
async fn previous_passes_outputs_by_name_past_async_steps() {
    let host = Rig::new().host().await;
    let steps = json!([step("a", "core.echo", "kept"), with(step("bg", "core.echo", "aside"), json!({"async": true})), {"action": "core.echo", "input": "previous"}]);
    assert_eq!(outputs(&run(&host, steps).await), json!({"value": "kept"}));
}
