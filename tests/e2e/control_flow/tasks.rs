use planhost::{Effect, Error, Limits, Status, Task};
use serde_json::{Value, json};

use crate::api::rig::{Rig, checked, code, failing, outputs, run, statuses, step, with};

/// A task that passes `value` to each of two calls of `action`.
fn twice(action: &str) -> Value {
    json!({"inputs": {"value": {}},
           "steps": [step("one", action, "ref:$inputs.value"), step("two", action, "ref:$inputs.value")],
           "outputs": {"value": ["ref:one.value", "ref:two.value"]}})
}

#[tokio::test]
async fn tasks_three_deep_finish_with_one_slot() {
    let builder = Rig::new().builder().limits(Limits::default().concurrency(1));
    let host = builder
        .task("t.a", &twice("t.b"))
        .task("t.b", &twice("t.c"))
        .task("t.c", &twice("core.echo"))
        .build()
        .await
        .unwrap();
    let report = host.action("t.a").run(json!({"value": 1})).await;
    assert_eq!(outputs(&report), json!({"value": [[[1, 1], [1, 1]], [[1, 1], [1, 1]]]}));
    let leaf = &report.steps[0].steps[1].steps[1].steps[1];
    assert_eq!((&*leaf.id, &*leaf.action), ("two", "core.echo"));
    assert_eq!(report.steps[0].fuel, leaf.fuel * 8);
}

#[tokio::test]
async fn a_tasks_ports_and_effect_come_from_its_plan() {
    let stats = json!({"description": "Counts", "inputs": {"text": {"type": "string", "default": "a b"}},
                       "steps": [{"id": "s", "action": "text.stats", "args": {"text": "ref:$inputs.text"}}], "outputs": {"words": "ref:s.words"}});
    let host = Rig::new()
        .builder()
        .task("t.count", &stats)
        .task("t.write", &twice("rig.note"))
        .build()
        .await
        .unwrap();
    let def = host.action("t.count").def().unwrap();
    assert_eq!(
        (def.effect, &*def.description, def.inputs[0].required),
        (Effect::Pure, "Counts", false)
    );
    assert_eq!(host.action("t.write").def().unwrap().effect, Effect::Write);
    assert_eq!(outputs(&host.action("t.count").run(json!({})).await), json!({"words": 2}));

    let misuse = json!([{"id": "c", "action": "t.count"}, step("e", "core.echo", "ref:c.lines")]);
    assert_eq!(host.check(&misuse).unwrap_err().diagnostics()[0].code, "unknown-output");
}

#[tokio::test]
async fn a_circle_of_tasks_is_refused_whenever_it_would_close() {
    let built =
        Rig::new().builder().task("t.a", &twice("t.b")).task("t.b", &twice("t.a")).build().await;
    assert_eq!(
        built.err().unwrap().to_string(),
        "tasks call each other in a circle: t.a -> t.b -> t.a"
    );

    let host = Rig::new()
        .builder()
        .task("t.a", &twice("t.b"))
        .task("t.b", &twice("core.echo"))
        .build()
        .await
        .unwrap();
    assert!(matches!(host.replace(Task::new("t.b", &twice("t.a"))).await, Err(Error::Cycle(_))));
    assert!(matches!(host.remove("t.b"), Err(Error::Task { .. })));
    assert!(host.action("t.a").run(json!({"value": 1})).await.succeeded());
}

#[tokio::test]
async fn a_tasks_finally_is_its_own_and_its_hooks_are_the_runs() {
    let rig = Rig::new();
    let task = json!({"steps": [{"id": "get", "action": "rig.acquire", "args": {"name": "x"}}, failing("bad")], "finally": [step("f", "rig.note", "inner finally")]});
    let host = rig.builder().task("t.x", &task).build().await.unwrap();
    let report = run(&host, json!([{"id": "t", "action": "t.x"}, with(step("fallback", "rig.note", "ref:t.$error.code"), json!({"when": {"failed": "t"}}))])).await;
    assert_eq!(statuses(&report.steps[0].steps), "get:succeeded bad:failed f:succeeded");
    assert_eq!(rig.trail(), ["acquire x", "inner finally", "boom", "release x"]);
    assert_eq!(&*report.cleanups[0].step, "t/get");
}

#[tokio::test]
async fn a_cancel_reaches_into_a_task_whose_finally_still_runs() {
    let rig = Rig::new();
    let task = json!({"steps": [step("wait", "rig.gate", 1)], "finally": [step("f", "rig.note", "inner finally")]});
    let host = rig.builder().task("t.x", &task).build().await.unwrap();
    let handle = host
        .run(&checked(&host, json!([{"id": "t", "action": "t.x", "continue_on_error": true}])))
        .start();
    rig.arrivals(1).await;
    handle.cancel();
    assert_eq!(
        (handle.report().await.status, rig.trail()),
        (Status::Cancelled, vec!["inner finally".to_owned()])
    );
}

#[tokio::test]
async fn a_steps_limits_hold_for_the_calls_of_its_task() {
    let host = Rig::new().builder().task("t.x", &twice("core.echo")).build().await.unwrap();
    assert_eq!(
        code(&run(&host, json!([with(step("t", "t.x", 1), json!({"fuel": 1}))])).await),
        "out-of-fuel"
    );
}

#[tokio::test]
async fn a_plan_made_by_a_step_is_checked_and_then_run() {
    let rig = Rig::new();
    let nest = |plan: Value| {
        json!([step("make", "core.echo", json!({"$literal": plan})),
                                    {"action": "planhost.run", "args": {"plan": "ref:make.value", "inputs": {"value": 7}}}])
    };
    assert_eq!(
        rig.host().await.check(&nest(json!([]))).unwrap_err().diagnostics()[0].code,
        "unknown-action"
    );

    let host = rig.builder().allow_nested_plans(true).build().await.unwrap();
    assert_eq!(
        outputs(&run(&host, nest(twice("core.echo"))).await),
        json!({"outputs": {"value": [7, 7]}})
    );

    let error =
        run(&host, nest(json!([step("w", "rig.note", 1), step("x", "core.echo", "ref:w.valeu")])))
            .await
            .error
            .unwrap();
    assert_eq!(
        (&*error.code, &error.details.unwrap().to_json()["diagnostics"][0]["code"]),
        ("invalid-plan", &json!("unknown-output"))
    );
    assert!(rig.trail().is_empty());
}

#[tokio::test]
async fn a_plan_that_runs_itself_ends() {
    let host = Rig::new().builder().allow_nested_plans(true).build().await.unwrap();
    let plan = json!({"inputs": {"plan": {}}, "steps": [{"action": "planhost.run", "args": {"plan": "ref:$inputs.plan", "inputs": {"plan": "ref:$inputs.plan"}}}]});
    assert_eq!(
        code(&host.run(&checked(&host, plan.clone())).input("plan", plan).await),
        "limit-exceeded"
    );
}

#[tokio::test]
async fn the_foreground_of_a_task_that_is_started_directly_is_the_runs() {
    let rig = Rig::new();
    let task = json!([
        step("now", "rig.note", "done"),
        with(step("later", "rig.gate", 1), json!({"async": true}))
    ]);
    let handle =
        rig.builder().task("t.x", &task).build().await.unwrap().action("t.x").start(json!({}));
    assert_eq!(handle.foreground().await.outputs["value"].as_str(), Some("done"));
    rig.open(1);
    assert!(handle.report().await.succeeded());
}
