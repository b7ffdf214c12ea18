//! What the prose of `docs/embedding.md` names.

use std::time::Duration;

use planhost::{
    Action, ActionList, Context, Effect, Event, Failure, Host, Limits, Object, Plugin, Report,
    Trigger,
};
use serde_json::json;

use crate::released::fixtures::decompressed;
use crate::support::{Desk, cache_dir};

fn code(report: Report) -> String {
    report.error.unwrap().code
}

fn echo(name: &str) -> Action {
    let ports =
        json!({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]});
    Action::dynamic(name, ports.clone(), ports, async |inputs: Object, _: Context| Ok(inputs))
}

#[tokio::test]
async fn the_registry_changes_while_the_host_lives() -> Result<(), planhost::Error> {
    let host = Host::builder().build().await?;
    host.add(echo("desk.echo")).await?;
    host.replace(echo("desk.echo").describe("Echoes").effect(Effect::Pure)).await?;

    let action = host.action("desk.echo");
    let def = action.def().unwrap();
    assert_eq!((&*def.description, def.effect), ("Echoes", Effect::Pure));
    assert_eq!((&*def.inputs[0].name, &*def.outputs[0].name), ("n", "n"));
    assert_eq!(action.start(json!({"n": 1})).report().await.outputs["n"].as_i64(), Some(1));

    let plan = r#"[{"action": "desk.echo", "args": {"n": 2}}]"#;
    action.disable();
    assert!(host.check(plan).is_err());
    action.enable();
    let list: ActionList = host.clone().check(plan).unwrap();
    assert!(host.run(&list).await.succeeded() && host.run(&list).await.succeeded());

    host.remove("desk.echo")?;
    assert!(!action.exists());
    host.shutdown().await;
    Ok(())
}

#[tokio::test]
async fn a_circuit_breaker_fails_calls_fast() -> Result<(), planhost::Error> {
    let fail = async |(): (), _: Context| Err::<(), _>(Failure::new("down", "it is down"));
    let host = Host::builder().action(Action::typed("desk.fail", fail)).build().await?;
    let action = host.action("desk.fail");
    action.circuit_breaker(1, Duration::from_secs(3600));
    assert_eq!(code(action.run(json!({})).await), "down");
    assert_eq!(code(action.run(json!({})).await), "disabled");
    Ok(())
}

#[tokio::test]
async fn a_context_logs_defers_and_sees_the_cancel() -> Result<(), planhost::Error> {
    let wait = async |(): (), context: Context| {
        context.defer(context.call_key(), Trigger::Always, async || Ok(()))?;
        context.log(planhost::Level::Info, "waiting");
        context.progress(0.5, "half");
        context.cancelled().await;
        Err::<(), _>(Failure::new("stopped", "it was cancelled"))
    };
    let host = Host::builder().action(Action::typed("desk.wait", wait)).build().await?;
    let run = host.run(&host.check(r#"[{"action": "desk.wait", "async": true}]"#).unwrap()).start();
    let mut events = run.events();
    assert_eq!(run.foreground().await.status.to_string(), "succeeded");
    while let Some(event) = events.next().await {
        assert!(!matches!(event, Event::Lagged { .. }));
        if matches!(event, Event::Progress { .. }) {
            run.cancel();
        }
    }
    let report = run.report().await;
    assert_eq!((report.status.to_string().as_str(), report.cleanups.len()), ("cancelled", 1));
    Ok(())
}

#[tokio::test]
async fn a_plugin_file_gets_its_grants_settings_and_limits() -> Result<(), planhost::Error> {
    let desk = Desk::new();
    desk.write("notes.wasm", decompressed("kits/rust.wasm.gz"));
    let notes =
        Plugin::file(desk.path("notes.wasm")).allow_read(desk.path("")).setting("separator", "-");
    let builder = Host::builder().cache_dir(cache_dir()).plugin(notes);
    let host = builder.limits(Limits::default().timeout_ms(60_000)).build().await?;
    let report = host.action("notes.slug").run(json!({"title": "Buy milk!"})).await;
    assert_eq!(report.outputs["slug"].as_str(), Some("buy-milk"));
    Ok(())
}
