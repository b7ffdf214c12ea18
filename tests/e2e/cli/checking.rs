//! A plan is checked before any of it runs.

use serde_json::{Value, json};

use super::{desk_with, entries, fed, install, make_dir, planhost};
use crate::support::Desk;

const RUN: &str =
    "run plan.json --plugin plan_tool.wasm --plugin task_tool.wasm --allow-write plans::/plans";

/// Proposes a plan, then asks for the task list of `step_id`.
fn two_tools(step_id: &str) -> Desk {
    let desk = desk_with(json!({"actions": [
        {"action_id": "p", "operation": "plan_tool.propose", "args": {"goal": "Ship it"}},
        {"action_id": "t", "operation": "task_tool.generate_list", "args": {"step_id": step_id}},
    ]}));
    install(&desk, "plan_tool", "plan_tool.wasm");
    install(&desk, "task_tool", "task_tool.wasm");
    make_dir(&desk, "plans");
    desk
}

#[test]
fn one_plugin_takes_the_declared_output_of_another() {
    let report = planhost(&two_tools("ref:p.step_id"), &format!("{RUN} --json")).exits(0).json();
    assert_eq!(report["outputs"], json!({"title": "Ship it", "task_list": []}));
    assert_eq!(report["diagnostics"], json!([]));
}

#[test]
fn a_plugins_failure_keeps_its_code() {
    let desk = two_tools("plan-0-1");
    assert_eq!(planhost(&desk, RUN).exits(1).says("error[step-not-found]: step `t`").stdout, "");
    let error = &planhost(&desk, &format!("{RUN} --json")).exits(1).json()["error"];
    assert_eq!(
        [&error["step"], &error["source"], &error["code"]],
        ["t", "plugin", "step-not-found"]
    );
}

#[test]
fn a_warning_is_shown_and_stops_the_run_only_on_request() {
    let desk = two_tools("ref:p");
    planhost(&desk, &format!("{RUN} --deny-warnings")).exits(3).says("narrowed-reference");
    assert_eq!(entries(&desk, "plans"), 0);
    planhost(&desk, RUN).exits(0).says("warning[narrowed-reference]");
}

#[test]
fn an_implicit_output_needs_its_flag() {
    let desk = desk_with(json!([
        {"id": "a", "action": "math.add", "args": {"a": 1, "b": 2}},
        {"action": "core.echo", "args": {"value": "steps.a"}},
    ]));
    planhost(&desk, "run plan.json").exits(3).says("error[implicit-output]");
    let run = planhost(&desk, "run plan.json --allow-implicit-outputs")
        .exits(0)
        .says("warning[implicit-output]");
    assert_eq!(run.stdout, "3\n");
}

#[test]
fn a_wrong_reference_is_rejected_with_the_right_name_and_nothing_runs() {
    for (reference, code, name) in
        [("ref:p.stepId", "unknown-output", "step_id"), ("ref:q.step_id", "unknown-step", "p")]
    {
        let desk = two_tools(reference);
        let run =
            planhost(&desk, RUN).exits(3).says("plan.json:").says("^").says(&format!("`{name}`"));
        assert_eq!(run.stdout, "");
        let report = planhost(&desk, &format!("{RUN} --json")).exits(3).json();
        let diagnostic = &report["diagnostics"][0];
        assert_eq!(
            [&report["status"], &diagnostic["code"], &diagnostic["candidates"][0]],
            ["rejected", code, name]
        );
        assert_eq!(entries(&desk, "plans"), 0);
    }
}

#[test]
fn check_gives_a_line_for_each_plan() {
    let desk = desk_with(json!([{"action": "core.echo", "args": {"value": 1}}]));
    desk.write("bad.json", r#"[{"action": "core.ecko"}]"#);
    assert_eq!(planhost(&desk, "check plan.json").exits(0).stdout, "plan.json: ok\n");
    let both = planhost(&desk, "check bad.json plan.json").exits(3).says("error[unknown-action]");
    assert_eq!(both.stdout, "bad.json: rejected (1 error)\nplan.json: ok\n");

    let lines = planhost(&desk, "check absent.json bad.json plan.json --json")
        .exits(2)
        .says("cannot read absent.json")
        .stdout;
    let lines: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!([&lines[0]["file"], &lines[0]["status"]], ["bad.json", "rejected"]);
    assert_eq!(lines[1..], [json!({"file": "plan.json", "status": "ok", "diagnostics": []})]);
}

#[test]
fn a_catalog_stands_in_for_plugins() {
    let desk = desk_with(json!([{"action": "get weather", "args": {"city": "Oslo"}}]));
    let input =
        json!({"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]});
    desk.write(
        "tools.json",
        json!({"tools": [{"name": "get weather", "inputSchema": input}]}).to_string(),
    );
    planhost(&desk, "check plan.json --catalog tools.json").exits(0);
    fed(
        &desk,
        "check - --catalog tools.json",
        r#"[{"action": "core.echo", "args": {"value": 1}}]"#,
    )
    .exits(3)
    .says("<stdin>:1:");
    desk.write("tools.json", "[1");
    planhost(&desk, "check plan.json --catalog tools.json").exits(2).says("catalog tools.json: ");
}

#[test]
fn a_flood_of_faults_is_cut_short_for_people_but_not_in_json() {
    let desk = desk_with(vec![json!({"action": "no.such"}); 130].into());
    let shown = planhost(&desk, "check plan.json").exits(3).says("and 30 more");
    assert_eq!(shown.stderr.matches("error[unknown-action]").count(), 100);
    assert_eq!(
        planhost(&desk, "check plan.json --json").json()["diagnostics"].as_array().unwrap().len(),
        130
    );
}
