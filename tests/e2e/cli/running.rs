//! `planhost run`: its input, its report and its exit statuses.

use serde_json::{Value, json};

use super::{desk_with, entries, fed, make_dir, planhost};
use crate::support::Desk;

fn sum() -> Value {
    json!([
        {"id": "a", "action": "math.add", "args": {"a": 1, "b": 2}},
        {"id": "b", "action": "math.multiply", "args": {"a": "ref:a.result", "b": 5}},
    ])
}

#[test]
fn a_models_reply_runs_from_standard_input() {
    let reply = format!("Here is the plan:\n```json\n{}\n```\n", sum());
    let run =
        fed(&Desk::new(), "run -", &reply).exits(0).says("ok b (math.multiply").says("Succeeded");
    assert_eq!(run.stdout, "15\n");
    fed(
        &Desk::new(),
        "run - --input a=@-",
        &json!({"inputs": {"a": {}}, "steps": sum()}).to_string(),
    )
    .exits(2)
    .says("only once");
}

#[test]
fn step_outputs_are_reported_on_request() {
    let desk = desk_with(sum());
    assert_eq!(
        planhost(&desk, "run plan.json --json").exits(0).json()["steps"][0].get("outputs"),
        None
    );
    let report = planhost(&desk, "run plan.json --json --step-outputs").exits(0).json();
    assert_eq!(report["steps"][0]["outputs"], json!({"result": 3}));
    assert_eq!(
        planhost(&desk, "run plan.json --step-outputs").exits(0).says("a.result = 3").stdout,
        "15\n"
    );
}

#[test]
fn grants_before_and_after_the_command_add_up() {
    let desk = desk_with(
        json!([{"action": "fs.read_text", "for_each": ["a/f", "run/f"], "args": {"path": "ref:$item"}}]),
    );
    desk.write("a/f", "1").write("run/f", "2");
    let run =
        planhost(&desk, "--allow-read run --no-journal run plan.json --allow-read a").exits(0);
    assert_eq!(run.json(), json!(["1", "2"]));
}

#[test]
fn a_refused_access_names_the_flag_that_allows_it() {
    let desk = Desk::new();
    desk.write("a.txt", "hello");
    planhost(&desk, "call fs.read_text path=a.txt").exits(1).says("--allow-read");
}

#[test]
fn a_failed_cleanup_exits_4_and_keeps_the_result() {
    let desk = desk_with(
        json!({"steps": sum(), "finally": [{"id": "tidy", "action": "core.fail", "args": {"message": "stuck"}}]}),
    );
    assert_eq!(
        planhost(&desk, "run plan.json").exits(4).says("stuck").says("a cleanup failed").stdout,
        "15\n"
    );
}

#[test]
fn hooks_run_after_a_step_runs_out_of_fuel() {
    let desk = desk_with(json!([
        {"action": "fs.temp_dir", "args": {"parent": "scratch"}},
        {"action": "json.query", "args": {"value": 0, "filter": "last(range(1e18))"}, "fuel": 50_000_000},
    ]));
    make_dir(&desk, "scratch");
    let report = planhost(&desk, "run plan.json --allow-write scratch --json").exits(1).json();
    assert_eq!([&report["error"]["source"], &report["error"]["code"]], ["host", "out-of-fuel"]);
    assert_eq!(report["cleanups"][0]["status"], "succeeded");
    assert_eq!(entries(&desk, "scratch"), 0);
}

#[test]
fn a_long_run_lists_its_first_steps_and_its_failures() {
    let mut steps = vec![json!({"action": "core.echo", "args": {"value": 1}}); 150];
    steps.push(json!({"id": "last", "action": "core.fail", "args": {"message": "no"}}));
    let run = planhost(&desk_with(steps.into()), "run plan.json")
        .exits(1)
        .says("failed last")
        .says("151 steps, 1 failed");
    assert_eq!(run.stderr.matches("(core.echo").count(), 100);
}

#[test]
fn bad_usage_exits_2() {
    let desk = desk_with(sum());
    planhost(&desk, "run").exits(2).says("<PLAN>");
    planhost(&desk, "run absent.json").exits(2).says("cannot read absent.json");
    planhost(&desk, "run plan.json --fuel lots").exits(2).says("--fuel");
    planhost(&desk, "run plan.json --concurrency 0").exits(2).says("concurrency");
    planhost(&desk, "run plan.json --allow-read absent").exits(2).says("absent");
}
