//! Calls share the cores and the memory, and waiting for either changes no result.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use planhost::{Event, Limits};
use serde_json::{Value, json};

use super::process::{run_after, tolerated};
use super::{builder, call, misbehaving, step};
use crate::mcp::Client;
use crate::support::{Desk, Finished, eventually};

fn with_timeout(mut step: Value, ms: u64) -> Value {
    step["timeout_ms"] = json!(ms);
    step
}

#[test]
fn waiting_for_a_core_does_not_count_against_the_timeout() {
    // Each takes a small part of its limit, and all together several times that.
    let steps = vec![with_timeout(step("pure", "work 30000000"), 400); 48];
    let desk = Desk::new();
    let mut command = run_after("true", &desk, steps, &[]);
    Finished::from(command.env("TOKIO_WORKER_THREADS", "1").output().unwrap()).exits(0);
}

#[test]
fn computing_and_sleeping_add_up_to_a_timeout_beside_other_calls() {
    let scripts = ["spin", "sleep 600000", &"sleep 30\nwork 1000000\n".repeat(10)];
    let steps =
        scripts.repeat(3).into_iter().map(|script| with_timeout(tolerated("pure", script), 100));
    let desk = Desk::new();
    let report = Finished::from(run_after("true", &desk, steps.collect(), &[]).output().unwrap())
        .exits(0)
        .json();
    for index in 0..9 {
        assert_eq!(report["steps"][index]["error"]["code"], "timeout", "{index}");
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_wide_run_gets_no_more_of_a_core_than_a_narrow_one() {
    let desk = Desk::new();
    let host = builder(&desk).plugin(misbehaving()).build().await.unwrap();
    let rounds = |count| step("pure", &"work 3000000\nlog round\n".repeat(count));
    let wide = host.check(json!(vec![rounds(500); 24]).to_string()).unwrap();
    let narrow = host.check(json!([rounds(40)]).to_string()).unwrap();

    let wide_rounds = Arc::new(AtomicUsize::new(0));
    let count = wide_rounds.clone();
    let observer =
        move |event| _ = count.fetch_add(matches!(event, Event::Log { .. }).into(), SeqCst);
    let wide = host.run(&wide).observe(observer).start();
    while wide_rounds.load(SeqCst) < 24 {
        tokio::time::sleep(std::time::Duration::from_millis(1)).await;
    }
    let before = wide_rounds.load(SeqCst);
    assert!(host.run(&narrow).await.succeeded());
    let meanwhile = wide_rounds.load(SeqCst) - before;
    wide.cancel();
    wide.report().await;
    // Shared by call and not by run, it would be 24 × 40.
    assert!(meanwhile < 8 * 40, "the wide run did {meanwhile} rounds beside the narrow one's 40");
}

#[test]
fn a_server_ends_a_narrow_run_while_a_wide_one_wants_every_slot_or_core() {
    let work = |rounds| step("pure", &"work 3000000\n".repeat(rounds));
    // If calls shared the core, and not runs, the wide run's shorter calls would all end first.
    for wide in [vec![step("pure", "sleep 600000"); 200], vec![work(40); 24]] {
        let desk = Desk::new();
        let mut serve = desk.command(&["serve", "--plugin"]);
        serve.arg(planhost_test_support::guest("misbehaving")).env("TOKIO_WORKER_THREADS", "1");
        let mut client = Client::of(&mut serve);
        let wide_is_running = || desk.planhost(&["runs", "--json"]).stdout.contains("\"running\"");

        client.send("tools/call", json!({"name": "run_plan", "arguments": {"plan": wide}}));
        eventually(wide_is_running);
        let narrow = client.call("run_plan", json!({"plan": [work(80)]}));
        assert_eq!(narrow["isError"], false, "{narrow}");
        assert!(wide_is_running());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn calls_wait_for_the_hosts_memory_off_their_clock() {
    let desk = Desk::new();
    desk.write("config.toml", "[limits]\nmemory_mb = 48\nhost_memory_mb = 64");
    let peak_mib = |steps| {
        super::process::peak_mib_of(&mut run_after(
            "true",
            &desk,
            steps,
            &["--config", "config.toml"],
        ))
    };
    // The first run may have to compile.
    let [_, calm] = [(); 2].map(|()| peak_mib(vec![step("pure", "sleep 100")]));
    // Each grows in two stages, so that all hold some memory while they wait for more.
    let greedy = with_timeout(step("pure", "allocate 4\nsleep 20\nallocate 36\nsleep 150"), 1500);
    let peak = peak_mib(vec![greedy; 16]);
    assert!(peak < calm + 64 + 16 * 8, "{calm} MiB at rest, {peak} MiB at the peak");
}

#[tokio::test]
async fn a_small_call_does_not_wait_for_memory() {
    let desk = Desk::new();
    let limits = Limits::default().host_memory_mb(32).timeout_ms(600_000);
    let host = builder(&desk).plugin(misbehaving()).limits(limits).build().await.unwrap();
    let hogs = vec![step("pure", "allocate 24\nlog full\nsleep 600000"); 4];
    let hogs = host.run(&host.check(json!(hogs).to_string()).unwrap()).start();
    let mut events = hogs.events();
    while !matches!(events.next().await.unwrap(), Event::Log { .. }) {}
    assert_eq!(super::script(&host, "pure", "allocate 1\nsay small").await.unwrap(), "small");

    // A cancel also ends the calls that wait, and they give back what they held.
    hogs.cancel();
    hogs.report().await;
    assert_eq!(super::script(&host, "pure", "allocate 24\nsay large").await.unwrap(), "large");
}

#[test]
fn a_call_that_needs_more_than_the_whole_budget_fails_at_once() {
    let desk = Desk::new();
    let plugin = planhost_test_support::guest("misbehaving");
    desk.write(
        "config.toml",
        format!("limits.host_memory_mb = 16\nplugins.misbehaving.path = {plugin:?}"),
    );
    let mut command = call(&desk, "allocate 20", &["--config", "config.toml"]);
    Finished::from(command.output().unwrap()).exits(1).says("`host_memory_mb`");
}
