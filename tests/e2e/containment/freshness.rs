//! A long series of short calls has its instances made ahead on another thread. No guest can tell.

use planhost::{Limits, Report};
use serde_json::{Value, json};

use super::{builder, misbehaving, run, step};
use crate::support::Desk;

/// After 1,000 quick calls, one by one, comes `last`.
async fn after_a_streak(mut last: Value) -> Report {
    let desk = Desk::new();
    desk.write("file", "granted");
    let plugin = misbehaving().allow_read(".").limits(Limits::default().memory_mb(8));
    let host = builder(&desk).plugin(plugin).build().await.unwrap();
    let mut streak = step("write", "count-calls");
    (streak["id"], streak["for_each"]) = (json!("streak"), json!(vec![0; 1000]));
    (last["id"], last["after"]) = (json!("last"), json!(["streak"]));
    let outputs = json!({"counts": "ref:streak.text", "last": "ref:last.text"});
    run(&host, json!({"steps": [streak, last], "outputs": outputs})).await
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn no_call_sees_what_an_earlier_one_left() {
    let report = after_a_streak(step("write", "count-calls")).await;
    assert_eq!(report.outputs["counts"].to_json(), json!(vec!["0"; 1000]));
    assert_eq!(report.steps[0].fuel, 1000 * report.steps[1].fuel);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_call_after_many_has_its_own_grants_and_limits() {
    let report = after_a_streak(step("read", "allocate 4\nread file")).await;
    assert_eq!(report.outputs["last"].as_str(), Some("granted"));

    let mut spin = step("write", "spin");
    spin["fuel"] = json!(1_000_000);
    for (last, code) in [(step("write", "allocate 9"), "out-of-memory"), (spin, "out-of-fuel")] {
        assert_eq!(after_a_streak(last).await.error.unwrap().code, code);
    }
}
