use planhost::{Limits, Status};
use serde_json::json;

use crate::api::rig::{Rig, checked, code, outputs, run, statuses, step, with};

fn divide_by_each(keys: serde_json::Value) -> serde_json::Value {
    with(
        json!({"id": "d", "action": "math.divide", "for_each": [2, 0, 4, 0], "args": {"a": 8, "b": "ref:$item"}}),
        keys,
    )
}

#[tokio::test]
async fn a_failed_element_gives_null_and_is_listed() {
    let host = Rig::new().host().await;
    let plan = json!({"steps": [divide_by_each(json!({"continue_on_error": true}))], "outputs": {"all": "ref:d.result", "failed": "ref:d.$failed"}});
    let report = run(&host, plan).await;
    let outputs = outputs(&report);
    assert_eq!(outputs["all"], json!([4, null, 2, null]));
    assert_eq!(
        (&outputs["failed"][1]["index"], &outputs["failed"][1]["item"]),
        (&json!(3), &json!(0))
    );
    assert_eq!(statuses(&report.steps[0].steps), "d[1]:failed d[3]:failed");
    assert_eq!((report.status, report.steps[0].attempts), (Status::Succeeded, 4));
}

#[tokio::test]
async fn the_first_failed_element_fails_the_step() {
    let report = Rig::new().run(json!([divide_by_each(json!({}))])).await;
    assert_eq!(
        (report.status, &*statuses(&report.steps[0].steps)),
        (Status::Failed, "d[1]:failed")
    );
}

#[tokio::test]
async fn an_empty_array_gives_empty_outputs_and_index_picks_from_another() {
    let host = Rig::new().host().await;
    let plan = json!({"steps": [step("names", "core.echo", json!(["x", "y"])),
                                with(step("none", "core.echo", "ref:$item"), json!({"for_each": []})),
                                with(step("zip", "core.echo", "{{ref:$item}}{{ref:names.value[$index]}}"), json!({"for_each": [1, 2]}))],
                      "outputs": {"none": "ref:none.value", "zip": "ref:zip.value"}});
    assert_eq!(outputs(&run(&host, plan).await), json!({"none": [], "zip": ["1x", "2y"]}));
}

#[tokio::test]
async fn concurrency_lets_that_many_writes_overlap() {
    let rig = Rig::new();
    let host = rig.host().await;
    let each = with(
        step("w", "rig.write_gate", "ref:$item"),
        json!({"for_each": [1, 2, 3, 4], "concurrency": 3}),
    );
    let handle = host.run(&checked(&host, json!([each]))).start();
    rig.arrivals(3).await;
    assert!(futures::FutureExt::now_or_never(rig.arrivals(1)).is_none());
    rig.open(4);
    assert_eq!(outputs(&handle.report().await), json!({"value": [1, 2, 3, 4]}));
}

#[tokio::test]
async fn no_fallback_gets_a_run_past_its_limit_of_calls() {
    let rig = Rig::new();
    let host = rig.builder().limits(Limits::default().calls(3)).build().await.unwrap();
    let each = with(
        step("w", "rig.note", "ref:$item"),
        json!({"for_each": [1, 2, 3, 4, 5], "continue_on_error": true}),
    );
    for steps in [
        json!([each]),
        json!([
            step("a", "rig.note", 1),
            step("b", "rig.note", 2),
            step("c", "rig.note", 3),
            with(step("d", "rig.note", 4), json!({"continue_on_error": true}))
        ]),
    ] {
        let before = rig.trail().len();
        let report =
            run(&host, json!({"steps": steps, "finally": [step("f", "rig.note", "finally")]}))
                .await;
        assert_eq!((report.status, code(&report)), (Status::Failed, "limit-exceeded"));
        assert!(report.error.unwrap().message.contains("`calls`"));
        assert_eq!(rig.trail()[before..], ["1", "2", "3", "finally"]);
    }
}

#[tokio::test]
async fn results_count_against_the_limit_only_until_their_last_use() {
    let host = Rig::new().builder().limits(Limits::default().results_mb(1)).build().await.unwrap();
    let mut steps = vec![step("s0", "core.echo", "x".repeat(300_000))];
    steps.extend(
        (1..10).map(|n| step(&format!("s{n}"), "core.echo", format!("ref:s{}.value", n - 1))),
    );
    assert!(run(&host, json!(steps)).await.succeeded());

    steps.push(with(
        step("all", "core.echo", 0),
        json!({"args": {"value": (0..10).map(|n| format!("ref:s{n}.value")).collect::<Vec<_>>()}}),
    ));
    let report = run(&host, json!(steps)).await;
    assert_eq!(code(&report), "limit-exceeded");
    assert!(report.error.unwrap().message.contains("`results_mb`"));
}

#[tokio::test]
async fn a_plan_cannot_grow_a_value_without_bound() {
    let host = Rig::new().builder().limits(Limits::default().memory_mb(8)).build().await.unwrap();
    let big = step("big", "rig.note", "x".repeat(100_000));
    for blown_up in
        [json!("{{ref:big.value}}".repeat(100_000)), json!(vec!["ref:big.value"; 100_000])]
    {
        assert_eq!(
            code(&run(&host, json!([big, step("more", "core.echo", blown_up)])).await),
            "limit-exceeded"
        );
    }

    let mut steps = vec![step("s0", "rig.note", 0)];
    steps.extend((1..100).map(|n| {
        step(&format!("s{n}"), "rig.note", json!([[[[format!("ref:s{}.value", n - 1)]]]]))
    }));
    assert!(run(&host, json!(steps)).await.error.unwrap().message.contains("levels deep"));
}
