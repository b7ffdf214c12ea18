//! Each function of the host, and each way for a script to end.

use std::sync::Arc;

use planhost_plan::call::interpreter::{Answer, CallError, Request, SiteCall};
use planhost_plan::call::{Failure, Limits, code};
use serde_json::json;

use crate::support::{Script, interpreter, object, outputs, raised, returned, sandbox, start};

#[tokio::test]
async fn a_call_takes_inputs_and_gives_outputs() {
    let code =
        "print('hello', 1)\nr = _ph_call(3, {'n': _ph_inputs['n'] + 1}, False)\nprint(r)\nr['m']";
    let mut script = Script::new(code).await;
    let end = script.turn(Answer::Start(object(json!({"n": 1}))), &[]).await;
    let pause = end.result.unwrap();
    let calls = vec![SiteCall { site: 3, inputs: object(json!({"n": 2})) }];
    assert_eq!(pause.request, Request::Calls { calls, keep_going: false, cleanup: false });
    assert_eq!(pause.printed, "hello 1\n");
    assert!(end.fuel > 0);

    let pause = script.turn(outputs(json!({"m": [true]})), &[]).await.result.unwrap();
    assert_eq!((pause.request, &*pause.printed), (returned(json!([true])), "{'m': [True]}\n"));
    assert!(script.failure(outputs(json!({}))).await.is_host(code::TRAP));
}

#[tokio::test]
async fn overlapping_calls_give_a_list_with_failures_as_tuples() {
    let code = "repr(_ph_calls([(0, {}), (1, {'a': range(2)})], True, True))";
    let mut script = Script::new(code).await;
    let calls = [(0, json!({})), (1, json!({"a": [0, 1]}))]
        .map(|(site, inputs)| SiteCall { site, inputs: object(inputs) });
    let request = Request::Calls { calls: calls.into(), keep_going: true, cleanup: true };
    assert_eq!(script.start().await, request);
    let failure = Box::new(Failure::new("busy", "later").retryable().details(5));
    let results = vec![Ok(object(json!({"x": null}))), Err(CallError { number: 7, failure })];
    let expected = json!("[{'x': None}, (7, 'busy', 'later', 5, True)]");
    assert_eq!(script.answer(Answer::Results(results)).await, returned(expected));
}

#[tokio::test]
async fn the_stop_reaches_calls_and_sleeps() {
    let code = "[_ph_call(0, {}, False), _ph_calls([(0, {})], False, False), \
                _ph_sleep(0.07, False), _ph_sleep(2, True)]";
    let mut script = Script::new(code).await;
    script.start().await;
    script.answer(Answer::Stop).await;
    assert_eq!(script.answer(Answer::Stop).await, Request::Sleep { ms: 70, cleanup: false });
    assert_eq!(script.answer(Answer::Slept).await, Request::Sleep { ms: 2000, cleanup: true });
    assert_eq!(script.answer(Answer::Stop).await, returned(json!([null, null, false, true])));
}

#[tokio::test]
async fn checkpoints_count_from_one_in_each_turn() {
    let code = "def three(): return [_ph_checkpoint(False) for _ in range(3)]\n\
                first = three()\n_ph_sleep(0, False)\nfirst + three()";
    let mut script = Script::new(code).await;
    assert_eq!(script.turn(start(), &[2]).await.checkpoints, 3);
    let end = script.turn(Answer::Slept, &[1, 3]).await;
    let stops = returned(json!([false, true, false, true, false, true]));
    assert_eq!((end.result.unwrap().request, end.checkpoints), (stops, 3));
}

#[tokio::test]
async fn each_ending_is_reported() {
    let exception = |kind: &str, message: &str, lines: &[u32]| Request::Raised {
        kind: kind.into(),
        message: message.into(),
        lines: lines.into(),
    };
    for (code, request) in [
        ("x = 1", returned(json!(null))),
        ("return 2", returned(json!(2))),
        ("_ph_return(3)\n4", returned(json!(3))),
        ("_ph_fail(9)", Request::Failed(9)),
        ("stop = _ph_stopped\nstop()", Request::Stopped),
        ("_ph_raised('Mine', 'why', 4)", exception("Mine", "why", &[4])),
        ("def f():\n  raise ValueError('no')\n\nf()", exception("ValueError", "no", &[4, 2])),
        ("{}['b']", exception("KeyError", "'b'", &[1])),
        (
            "import json\njson.loads('')",
            exception("JSONDecodeError", "Expecting value: line 1 column 1 (char 0)", &[2]),
        ),
        ("x = 1\nnope()", exception("NameError", "name 'nope' is not defined", &[2])),
        (
            "x = 1\n_ph_return(1e999)",
            exception("ValueError", "the float inf has no JSON form", &[2]),
        ),
    ] {
        assert_eq!(Script::new(code).await.start().await, request, "{code}");
    }
    let request = Script::new("x = 1\ny = = 2").await.start().await;
    assert!(
        matches!(&request, Request::Raised { kind, lines, .. } if kind == "SyntaxError" && *lines == [2]),
        "{request:?}"
    );
}

#[tokio::test]
async fn the_time_comes_from_the_host_even_in_a_callback() {
    let code = "from datetime import datetime\nseen = []\n\
                sorted([1], key=lambda _: seen.append(datetime.now()))\nseen";
    let mut script = Script::new(code).await;
    assert_eq!(script.start().await, Request::Clock);
    let now = script.answer(Answer::Reading(1_700_000_000_000_042)).await;
    assert_eq!(now, returned(json!(["2023-11-14T22:13:20.000042"])));
}

#[tokio::test]
async fn the_same_turns_give_the_same_pauses_for_the_same_fuel() {
    let code = "import random\nwords = {str(n) for n in range(50)}\n\
                [sorted(range(20), key=lambda _: random.random()), random.Random().random(), \
                words, hash('a'), id(words)]";
    let run = async |seed| {
        let mut script = Script::new(code).await;
        assert_eq!(script.start().await, Request::Seed);
        script.turn(Answer::Reading(seed), &[]).await
    };
    let first = run(1).await;
    assert!(matches!(first.result.as_ref().unwrap().request, Request::Returned(_)));
    assert_eq!(first, run(1).await);
    assert_ne!(first.result, run(2).await.result);
}

#[tokio::test]
async fn files_and_variables_are_out_of_reach() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for code in [
        format!("open({:?}).read()", file.path()),
        format!("import pathlib\npathlib.Path({:?}).write_text('x')", file.path()),
        "import os\nos.getenv('CARGO_PKG_NAME')".into(),
        "import os\nos.urandom(4)".into(),
    ] {
        let error = raised(Script::new(&code).await.start().await);
        assert!(error.starts_with("PermissionError: a script cannot use"), "{error}");
    }
    let error = raised(Script::new("import absent").await.start().await);
    assert_eq!(error, "ModuleNotFoundError: No module named 'absent'");
}

#[tokio::test]
async fn a_sandbox_loads_its_interpreter_once() {
    let sandbox = sandbox(Limits::default());
    assert!(Arc::ptr_eq(&interpreter(&sandbox).await, &interpreter(&sandbox).await));
}
