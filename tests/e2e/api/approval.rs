use std::time::Duration;

use planhost::{Effect, Limits};
use serde_json::json;

use super::rig::{Rig, checked, code, run, step};

#[tokio::test]
async fn the_hook_sees_resolved_inputs_inside_tasks_and_can_refuse() {
    let (rig, asked) = (Rig::new(), Rig::new());
    let task =
        json!({"inputs": {"value": {}}, "steps": [step("inner", "rig.note", "ref:$inputs.value")]});
    let questions = asked.clone();
    let builder = rig.builder().task("t.x", &task).approve(move |request| {
        questions.note(format!(
            "{} {} {}",
            request.step, request.action.effect, request.inputs["value"]
        ));
        async move {
            if request.action.effect == Effect::Write {
                Err("not today".to_owned())
            } else {
                Ok(())
            }
        }
    });
    let report = run(
        &builder.build().await.unwrap(),
        json!([step("a", "core.echo", "x"), step("t", "t.x", "{{ref:a.value}}y")]),
    )
    .await;
    assert_eq!(asked.trail(), ["a pure x", "t/inner write xy"]);
    assert_eq!((code(&report), &*report.error.as_ref().unwrap().message), ("denied", "not today"));
    assert!(rig.trail().is_empty());
}

#[tokio::test]
async fn waiting_for_approval_is_off_every_clock() {
    let builder = Rig::new()
        .builder()
        .limits(Limits::default().timeout_ms(500).run_timeout_ms(500))
        .approve(async |_| {
            tokio::time::sleep(Duration::from_millis(700)).await;
            Ok(())
        });
    assert!(
        run(&builder.build().await.unwrap(), json!([step("a", "rig.note", 1)])).await.succeeded()
    );
}

#[tokio::test]
async fn a_cancel_ends_the_wait_for_an_answer() {
    let host = Rig::new().builder().approve(|_| std::future::pending()).build().await.unwrap();
    let handle = host.run(&checked(&host, json!([step("a", "rig.note", 1)]))).start();
    handle.events().next().await.unwrap();
    handle.cancel();
    assert_eq!(code(&handle.report().await), "cancelled");
}
