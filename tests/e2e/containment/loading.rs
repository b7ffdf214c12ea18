//! What the host refuses to load, and what it must always load.

use planhost::{Limits, Plugin};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::components::{TINY, Tiny};
use super::{assert_fails, builder, misbehaving, refusal, run, script, step};
use crate::support::{Desk, checkout};

async fn assert_refused(plugin: Plugin, words: &str) {
    let message =
        refusal(builder(&Desk::new()).plugin(plugin).limits(Limits::default().fuel(1))).await;
    assert!(message.contains("tiny.wasm") && message.contains(words), "no {words:?} in {message}");
}

/// Calls `tiny.go`, with 16 MiB of memory.
async fn go(tiny: Tiny<'_>) -> Result<String, planhost::Failure> {
    let limits = Limits::default().memory_mb(16).fuel(100_000_000);
    let host = builder(&Desk::new()).plugin(tiny.plugin()).limits(limits).build().await.unwrap();
    run(&host, json!([{"action": "tiny.go"}])).await.error.map_or(Ok(String::new()), Err)
}

#[tokio::test]
async fn a_file_that_is_no_plugin_is_named_with_the_cause() {
    let wat = |text: &str| wat::parse_str(text).unwrap();
    let actions = |version, body| {
        wat(&format!(
            r#"(component (instance $i {body}) (export "planhost:plugin/actions@{version}" (instance $i)))"#
        ))
    };
    for (bytes, words) in [
        (b"hello".to_vec(), "not a WebAssembly component"),
        (wat("(module)"), "core WebAssembly module"),
        (TINY.bytes()[..100].to_vec(), "not a valid component"),
        (wat("(component)"), "exports neither"),
        (wat(r#"(component (import "launch" (func)))"#), "`launch`"),
        (actions("1.0.0", ""), "lacks the function `describe`"),
        (actions("2.0.0", ""), "this host needs"),
    ] {
        assert_refused(Plugin::bytes("tiny.wasm", bytes), words).await;
    }
    let desk = Desk::new();
    assert_refused(Plugin::file(desk.path("tiny.wasm")), "cannot read").await;
    std::fs::File::create(desk.path("tiny.wasm")).unwrap().set_len(129 << 20).unwrap();
    assert_refused(Plugin::file(desk.path("tiny.wasm")), "at most 128 MiB").await;
}

#[tokio::test]
async fn only_listed_webassembly_features_load() {
    for module in [
        "(memory 1 1 shared)",
        "(memory i64 1)",
        "(tag)",
        "(type (struct))",
        "(func (param v128) (drop (i32x4.relaxed_trunc_f32x4_s (local.get 0))))",
    ] {
        assert_refused(Tiny { module, ..TINY }.plugin(), "feature that is not allowed").await;
    }
    go(Tiny { module: "(func (param v128) (return_call 0 (local.get 0)))", ..TINY }).await.unwrap();
}

#[tokio::test]
async fn looping_or_trapping_before_the_first_call() {
    for (tiny, words) in [
        (Tiny { describe: "(loop (br 0))", ..TINY }, "did not describe itself"),
        (Tiny { describe: "unreachable", ..TINY }, "trap"),
        (Tiny { describe: "(return (i32.const -4))", ..TINY }, "trap"),
        (
            Tiny { module: "(func $start (loop (br 0))) (start $start)", ..TINY },
            "did not describe itself",
        ),
        (Tiny { module: "(func $start unreachable) (start $start)", ..TINY }, "trap"),
    ] {
        assert_refused(tiny.plugin(), words).await;
    }
}

#[tokio::test]
async fn memories_and_tables_count_together() {
    let (six_mib, grow_table) =
        ("(memory 96)", "(drop (table.grow 0 (ref.null func) (i32.const 1000000)))");
    go(Tiny { module: &six_mib.repeat(2), ..TINY }).await.unwrap();
    go(Tiny { module: "(table 1 funcref)", invoke: grow_table, ..TINY }).await.unwrap();
    for tiny in [
        Tiny { module: &six_mib.repeat(3), ..TINY },
        Tiny {
            module: "(table 1000000 funcref) (table 1000000 funcref) (table 1000000 funcref)",
            ..TINY
        },
        Tiny { module: "(table 1 funcref) (memory 200)", invoke: grow_table, ..TINY },
        Tiny { invoke: "(drop (memory.grow (i32.const 65000)))", ..TINY },
    ] {
        assert_fails(go(tiny).await, "out-of-memory", "`memory_mb`");
    }
    for module in
        [&*"(memory 0)".repeat(50), "(table 2000000 funcref)", "(table 4000000000 funcref)"]
    {
        assert_refused(Tiny { module, ..TINY }.plugin(), "out-of-memory").await;
    }
}

#[tokio::test]
async fn an_unsound_manifest_is_refused() {
    for (tiny, words) in [
        (Tiny { schema: r#"{"$ref": "https://example.invalid/schema"}"#, ..TINY }, "input `x`"),
        (Tiny { schema: r##"{"$ref": "#"}"##, ..TINY }, "input `x`"),
        (Tiny { schema: r#"{"pattern": "^(a+)+\\1$"}"#, ..TINY }, "input `x`"),
        (Tiny { schema: "{", ..TINY }, "not JSON"),
        (Tiny { actions: &["go", "go"], ..TINY }, "twice"),
        (Tiny { actions: &["a.b"], ..TINY }, "action name"),
        (Tiny { name: "\x1b[2J", ..TINY }, r"\u{1b}"),
        (Tiny { name: "fѕ", ..TINY }, "ASCII"),
        (Tiny { name: "planhost", ..TINY }, "the host's own"),
    ] {
        assert_refused(tiny.plugin(), words).await;
    }
}

#[tokio::test]
async fn a_pattern_that_would_backtrack_matches_in_linear_time() {
    let plugin = Tiny { schema: r#"{"pattern": "^(a+)+$"}"#, ..TINY }.plugin();
    let host = builder(&Desk::new()).plugin(plugin).build().await.unwrap();
    let rejected = host
        .check(json!([{"action": "tiny.go", "args": {"x": "a".repeat(5000) + "b"}}]).to_string());
    assert!(rejected.map(drop).unwrap_err().to_string().contains("invalid-value"));
}

#[tokio::test]
async fn a_plugin_cannot_take_anothers_name() {
    let impostor = Tiny { name: "misbehaving", ..TINY }.plugin();
    assert!(
        refusal(builder(&Desk::new()).plugin(misbehaving()).plugin(impostor))
            .await
            .contains("twice")
    );
    assert_refused(TINY.plugin().named("fs"), "names it `tiny`, not `fs`").await;
}

#[tokio::test]
async fn a_pin_admits_only_its_bytes() {
    let (desk, pin) = (Desk::new(), hex::encode(Sha256::digest(TINY.bytes())));
    desk.write("tiny.wasm", TINY.bytes());
    let pinned = Plugin::file(desk.path("tiny.wasm")).sha256(pin.to_uppercase());
    assert_eq!(
        builder(&desk).plugin(pinned.clone()).build().await.unwrap().plugins()[0].sha256,
        pin
    );
    desk.write("tiny.wasm", Tiny { actions: &["og"], ..TINY }.bytes());
    assert_refused(pinned, "pinned").await;
}

/// Never rebuild this file: it stands for every plugin that is already out there.
#[tokio::test]
async fn a_guest_released_for_wit_1_0_0_still_runs() {
    let (desk, released) =
        (Desk::new(), Plugin::file(checkout("tests/guests/released/misbehaving-1.0.0.wasm")));
    let host = builder(&desk)
        .plugin(released.allow_write(".").setting("key", "value"))
        .build()
        .await
        .unwrap();
    let work =
        "log a\nprogress b\ncall-key\nundo say\ndismiss say\ndefer write hook ran\nsetting key";
    let echo = json!({"action": "misbehaving.echo", "args": {"value": ["ref:1.text", 1]}});
    let report = run(&host, json!([step("write", work), echo])).await;
    assert_eq!(
        (report.outputs["value"].to_json(), desk.read("hook")),
        (json!(["value", 1]), "ran".into())
    );
    assert!(script(&host, "pure", "fail-retryable later").await.unwrap_err().retryable);
}

#[tokio::test]
async fn a_users_plugin_action_or_task_wins_over_a_standard_one() {
    let desk = Desk::new();
    let own = || Tiny { name: "math", ..TINY }.plugin();
    let task = r#"[{"action": "math.go"}]"#;
    let standard_first = builder(&desk).standard_plugins().plugin(own()).task("core.echo", task);
    let standard_first = standard_first.build().await.unwrap();
    let standard_last = builder(&desk).plugin(own()).task("core.echo", task).build().await.unwrap();
    for (_, plugin) in Plugin::standard() {
        standard_last.add(plugin).await.unwrap();
    }
    for host in [standard_first, standard_last] {
        assert!(host.catalog().get("math.add").is_none());
        // The standard `core.echo` would need an input.
        assert_eq!(run(&host, json!([{"action": "core.echo"}])).await.error, None);
        assert!(host.add(own()).await.unwrap_err().to_string().contains("twice"));
    }

    desk.write("math.wasm", Tiny { name: "math", ..TINY }.bytes());
    desk.planhost(&["call", "math.go", "--plugin", "math.wasm"]).exits(0);
}
