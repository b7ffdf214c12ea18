use std::time::Duration;

use planhost::{
    Action, Context, Effect, Error, Failure, FailureSource, Host, Object, Plugin, Status,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::rig::{Any, Rig, checked, code, outputs, run, step};

fn constant(name: &str, value: i32) -> Action {
    Action::typed(name, move |(): (), _| async move { Ok(Any { value: value.into() }) })
}

#[derive(Deserialize, JsonSchema)]
struct Greet {
    /// Who is greeted.
    name: String,
    times: Option<u8>,
}

#[derive(Serialize, JsonSchema)]
struct Greeting {
    text: String,
}

#[tokio::test]
async fn a_typed_action_takes_its_ports_from_rust_types() {
    let greet = async |input: Greet, _| {
        Ok(Greeting { text: format!("hi {}", input.name).repeat(input.times.unwrap_or(1).into()) })
    };
    let host = Host::builder()
        .action(Action::typed("a.greet", greet).describe("Greets").effect(Effect::Pure))
        .action(Action::typed("a.count", async |(): (), _| Ok(vec![1, 2])))
        .action(Action::typed("a.nothing", async |(): (), _| Ok(())))
        .build()
        .await
        .unwrap();
    let def = host.action("a.greet").def().unwrap();
    let inputs: Vec<_> =
        def.inputs.iter().map(|port| (&*port.name, port.required, &*port.description)).collect();
    assert_eq!(inputs, [("name", true, "Who is greeted."), ("times", false, "")]);
    assert_eq!(
        outputs(&host.action("a.greet").run(json!({"name": "you"})).await),
        json!({"text": "hi you"})
    );
    assert_eq!(
        outputs(&host.action("a.count").start(json!({})).report().await),
        json!({"result": [1, 2]})
    );
    assert!(host.action("a.nothing").run(json!(null)).await.succeeded());

    let report = host.action("a.greet").run(json!({"name": "you", "times": 300})).await;
    assert_eq!((report.status, code(&report)), (Status::Rejected, "invalid-input"));
    assert_eq!(
        host.action("a.greet").run(json!({"name": "you", "time": 3})).await.diagnostics[0]
            .candidates[0],
        "times"
    );
    assert!(!host.action("a.other").exists());
    assert_eq!(host.action("a.other").run(json!({})).await.diagnostics[0].code, "unknown-action");
}

#[tokio::test]
async fn a_dynamic_action_is_held_to_its_schemas() {
    let takes = json!({"type": "object", "properties": {"give": {"type": "object"}}});
    let gives =
        json!({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]});
    let give = async |inputs: Object, _| Ok(inputs["give"].as_object().unwrap().clone());
    let host = Host::builder()
        .action(Action::dynamic("a.give", takes.clone(), gives, give))
        .build()
        .await
        .unwrap();
    assert!(host.action("a.give").run(json!({"give": {"n": 1}})).await.succeeded());
    for wrong in [json!({}), json!({"n": "one"}), json!({"n": 1, "more": 2})] {
        assert_eq!(
            code(&host.action("a.give").run(json!({"give": wrong})).await),
            "invalid-output"
        );
    }
    let unsound = json!({"type": "object", "properties": {"n": {"$ref": "#/$defs/absent"}}});
    assert!(matches!(
        host.add(Action::dynamic("a.bad", takes, unsound, give)).await,
        Err(Error::Config(_))
    ));
}

#[tokio::test]
async fn a_panic_fails_its_step_and_nothing_else() {
    async fn explode((): (), _: Context) -> Result<(), Failure> {
        panic!("on purpose")
    }
    let host =
        Rig::new().builder().action(Action::typed("a.explode", explode)).build().await.unwrap();
    let error = host.action("a.explode").run(json!({})).await.error.unwrap();
    assert_eq!(
        (error.source, &*error.code, &*error.message),
        (FailureSource::Host, "panic", "on purpose")
    );
    assert!(host.action("core.echo").run(json!({"value": 1})).await.succeeded());
}

#[tokio::test]
async fn an_action_hears_of_a_cancel_before_it_is_dropped() {
    let rig = Rig::new();
    let noting = rig.clone();
    let listen = move |(): (), context: Context| {
        let rig = noting.clone();
        async move {
            context.cancelled().await;
            rig.note("heard");
            Err::<(), _>(Failure::new("stopped", ""))
        }
    };
    let host = rig.builder().action(Action::typed("a.listen", listen)).build().await.unwrap();
    assert_eq!(
        code(&run(&host, json!([{"action": "a.listen", "timeout_ms": 1}])).await),
        "timeout"
    );
    assert_eq!(rig.trail(), ["heard"]);
}

#[tokio::test]
async fn names_are_unique_over_plugins_actions_and_tasks() {
    let host = Rig::new().host().await;
    assert!(matches!(host.add(constant("rig.note", 1)).await, Err(Error::Duplicate(_))));
    assert!(matches!(
        host.add(planhost::Task::new("rig.note", "[]")).await,
        Err(Error::Duplicate(_))
    ));
    assert!(matches!(
        host.add(Plugin::standard().next().unwrap().1).await,
        Err(Error::Duplicate(_))
    ));
    assert!(matches!(host.replace(constant("a.absent", 1)).await, Err(Error::Unknown(_))));
}

#[tokio::test]
async fn a_run_keeps_the_actions_that_it_started_with() {
    let rig = Rig::new();
    let host = rig.host().await;
    host.add(constant("a.n", 1)).await.unwrap();
    let list = checked(&host, json!([step("wait", "rig.write_gate", 0), {"action": "a.n"}]));
    let first = host.run(&list).start();
    host.replace(constant("a.n", 2)).await.unwrap();
    let second = host.run(&list).start();
    host.remove("a.n").unwrap();
    rig.open(2);
    assert_eq!(
        [outputs(&first.report().await), outputs(&second.report().await)],
        [json!({"value": 1}), json!({"value": 2})]
    );

    let stale = host.run(&list).await;
    assert_eq!((stale.status, &*stale.diagnostics[0].code), (Status::Rejected, "unknown-action"));
}

#[tokio::test]
async fn a_plugin_can_be_added_and_removed() {
    let host = Host::builder().cache_dir(crate::support::cache_dir()).build().await.unwrap();
    host.add(Plugin::standard().find(|(name, _)| *name == "math").unwrap().1).await.unwrap();
    assert_eq!(
        outputs(&host.action("math.add").run(json!({"a": 1, "b": 2})).await),
        json!({"result": 3})
    );
    host.remove("math").unwrap();
    assert_eq!((host.catalog().entries().count(), host.plugins().len()), (0, 0));
}

#[tokio::test]
async fn a_disabled_action_is_refused_by_the_checker_and_in_flight() {
    let rig = Rig::new();
    let host = rig.host().await;
    let plan = json!([step("wait", "rig.write_gate", 0), step("note", "rig.note", 1)]);
    let handle = host.run(&checked(&host, plan.clone())).start();
    rig.arrivals(1).await;
    host.action("rig.note").disable();
    rig.open(2);
    assert_eq!(code(&handle.report().await), "disabled");
    assert_eq!(host.check(&plan).unwrap_err().diagnostics()[0].code, "disabled-action");
    host.action("rig.note").enable();
    assert!(run(&host, plan).await.succeeded());
}

#[tokio::test]
async fn a_breaker_opens_after_failures_in_a_row_and_tries_again_after_its_pause() {
    let host = Rig::new().host().await;
    let divide = host.action("math.divide");
    let by = async |b: i32| {
        divide.run(json!({"a": 1, "b": b})).await.error.map(|error| error.code == "disabled")
    };
    divide.circuit_breaker(2, Duration::from_secs(3600));
    let (fails, fails_fast) = (Some(false), Some(true));
    assert_eq!(
        [by(0).await, by(1).await, by(0).await, by(0).await, by(1).await],
        [fails, None, fails, fails, fails_fast]
    );

    divide.circuit_breaker(1, Duration::from_millis(5));
    assert_eq!(by(0).await, fails);
    tokio::time::sleep(Duration::from_millis(10)).await;
    assert_eq!([by(1).await, by(1).await], [None, None]);
}
