//! Each limit ends the call that passes it, and nothing else.

use std::sync::{Arc, Mutex};

use planhost::{Event, Grants, Level, Limits, Status, StepStatus};
use serde_json::json;

use super::server::Server;
use super::{assert_fails, builder, host, misbehaving, run, script, step};
use crate::support::Desk;

/// Asserts that `bad` fails with `code` under the plugin's `limits`, that an earlier step's hook runs,
/// and that a run beside it and one after it are unharmed.
async fn contained(bad: &str, limits: Limits, code: &str, words: &str) {
    contained_with(Grants::default(), bad, limits, code, words).await;
}

async fn contained_with(grants: Grants, bad: &str, limits: Limits, code: &str, words: &str) {
    let desk = Desk::new();
    desk.write("out/file", "");
    let plugin = misbehaving().allow_write("out").grants(grants).limits(limits);
    let host =
        builder(&desk).plugin(plugin).limits(Limits::default().tokens(50)).build().await.unwrap();
    // A short time limit goes on the one step: a loaded machine could make any other miss it.
    let mut bad = step("write", bad);
    if code == "timeout" {
        bad["timeout_ms"] = json!(200);
    }

    let guilty = run(&host, json!([step("write", "defer write out/hook ran"), bad]));
    let (guilty, innocent) =
        tokio::join!(guilty, script(&host, "pure", "sleep 300\nwork 10000\nsay fine"));
    assert_fails(guilty.error.map_or(Ok(String::new()), Err), code, words);
    assert_eq!(desk.read("out/hook"), "ran");
    assert_eq!(innocent.unwrap(), "fine");
    assert_eq!(script(&host, "pure", "say next").await.unwrap(), "next");
}

macro_rules! contained {
    ($($name:ident: $script:literal $(, $key:ident = $value:literal)* => $code:literal, $words:literal;)*) => {$(
        #[tokio::test]
        async fn $name() {
            contained($script, Limits::default()$(.$key($value))*, $code, $words).await;
        }
    )*};
}

contained! {
    spinning_runs_out_of_fuel: "spin", fuel = 20_000_000 => "out-of-fuel", "`fuel`";
    spinning_runs_out_of_time: "spin" => "timeout", "`timeout_ms`";
    sleeping: "sleep 600000" => "timeout", "`timeout_ms`";
    looping_on_a_host_call: "poll-random" => "timeout", "`timeout_ms`";
    growing_memory: "grow", memory_mb = 16 => "out-of-memory", "`memory_mb`";
    deep_recursion: "recurse" => "trap", "stack";
    panicking: "panic no more tea" => "trap", "no more tea";
    exiting: "exit" => "trap", "status 1";
    leaking_handles: "leak-handles" => "limit-exceeded", "`handles`";
    leaking_files: "leak-files out/file", handles = 64 => "limit-exceeded", "`handles`";
    flooding_logs: "flood-logs" => "limit-exceeded", "`log_mb`";
    flooding_stdout: "flood-stdout a line that is long enough to fill the log in good time" => "limit-exceeded", "`log_mb`";
    flooding_progress: "flood-progress" => "timeout", "`timeout_ms`";
    flooding_tokens: "flood-tokens say" => "limit-exceeded", "`tokens`";
    a_huge_token: "huge-token" => "limit-exceeded", "token";
    an_output_just_over_the_limit: "huge-text 1025", output_mb = 1 => "limit-exceeded", "`output_mb`";
    a_huge_output: "huge-text 16384", output_mb = 1 => "limit-exceeded", "`output_mb`";
    an_output_that_swells_when_parsed: "wide-json 200000", output_mb = 1 => "limit-exceeded", "`output_mb`";
    a_deeply_nested_output: "deep-json 100000" => "invalid-output", "nested";
    invalid_json: "json {" => "invalid-output", "not valid JSON";
    an_undeclared_output: "output surprise" => "invalid-output", "`surprise`";
    an_output_twice: "output text" => "invalid-output", "twice";
    an_ill_typed_output: "ill-typed" => "invalid-output", "`text`";
    a_missing_output: "no-outputs" => "invalid-output", "`text`";
    filling_the_disk: "fill out/big", write_mb = 2 => "limit-exceeded", "`write_mb`";
    filling_the_disk_with_a_hole: "resize out/big 2000000", write_mb = 1 => "limit-exceeded", "`write_mb`";
    filling_the_disk_with_folders: "litter out", write_mb = 1 => "limit-exceeded", "`write_mb`";
}

#[tokio::test]
async fn a_response_that_drips_or_never_ends() {
    let server = Server::start();
    let (grants, limits) =
        (Grants::default().allow_http(server.url("")), Limits::default().memory_mb(8));
    let get = |path| format!("http GET {}", server.url(path));
    contained_with(grants.clone(), &get("/drip"), limits, "timeout", "`timeout_ms`").await;
    contained_with(grants, &get("/endless"), limits, "out-of-memory", "`memory_mb`").await;
}

#[tokio::test]
async fn a_call_may_use_all_of_a_limit() {
    let desk = Desk::new();
    let limits = Limits::default().output_mb(1).write_mb(1).memory_mb(16);
    let host =
        builder(&desk).plugin(misbehaving().allow_write(".").limits(limits)).build().await.unwrap();
    let text =
        script(&host, "write", "allocate 12\nresize big 1048576\nhuge-text 1024").await.unwrap();
    assert_eq!(text.len(), 1 << 20);
}

#[tokio::test]
async fn a_hook_that_loops_or_traps_stops_no_other() {
    let desk = Desk::new();
    let limits = Limits::default().fuel(1_000_000);
    let host =
        builder(&desk).plugin(misbehaving().allow_write(".")).limits(limits).build().await.unwrap();
    let hooks = "defer write hook ran\ndefer spin\ndefer panic\ndefer defer say\ndefer grow";
    let report = run(&host, json!([step("write", hooks)])).await;
    let codes: Vec<_> =
        report.cleanups.iter().map(|hook| hook.error.as_ref().map(|error| &*error.code)).collect();
    assert!(matches!(codes[0], Some("out-of-memory" | "out-of-fuel")), "{codes:?}");
    assert_eq!(codes[1..], [Some("denied"), Some("trap"), Some("out-of-fuel"), None]);
    assert!(report.succeeded() && report.cleanup_failed);
    assert_eq!(desk.read("hook"), "ran");
}

#[tokio::test]
async fn a_cancel_ends_a_guest_whatever_it_does() {
    let desk = Desk::new();
    let host = host(&desk, Grants::default()).await;
    for busy in ["spin", "poll-random", "sleep 600000"] {
        let list = host
            .check(json!([step("write", &format!("undo say\nlog ready\n{busy}"))]).to_string())
            .unwrap();
        let handle = host.run(&list).start();
        let mut events = handle.events();
        while !matches!(events.next().await.unwrap(), Event::Log { .. }) {}
        handle.cancel();
        let report = handle.report().await;
        assert_eq!(
            (report.status, report.cleanups[0].status),
            (Status::Cancelled, StepStatus::Succeeded)
        );
    }
}

#[tokio::test]
async fn no_write_lands_after_the_hook_that_undoes_it() {
    let desk = Desk::new();
    let limits = Limits::default().write_mb(1);
    let host =
        builder(&desk).plugin(misbehaving().allow_write(".").limits(limits)).build().await.unwrap();
    for _ in 0..5 {
        assert_fails(
            script(&host, "write", "undo write big\nfill big").await,
            "limit-exceeded",
            "`write_mb`",
        );
        assert_eq!(desk.read("big"), "");
    }
}

#[tokio::test]
async fn a_huge_failure_is_cut_and_stays_the_plugins_own() {
    let desk = Desk::new();
    let host = host(&desk, Grants::default()).await;
    let failure = script(&host, "pure", "huge-failure").await.unwrap_err();
    assert!(failure.code == "loud" && failure.message.len() < 20_000);
    let posing = script(&host, "pure", "fail denied by the host").await.unwrap_err();
    assert_eq!((posing.source, &*posing.code), (planhost::FailureSource::Plugin, "denied"));
}

#[tokio::test]
async fn logs_and_printed_lines_arrive_raw_and_progress_is_thinned() {
    let desk = Desk::new();
    let host = host(&desk, Grants::default()).await;
    let script = format!("log \x1b[2J\nprint out\n{}", "progress\n".repeat(2000));
    let list = host.check(json!([step("pure", &script)]).to_string()).unwrap();
    let seen = Arc::new(Mutex::new((Vec::new(), 0)));
    let record = seen.clone();
    let observer = move |event| match event {
        Event::Log { level, message, .. } => record.lock().unwrap().0.push((level, message)),
        Event::Progress { .. } => record.lock().unwrap().1 += 1,
        _ => {}
    };
    assert!(host.run(&list).observe(observer).await.succeeded());
    let (logs, progress) = &*seen.lock().unwrap();
    assert_eq!(*logs, ["\x1b[2J", "out", "out"].map(|line| (Level::Info, line.to_owned())));
    assert!((256..2000).contains(progress), "{progress}");
}
