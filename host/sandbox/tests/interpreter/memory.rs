//! Many sessions, and calls beside them, within the host's memory.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use planhost_plan::call::interpreter::Answer;
use planhost_plan::call::{Failure, Level, Limits, Trigger, code};
use planhost_sandbox::{CallContext, GrantedPlugin, Grants, HostPaths, Plugin};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::support::{Script, interpreter, returned, sandbox, start};

/// Keeps 20 MiB over a pause.
const LARGE: &str = "kept = 'x' * (20 << 20)\n_ph_sleep(0, False)\nlen(kept) >> 20";

/// A pool of 32 MiB, which is enough for one of those.
fn tight() -> Limits {
    Limits::default().host_memory_mb(64)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_thousand_scripts_wait_at_once() {
    let interpreter = interpreter(&sandbox(tight())).await;
    let code = "_ph_sleep(0, False)\n7";
    let mut scripts: Vec<_> =
        (0..1000).map(|group| Script::on(&interpreter, code, tight(), group)).collect();
    join_all(scripts.iter_mut().map(Script::start)).await;
    for mut script in scripts {
        assert_eq!(script.answer(Answer::Slept).await, returned(json!(7)));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn large_scripts_that_wait_for_large_scripts_all_end() {
    let interpreter = interpreter(&sandbox(Limits::default().host_memory_mb(96))).await;
    let runs = (0..8).map(|group| {
        let [mut parent, mut task] =
            [(); 2].map(|()| Script::on(&interpreter, LARGE, tight(), group));
        tokio::spawn(async move {
            parent.start().await;
            task.start().await;
            [task.answer(Answer::Slept).await, parent.answer(Answer::Slept).await]
        })
    });
    for endings in join_all(runs).await {
        assert_eq!(endings.unwrap(), [returned(json!(20)), returned(json!(20))]);
    }
}

#[tokio::test]
async fn a_script_waits_for_memory_until_another_is_dropped_or_it_is_cancelled() {
    let interpreter = interpreter(&sandbox(tight())).await;
    let [mut pooled, mut borrower, mut cancelled, mut waiting] =
        [0, 1, 2, 3].map(|group| Script::on(&interpreter, LARGE, tight(), group));
    pooled.start().await;
    borrower.start().await;
    cancelled.control.cancellation.cancel();
    assert!(cancelled.failure(start()).await.is_host(code::CANCELLED));

    let mut started = Box::pin(waiting.start());
    for _ in 0..100 {
        assert!(started.as_mut().now_or_never().is_none());
        tokio::task::yield_now().await;
    }
    drop(borrower);
    started.await;
}

#[tokio::test]
async fn the_scripts_of_one_run_cannot_borrow_without_end() {
    let interpreter = interpreter(&sandbox(tight())).await;
    let [mut pooled, mut borrower, mut third] =
        [(); 3].map(|()| Script::on(&interpreter, LARGE, tight(), 0));
    pooled.start().await;
    borrower.start().await;
    let failure = third.failure(start()).await;
    assert!(failure.is_host(code::OUT_OF_MEMORY) && failure.message.contains("host_memory_mb"));
}

#[tokio::test(flavor = "multi_thread")]
async fn calls_get_memory_and_instances_while_waiting_scripts_hold_the_pool() {
    let (sandbox, limits) = (sandbox(tight()), tight().resolved());
    let interpreter = interpreter(&sandbox).await;
    let codes = [LARGE; 2].into_iter().chain(["_ph_sleep(0, False)"; 100]);
    let mut scripts: Vec<_> =
        codes.map(|code| Script::on(&interpreter, code, tight(), 0)).collect();
    join_all(scripts.iter_mut().map(Script::start)).await;

    let guest = Plugin::file(planhost_test_support::guest("misbehaving"));
    let component = sandbox.load(&guest, limits).await.unwrap();
    let pure = component.actions().iter().position(|def| def.name.ends_with(".pure")).unwrap();
    let paths = HostPaths { dir: env!("CARGO_TARGET_TMPDIR").into(), protected: Vec::new() };
    let plugin = GrantedPlugin::new(component, &Grants::default(), [].into(), &paths).unwrap();
    let inputs = [Some("allocate 30".into()), None];
    let calls = (0..4).map(|_| plugin.invoke(pure, &inputs, limits, Arc::new(Silent::default())));
    for attempt in join_all(calls).await {
        attempt.result.unwrap();
    }
}

#[derive(Default)]
struct Silent(CancellationToken);

impl CallContext for Silent {
    fn cancellation(&self) -> &CancellationToken {
        &self.0
    }

    fn call_key(&self) -> String {
        String::new()
    }

    fn log(&self, _: Level, _: &str) {}

    fn progress(&self, _: f64, _: &str) {}

    fn defer(&self, _: &str, _: String, _: Trigger) -> BoxFuture<'_, Result<(), Failure>> {
        panic!("a pure action deferred")
    }

    fn dismiss(&self, _: &str, _: &str) -> BoxFuture<'_, Result<(), Failure>> {
        panic!("a pure action dismissed")
    }
}
