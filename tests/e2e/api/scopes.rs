use planhost::{Action, Error, Grants, Limits, Status};
use serde_json::json;

use super::rig::{Rig, checked, code, outputs, run, step};
use crate::support::Desk;

#[tokio::test]
async fn each_scope_has_its_own_grants_and_none_of_the_hosts() {
    let desk = Desk::new();
    desk.write("ann/note.txt", "ann's").write("bob/note.txt", "bob's");
    let host = Rig::new()
        .builder()
        .dir(desk.path(""))
        .grants(Grants::default().allow_read("."))
        .build()
        .await
        .unwrap();
    let read = |path: &str| json!([{"action": "fs.read_text", "args": {"path": path}}]);
    let ann = host.scope().dir("ann").grants(Grants::default().allow_read(".")).build().unwrap();
    let bob =
        host.scope().plugin_grants("fs", Grants::default().allow_read("bob")).build().unwrap();

    assert_eq!(outputs(&run(&ann, read("note.txt")).await), json!({"text": "ann's"}));
    assert_eq!(outputs(&run(&bob, read("bob/note.txt")).await), json!({"text": "bob's"}));
    assert_eq!(code(&run(&ann, read("../bob/note.txt")).await), "denied");
    assert_eq!(code(&run(&host.scope().build().unwrap(), read("ann/note.txt")).await), "denied");
    assert!(run(&host, read("ann/note.txt")).await.succeeded());
    assert!(matches!(host.scope().setting("fss", "k", "v").build(), Err(Error::Unknown(_))));
}

#[tokio::test]
async fn a_scope_never_names_or_runs_an_action_that_it_cannot_see() {
    let rig = Rig::new();
    let host = rig
        .builder()
        .task("t.x", &json!([step("a", "rig.note", "through the task")]))
        .allow_nested_plans(true)
        .build()
        .await
        .unwrap();
    let scope = host.scope().only(["math.*", "t.x", "planhost.run"]).build().unwrap();
    for written in ["rig.nota", "note", "rig_note"] {
        assert!(
            !format!("{:?}", scope.check(&json!([{"action": written}])).unwrap_err().diagnostics())
                .contains("rig.note")
        );
    }
    assert_eq!(scope.plugins().iter().map(|plugin| &*plugin.name).collect::<Vec<_>>(), ["math"]);
    assert!(!scope.action("rig.note").exists());

    let hidden = json!([step("a", "rig.note", 1)]);
    assert_eq!(scope.run(&checked(&host, hidden.clone())).await.status, Status::Rejected);
    assert_eq!(
        code(&scope.action("planhost.run").run(json!({"plan": hidden})).await),
        "invalid-plan"
    );
    assert!(scope.action("t.x").run(json!({})).await.succeeded());
    assert_eq!(rig.trail(), ["through the task"]);
}

#[tokio::test]
async fn limits_approval_and_switches_of_a_scope_are_its_own() {
    let host = Rig::new().host().await;
    let echo =
        async |scope: &planhost::Scope| scope.action("core.echo").run(json!({"value": 1})).await;
    assert_eq!(
        code(&echo(&host.scope().limits(Limits::default().fuel(1)).build().unwrap()).await),
        "out-of-fuel"
    );
    assert_eq!(
        code(&echo(&host.scope().approve(async |_| Err("no".to_owned())).build().unwrap()).await),
        "denied"
    );

    let scope = host.scope().build().unwrap();
    scope.action("core.echo").disable();
    assert_eq!(
        (echo(&scope).await.status, echo(&host).await.status),
        (Status::Rejected, Status::Succeeded)
    );
    host.action("core.echo").disable();
    scope.action("core.echo").enable();
    assert_eq!(echo(&scope).await.status, Status::Rejected);
}

#[tokio::test]
async fn a_scopes_concurrency_holds_over_its_runs_and_spares_other_scopes() {
    let rig = Rig::new();
    let host = rig.host().await;
    let scope = host.scope().limits(Limits::default().concurrency(1)).build().unwrap();
    let runs = [1, 2].map(|value| scope.action("rig.gate").start(json!({"value": value})));
    rig.arrivals(1).await;
    assert!(host.action("rig.note").run(json!({"value": 1})).await.succeeded());
    assert!(futures::FutureExt::now_or_never(rig.arrivals(1)).is_none());
    rig.open(2);
    assert!(runs[0].report().await.succeeded() && runs[1].report().await.succeeded());
}

#[tokio::test]
async fn a_scope_sees_what_its_host_gains_later() {
    let host = Rig::new().host().await;
    let scope = host.scope().only(["late.*"]).build().unwrap();
    host.add(Action::typed("late.one", async |(): (), _| Ok(1))).await.unwrap();
    assert_eq!(outputs(&scope.action("late.one").run(json!({})).await), json!({"result": 1}));
}
