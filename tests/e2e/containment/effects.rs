//! An action gets no more than its effect, and a plugin no more than it asks for.

use planhost::{Grants, Plugin};
use planhost_test_support::guest;
use serde_json::json;

use super::server::Server;
use super::{assert_fails, builder, host, misbehaving, run, script, step};
use crate::support::Desk;

fn everything(server: &Server) -> Grants {
    Grants::default().allow_write(".").allow_http(server.url("")).env_value("COLOR", "red")
}

#[tokio::test]
async fn pure_sees_no_files_network_or_environment() {
    let (desk, server) = (Desk::new(), Server::start());
    desk.write("a.txt", "a");
    let host = host(&desk, everything(&server)).await;
    for attempt in
        [format!("read {}", desk.path("a.txt").display()), format!("http GET {}", server.url("/"))]
    {
        assert_fails(script(&host, "pure", &attempt).await, "denied", "the effect `pure`");
    }
    assert_eq!(script(&host, "pure", "env").await.unwrap(), "");
    assert_eq!(server.requests(), [""; 0]);
}

#[tokio::test]
async fn read_cannot_write_or_post() {
    let (desk, server) = (Desk::new(), Server::start());
    desk.write("a.txt", "a");
    let (host, url) = (host(&desk, everything(&server)).await, server.url("/"));
    let (post, disguised) =
        (format!("http POST {url}"), format!("http GET {url} x-http-method-override DELETE"));
    for attempt in [
        "write a.txt b",
        "append a.txt b",
        "remove a.txt",
        "rename a.txt b",
        "mkdir b",
        &post,
        &disguised,
    ] {
        assert_fails(script(&host, "read", attempt).await, "denied", "the effect `read`");
    }
    assert_eq!(script(&host, "read", "read a.txt").await.unwrap(), "a");
    assert_eq!(server.requests(), [""; 0]);
    assert_eq!(script(&host, "write", &post).await.unwrap(), "hello");
}

#[tokio::test]
async fn only_write_may_defer() {
    let desk = Desk::new();
    let host = host(&desk, Grants::default()).await;
    for (effect, attempt) in [("pure", "defer say"), ("read", "undo say"), ("read", "dismiss say")]
    {
        assert_fails(script(&host, effect, attempt).await, "denied", "`write`");
    }
    let report =
        run(&host, json!([step("write", "defer say 1\ndefer say 2\nundo say 3\ndismiss say 1")]))
            .await;
    assert_eq!(report.cleanups.iter().map(|hook| &hook.token).collect::<Vec<_>>(), ["say 2"]);
}

#[tokio::test]
async fn only_granted_variables_and_own_settings_are_seen() {
    let desk = Desk::new();
    let plugin =
        misbehaving().allow_env("PATH").allow_env("PLANHOST_TEST_UNSET").setting("mood", "calm");
    let host = builder(&desk).plugin(plugin).build().await.unwrap();
    assert_eq!(
        script(&host, "read", "env").await.unwrap(),
        format!("PATH={};", std::env::var("PATH").unwrap())
    );
    assert_eq!(script(&host, "pure", "setting mood").await.unwrap(), "calm");
    assert_eq!(script(&host, "pure", "say none\nsetting other").await.unwrap(), "none");
    let report = run(&host, json!([step("pure", "call-key")])).await;
    assert!(report.outputs["text"].to_string().starts_with(&report.run_id));
}

#[tokio::test]
async fn a_grant_that_is_not_asked_for_is_not_given() {
    let (desk, server) = (Desk::new(), Server::start());
    desk.write("a.txt", "a");
    // The same guest, asking for kinds that the host does not know.
    let mut bytes = std::fs::read(guest("misbehaving")).unwrap();
    let (asked, unknown) = (b"write-dir http env", b"wrong-dir gold ink");
    let at = bytes.windows(asked.len()).position(|window| window == asked).unwrap();
    bytes[at..at + asked.len()].copy_from_slice(unknown);
    let host = builder(&desk)
        .plugin(Plugin::bytes("modest", bytes))
        .grants(everything(&server))
        .build()
        .await
        .unwrap();

    assert_eq!(script(&host, "write", "read a.txt").await.unwrap(), "a");
    assert_eq!(script(&host, "write", "env").await.unwrap(), "");
    for attempt in ["write a.txt b".to_owned(), format!("http GET {}", server.url("/"))] {
        assert_fails(script(&host, "write", &attempt).await, "denied", "does not ask");
    }
    let given: Vec<_> =
        host.plugins()[0].capabilities.iter().map(|ask| ask.granted.len()).collect();
    assert_eq!(given, [1, 0, 0, 0]);
}

#[tokio::test]
async fn a_plugin_that_asks_for_one_folder_gets_only_that_and_says_so() {
    let desk = Desk::new();
    desk.write("data/keep", "");
    let propose = json!([{"action": "plan_tool.propose", "args": {"goal": "Ship it"}}]);
    let with =
        |grant| builder(&desk).plugin(Plugin::file(guest("plan_tool")).allow_write(grant)).build();

    let host = with("data").await.unwrap();
    assert_eq!(host.plugins()[0].capabilities[0].granted, [""; 0]);
    let report = run(&host, propose.clone()).await;
    assert!(report.diagnostics[0].message.contains("--allow-write DIR::/plans"), "{report:?}");
    assert_fails(Err(report.error.unwrap()), "denied", "--allow-write DIR::/plans");

    std::fs::create_dir(desk.path("data/plans")).unwrap();
    let host = with("data::/").await.unwrap();
    assert!(host.plugins()[0].capabilities[0].granted[0].ends_with("data/plans::/plans"));
    assert!(run(&host, propose).await.succeeded());
    assert_ne!(std::fs::read_dir(desk.path("data/plans")).unwrap().count(), 0);
}
