//! Components that were not written for planhost.

use planhost::{Effect, FailureSource, Host, Limits, Plugin, Report};
use planhost_test_support::guest;
use serde_json::{Value, json};

use super::{assert_fails, builder, run};
use crate::support::Desk;

async fn host(desk: &Desk) -> Host {
    desk.write("docs/a.txt", "a").write("b.txt", "b");
    let plugin =
        Plugin::file(guest("plain")).allow_read("docs").limits(Limits::default().fuel(1_000_000));
    builder(desk).plugin(plugin).build().await.unwrap()
}

async fn call(host: &Host, function: &str, args: Value) -> Report {
    run(host, json!([{"action": format!("plain.{function}"), "args": args}])).await
}

#[tokio::test]
async fn functions_become_actions_and_the_rest_notes() {
    let desk = Desk::new();
    let host = host(&desk).await;
    let mut plugin = host.plugins().remove(0);
    plugin.actions.sort();
    let actions = ["add", "divide", "greet", "read-file", "redraw", "shapes_add", "spin"];
    assert_eq!(plugin.actions, actions.map(|action| format!("plain.{action}")));
    assert!(
        plugin.notes[0].contains("canvas") && plugin.notes[0].contains("resource"),
        "{:?}",
        plugin.notes
    );
    assert_eq!(host.action("plain.add").def().unwrap().effect, Effect::Write);

    let renamed = Plugin::bytes("my tools.v2.wasm", std::fs::read(guest("plain")).unwrap());
    host.add(renamed).await.unwrap();
    assert!(host.action("my_tools_v2.add").exists());
}

#[tokio::test]
async fn parameters_are_inputs_and_a_records_fields_are_outputs() {
    let desk = Desk::new();
    let host = host(&desk).await;
    let point = json!({"x": 1, "y": -2, "label": null});
    let drawing = json!({
        "shapes": ["nothing", {"dot": point}, {"circle": 0.1}], "color": "green", "style": ["bold"],
        "pair": ["é", u64::MAX], "pixels": "AAH/", "checked": {"err": "smudged"},
    });
    for (function, args, outputs) in [
        ("add", json!({"a": i64::MAX - 2, "b": 2.0}), json!({"result": i64::MAX})),
        ("divide", json!({"a": 7, "b": 2}), json!({"result": 3})),
        ("greet", json!({}), json!({"result": "Hello, world!"})),
        ("greet", json!({"name": "you"}), json!({"result": "Hello, you!"})),
        (
            "shapes_add",
            json!({"a": point, "b": {"x": 1, "y": 1}}),
            json!({"x": 2, "y": -1, "label": null}),
        ),
        ("redraw", json!({"drawing": drawing}), drawing.clone()),
    ] {
        let report = call(&host, function, args).await;
        assert_eq!((report.error, json!(report.outputs)), (None, outputs));
    }
    assert!(host.check(r#"[{"action": "plain.divide", "args": {"a": 256, "b": 1}}]"#).is_err());
}

#[tokio::test]
async fn an_err_is_a_failure_and_the_sandbox_holds() {
    let desk = Desk::new();
    let host = host(&desk).await;
    let failure = call(&host, "divide", json!({"a": 1, "b": 0})).await.error.unwrap();
    assert_eq!((failure.source, &*failure.code), (FailureSource::Plugin, "by-zero"));

    let read = async |path| call(&host, "read-file", json!({"path": desk.path(path)})).await;
    assert_eq!(read("docs/a.txt").await.outputs["result"].as_str(), Some("a"));
    let failure = read("docs/nothing").await.error.unwrap();
    assert!(failure.code == "failed" && failure.message.contains("No such file"), "{failure}");
    assert_fails(Err(read("b.txt").await.error.unwrap()), "denied", "`--allow-read .`");
    assert_fails(Err(call(&host, "spin", json!({})).await.error.unwrap()), "out-of-fuel", "`fuel`");
}
