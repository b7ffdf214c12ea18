//! What a script's calls, failures, inputs and outputs come to.

use planhost::{Limits, Status, StepStatus, Value};
use serde_json::json;

use super::world::World;
use super::{error_code, run, standard_host};
use crate::support::Desk;

#[tokio::test]
async fn inputs_outputs_and_printed_text() {
    let host = standard_host().await;
    let script = "def main(a: int, b: int = 2):\n    print('adding')\n    return {'sum': math.add(a, b).result}";
    let list = host.check(script).unwrap();
    let report = host.run(&list).input("a", 40).await;
    assert_eq!(Value::from(report.outputs).to_json(), json!({"sum": 42, "printed": "adding\n"}));
    assert_eq!(host.run(&list).input("a", "x").await.status, Status::Rejected);
    assert_eq!(
        run(&host, "x = [1, 2]\nx + [3]").await.outputs["result"].to_json(),
        json!([1, 2, 3])
    );
    assert!(run(&host, "x = 1").await.outputs.is_empty());
}

#[tokio::test]
async fn a_number_arrives_as_its_hint_says() {
    let host = standard_host().await;
    let script = "def main(a: float, b: int, c: int | float, d: list[float | None] = [1, None]):\n    \
                  return repr([a, b, c, d])";
    let list = host.check(script).unwrap();
    let report = host.run(&list).input("a", 3).input("b", 3.0).input("c", 3).await;
    assert_eq!(report.outputs["result"].as_str(), Some("[3.0, 3, 3, [1.0, None]]"));
}

#[tokio::test]
async fn each_action_that_advice_names_exists() {
    let host = standard_host().await;
    let advice = include_str!("../../../host/plan/src/script/library/advice.rs");
    let mut count = 0;
    for quoted in advice.split('`') {
        let name = quoted.split('(').next().unwrap();
        if ["fs.", "http.", "csv."].iter().any(|plugin| name.starts_with(plugin)) {
            let script = format!("{name}()");
            if let Err(rejected) = host.check(script.as_str()) {
                let is_unknown =
                    rejected.diagnostics().iter().any(|it| it.code == "unknown-action");
                assert!(!is_unknown, "{rejected}");
            }
            count += 1;
        }
    }
    assert!(count > 0);
}

#[tokio::test]
async fn each_call_site_is_a_step_with_its_line_and_its_first_calls() {
    let script =
        "for n in range(150):\n    world.write(text=str(n))\nif n < 0:\n    world.read(text='no')";
    let report = run(&World::new().host().await, script).await;
    let facts: Vec<_> =
        report.steps.iter().map(|it| (it.line, it.status, it.attempts, it.steps.len())).collect();
    assert_eq!(
        facts,
        [(Some(2), StepStatus::Succeeded, 150, 100), (Some(4), StepStatus::NotRun, 0, 0)]
    );
    assert_eq!(report.writes["world.write"], 150);
}

#[tokio::test]
async fn a_failed_call_is_an_exception_and_uncaught_the_runs_failure() {
    let host = World::new().host().await;
    let caught = "try:\n    world.write(text='fail 1')\nexcept ActionError as e:\n    \
                  return [e.code, e.message, e.details, e.retryable]";
    let seen = run(&host, caught).await.outputs["result"].to_json();
    assert_eq!(seen, json!(["broken", "fail 1", {"text": "fail 1"}, false]));

    let report = run(&host, "saved = world.write(text='fail 2')\nworld.write(text='never')").await;
    let error = report.error.unwrap();
    assert_eq!((error.code.as_str(), error.step.as_deref()), ("broken", Some("saved")));
    assert_eq!(
        (report.steps[0].status, report.steps[1].status),
        (StepStatus::Failed, StepStatus::NotRun)
    );
}

#[tokio::test]
async fn another_exception_is_a_script_error_with_its_line() {
    let script =
        "Here it is:\n```python\ndef ratio(n):\n    return 1 / n\nprint('before')\nratio(0)\n```";
    let report = run(&standard_host().await, script).await;
    let error = report.error.unwrap();
    assert_eq!(error.code, "script-error");
    assert!(error.message.starts_with("line 4: ZeroDivisionError"), "{error}");
    assert_eq!(report.outputs["printed"].as_str(), Some("before\n"));
}

#[tokio::test]
async fn a_call_takes_a_retry_and_a_timeout() {
    let world = World::new();
    let host = world.host().await;
    assert!(run(&host, "tries = 3\nworld.write(text='flaky', _retry=tries)").await.succeeded());
    assert_eq!(world.writes().len(), 3);
    assert_eq!(error_code(&run(&host, "world.read(text='hang', _timeout_ms=20)").await), "timeout");
}

#[tokio::test]
async fn what_the_checker_cannot_prove_is_validated_at_the_call() {
    let world = World::new();
    let host = world.host().await;
    for given in [r#"{"text": 1}"#, r#"{"txet": "a"}"#, r#"{"text": "a", "_retry": "x"}"#] {
        let report = run(&host, &format!("world.write(**json.loads('{given}'))")).await;
        assert_eq!(error_code(&report), "invalid-input", "{given}");
    }
    assert!(world.writes().is_empty());
}

#[tokio::test]
async fn the_reads_of_a_comprehension_overlap_with_the_first_failure_first() {
    let host = World::new().host().await;
    let report = run(&host, "[world.read(text=f'meet {n}').text for n in range(3)]").await;
    assert_eq!(report.outputs["result"].to_json(), json!(["meet 0", "meet 1", "meet 2"]));

    let report =
        run(&host, "[world.read(text=t) for t in ['ok', 'fail 1', 'hang', 'fail 2']]").await;
    assert_eq!(report.error.unwrap().message, "fail 1");
    assert_eq!(report.steps[0].attempts, 2);
}

#[tokio::test]
async fn scripts_and_plans_call_each_other_as_tasks() {
    let world = World::new();
    let shout = "def main(word: str):\n    return {'loud': world.read(text=word).text.upper()}";
    let parse = "def main(text: str):\n    return json.loads(text)";
    let twice = json!({"inputs": {"word": {"type": "string"}}, "outputs": {"both": "{{ref:a.loud}} {{ref:a.loud}}"},
        "steps": [{"id": "a", "action": "shout", "args": {"word": "ref:$inputs.word"}}]});
    let builder = world.builder().task("shout", shout).task("twice", &twice).task("decode", parse);
    let host = builder.allow_nested_plans(true).build().await.unwrap();
    let script = r#"[twice(word="a").both, decode('{"k": 1}').result, planhost.run(plan="shout('b')").outputs]"#;
    let report = run(&host, script).await;
    assert_eq!(
        report.outputs["result"].to_json(),
        json!(["A A", {"k": 1}, {"loud": "B"}]),
        "{report:?}"
    );
}

#[test]
fn an_encoding_may_be_spelt_as_in_python() {
    let desk = Desk::new();
    desk.write("bom", "\u{feff}é").write("latin", [0xe9]).write("wide", [0xe9, 0]);
    let files = "[('bom', 'utf-8-sig'), ('latin', 'latin_1'), ('wide', 'UTF-16-LE')]";
    desk.write(
        "plan.py",
        format!("[fs.read_text(path, encoding).text for path, encoding in {files}]"),
    );
    let report = desk.planhost(&["run", "plan.py", "--allow-read", ".", "--json"]).exits(0).json();
    assert_eq!(report["outputs"]["result"], json!(["é", "é", "é"]));
}

#[tokio::test]
async fn a_sleep_is_not_bound_by_the_time_for_a_call() {
    let host =
        World::new().builder().limits(Limits::default().timeout_ms(1000)).build().await.unwrap();
    let report =
        run(&host, "began = time.time()\ntime.sleep(1.2)\ntime.time() - began >= 1.2").await;
    assert_eq!(report.outputs["result"].as_bool(), Some(true), "{report:?}");
}
