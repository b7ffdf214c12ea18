//! Scripts that would never end, or take too much.

use planhost_plan::call::interpreter::{Answer, Request};
use planhost_plan::call::{Limits, code};
use planhost_plan::{Object, Value};
use serde_json::json;

use crate::support::{Script, raised, returned, start};

const SPIN: &str = "_ph_checkpoint(False)\n_ph_checkpoint(False)\nwhile True: pass";

#[tokio::test]
async fn an_endless_loop_ends_with_its_checkpoints_counted() {
    for (limits, code) in [
        (Limits::default().fuel(20_000_000), code::OUT_OF_FUEL),
        (Limits::default().timeout_ms(100), code::TIMEOUT),
    ] {
        let end = Script::limited(SPIN, limits).await.turn(start(), &[]).await;
        let failure = end.result.unwrap_err();
        assert!(failure.is_host(code) && failure.message.starts_with("the script"), "{failure}");
        assert_eq!(end.checkpoints, 2);
        assert!(end.fuel > 1_000_000);
    }
}

#[tokio::test]
async fn each_turn_has_its_own_fuel() {
    let code = "while True:\n  sum(range(10_000))\n  _ph_sleep(0, False)";
    let mut script = Script::new(code).await;
    script.start().await;
    let fuel = script.turn(Answer::Slept, &[]).await.fuel;
    script.limits = Limits::default().fuel(fuel * 3 / 2);
    for _ in 0..5 {
        script.answer(Answer::Slept).await;
    }
    script.limits = Limits::default().fuel(fuel / 2);
    assert!(script.failure(Answer::Slept).await.is_host(code::OUT_OF_FUEL));
}

#[tokio::test]
async fn memory_bounds_the_whole_session() {
    let limits = Limits::default().memory_mb(32);
    let failure = Script::limited("'x' * 10**9", limits).await.failure(start()).await;
    assert!(failure.to_string().starts_with("out-of-memory: the script needs more than 32 MiB"));

    let code = "kept = []\nwhile True:\n  kept.append('x' * 10**7)\n  _ph_sleep(0, False)";
    let mut script = Script::limited(code, limits).await;
    script.start().await;
    script.answer(Answer::Slept).await;
    assert!(script.failure(Answer::Slept).await.is_host(code::OUT_OF_MEMORY));

    let huge = Answer::Start(Object::from_iter([("text", "x".repeat(33 << 20).into())]));
    assert!(Script::limited("1", limits).await.failure(huge).await.is_host(code::OUT_OF_MEMORY));
}

#[tokio::test]
async fn a_report_on_100_000_rows_fits_the_default_limits() {
    let row = |n: usize| {
        let cell =
            |column: usize| (format!("column {column}"), format!("{}", n * 8 + column).into());
        Value::from((0..8).map(cell).collect::<Object>())
    };
    let inputs = Object::from_iter([("rows", (0..100_000).map(row).collect::<Vec<_>>().into())]);
    let code = "totals = {}
for row in _ph_inputs['rows']:
    key = row['column 0'][-1]
    totals[key] = totals.get(key, 0) + int(row['column 1']) * float(row['column 2'])
[len(totals), sorted(_ph_inputs['rows'], key=lambda row: -int(row['column 3']))[0]['column 0']]";
    let request = Script::new(code).await.answer(Answer::Start(inputs)).await;
    assert_eq!(request, returned(json!([5, "799992"])));
}

#[tokio::test]
async fn what_leaves_in_one_turn_is_bounded() {
    for code in [
        "'x' * 1_100_000",
        "'x' * 3_000_000",
        "while True: print('x' * 1000)",
        "print('x' * 600_000)\n_ph_call(0, {'a': 'x' * 600_000}, False)",
        "_ph_calls([(0, {'a': 'x' * 600_000})] * 2, False, False)",
        "[{}] * 100_000",
    ] {
        let mut script = Script::limited(code, Limits::default().output_mb(1)).await;
        let failure = script.failure(start()).await;
        assert!(failure.message.contains("`output_mb`"), "{code}: {failure}");
    }
}

#[tokio::test]
async fn deep_recursion_raises() {
    let nest = "a, b = [], []\nfor _ in range(100_000):\n  a, b = [a], [b]\n";
    for code in [
        "def f(n): return f(n + 1)\nf(0)".into(),
        "def f(n): return sorted([n], key=f)\nf(0)".into(),
        format!("{nest}a == b"),
        format!("{nest}import json\njson.dumps(a)"),
        format!("{nest}import copy\ncopy.deepcopy(a)"),
    ] {
        let error = raised(Script::new(&code).await.start().await);
        assert!(error.starts_with("RecursionError"), "{code}: {error}");
    }
}

#[tokio::test]
async fn code_that_nests_without_end_raises_or_traps() {
    let code = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    match Script::new(&code).await.turn(start(), &[]).await.result {
        Ok(pause) => assert!(raised(pause.request).starts_with("SyntaxError")),
        Err(failure) => assert!(failure.is_host(code::TRAP), "{failure}"),
    }
}

#[tokio::test]
async fn a_cancelled_script_reaches_its_next_request_but_cannot_spin() {
    let mut script = Script::new(&format!("_ph_sleep(0, False)\n{SPIN}")).await;
    script.control.cancellation.cancel();
    assert_eq!(script.start().await, Request::Sleep { ms: 0, cleanup: false });
    let end = script.turn(Answer::Slept, &[]).await;
    assert!(end.result.unwrap_err().is_host(code::CANCELLED));
    assert_eq!(end.checkpoints, 2);
}

#[tokio::test]
async fn a_cancel_does_not_end_cleanup() {
    let limits = Limits::default().timeout_ms(200);
    let mut script = Script::limited("_ph_checkpoint(True)\nwhile True: pass", limits).await;
    script.control.cancellation.cancel();
    assert!(script.failure(start()).await.is_host(code::TIMEOUT));

    let mut script = Script::limited("_ph_sleep(0, True)\nwhile True: pass", limits).await;
    script.start().await;
    script.control.cancellation.cancel();
    assert!(script.failure(Answer::Slept).await.is_host(code::TIMEOUT));
}

#[tokio::test]
async fn a_spinning_script_shares_its_thread() {
    let (mut spinning, mut short) =
        (Script::new(SPIN).await, Script::new("sum(range(10**5))").await);
    tokio::select! {
        biased;
        end = spinning.turn(start(), &[]) => panic!("{end:?}"),
        request = short.start() => assert_eq!(request, returned(json!(4_999_950_000_u64))),
    }
}
