//! Each kit has a plugin that uses all of it, and both must behave alike.

use futures::StreamExt as _;
use planhost::{Event, Host, Plugin};
use serde_json::{Value, json};

use super::language::Language;
use crate::support::{Desk, Finished, cache_dir, checkout};

const WASM: &str = "probe/probe.wasm";

pub fn uses_every_feature(desk: &Desk, language: &Language) {
    let cases = checkout("tests/e2e/kits/cases");
    desk.planhost(&["test", WASM, "--no-checks", "--cases", cases.to_str().unwrap()]).exits(0);
    declares_itself(desk);
    sees_the_run_and_not_the_build(desk);
    reports_progress(desk);
    reads_paths_as_a_shell_does(desk);
    returns_large_text_on_the_default_fuel(desk);
    if language.name == "python" {
        assert_eq!(call(desk, &["probe.lazy"]).exits(0).json()["outputs"]["result"], "1/2 5 82");
    }
}

fn call(desk: &Desk, args: &[&str]) -> Finished {
    let mut command = desk.command(&["call", "--json", "--plugin", WASM]);
    command.args(args).env("PROBE", "from the run").output().unwrap().into()
}

fn declares_itself(desk: &Desk) {
    let catalog =
        desk.planhost(&["list", "probe.echo", "--plugin", WASM, "--json"]).exits(0).json();
    let echo = &catalog["tools"][0];
    assert_eq!(echo["description"], "Gives back what it gets.");
    assert_eq!(echo["annotations"]["idempotentHint"], true);
    let mode = json!({"type": "string", "enum": ["loud", "soft"], "default": "soft", "description": "How to say it."});
    assert_eq!(echo["inputSchema"]["properties"]["mode"], mode);
    call(desk, &["probe.add", "a=1", "b=-1"]).exits(3);
}

fn sees_the_run_and_not_the_build(desk: &Desk) {
    let look = |args| -> Value { call(desk, args).exits(0).json()["outputs"].take() };
    let started = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs_f64().floor();
    let (granted, plain) =
        (look(&["probe.look", "--allow-env", "PROBE"][..]), look(&["probe.look"]));
    assert_eq!((&granted["variable"], plain.get("variable")), (&json!("from the run"), None));
    assert_ne!(granted["random"], plain["random"]);
    assert_ne!(granted["key"], plain["key"]);
    assert!(granted["now"].as_f64().unwrap() >= started);
}

/// The command line shows progress only on a terminal.
#[tokio::main]
async fn reports_progress(desk: &Desk) {
    let host = Host::builder()
        .plugin(Plugin::file(desk.path(WASM)))
        .cache_dir(cache_dir())
        .build()
        .await
        .unwrap();
    let run = host.run(&host.check(r#"[{"action": "probe.look"}]"#).unwrap()).start();
    let events: Vec<_> = run.events().collect().await;
    let is_half_way = |event: &Event| matches!(event, Event::Progress { fraction: 0.5, message, .. } if message == "half way");
    assert!(events.iter().any(is_half_way), "{events:?}");
}

/// The run's own directory is not granted, only two folders in it.
fn reads_paths_as_a_shell_does(desk: &Desk) {
    let large: Vec<u8> = (0..3_000_000_u32).map(|index| (index % 251) as u8).collect();
    desk.write("in/large.bin", &large)
        .write("out/copy.bin", vec![0; 4_000_000])
        .write("secret.txt", "secret");
    let copy = |from: &str| {
        let from = format!("from={from}");
        call(
            desk,
            &[
                "probe.copy",
                &from,
                "to=./in/../out/copy.bin",
                "--allow-write",
                "in",
                "--allow-write",
                "out",
            ],
        )
    };
    copy("in/large.bin").exits(0);
    assert!(std::fs::read(desk.path("out/copy.bin")).unwrap() == large);
    for outside in ["secret.txt", "in/../secret.txt"] {
        assert_eq!(copy(outside).exits(1).json()["error"]["code"], "denied");
    }
}

fn returns_large_text_on_the_default_fuel(desk: &Desk) {
    let text = "é".repeat(5_000_000);
    desk.write("large.txt", &text);
    assert!(
        call(desk, &["probe.echo", "text=@large.txt"]).exits(0).json()["outputs"]["text"] == text
    );
}
