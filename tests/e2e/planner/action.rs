//! `planner.accomplish`.

use super::*;
use crate::support::documented;

fn desk_with(server: &Server) -> Desk {
    let desk = Desk::new();
    desk.write("c.toml", format!("[planner]\nbase_url = '{}'\nrepairs = 0", server.url));
    desk
}

#[test]
fn it_exists_only_with_a_model_and_its_plan_can_be_run_by_the_next_step() {
    let server = openai([good()]);
    let desk = desk_with(&server);
    let outer = json!({"steps": [
        {"id": "think", "action": "planner.accomplish", "args": {"goal": "Add 2 and 3", "answers": ["decimal"]}},
        {"id": "act", "action": "planhost.run", "args": {"plan": "steps.think.plan"}},
    ]});
    desk.write("outer.json", outer.to_string());
    desk.planhost(&["run", "outer.json", "--allow-nested-plans"]).exits(3).says("unknown-action");

    let report = desk.planhost(&[
        "run",
        "outer.json",
        "--allow-nested-plans",
        "--config",
        "c.toml",
        "--json",
    ]);
    assert_eq!(report.exits(0).json()["outputs"], json!({"outputs": {"total": 5}}));
    let request = &server.seen()[0];
    assert!(
        request.last_message().contains("decimal")
            && !request.system().contains("planner.accomplish")
    );
}

#[test]
fn the_manuals_plan_runs_what_the_model_planned() {
    let server = openai([good()]);
    let desk = desk_with(&server);
    desk.write("plan.json", &documented("planner", "json")[0]);
    let report = desk.planhost(&[
        "run",
        "plan.json",
        "--allow-nested-plans",
        "--config",
        "c.toml",
        "--json",
    ]);
    assert_eq!(report.exits(0).json()["outputs"], json!({"outputs": {"total": 5}}));
}

#[test]
fn whatever_is_not_a_plan_fails_the_step_with_details() {
    let desk = desk_with(&openai([say(question()), say(sum("value"))]));
    let error = || {
        let called = desk.planhost(&[
            "call",
            "planner.accomplish",
            "goal=Add",
            "--config",
            "c.toml",
            "--json",
        ]);
        called.exits(1).json()["error"].take()
    };
    let (asked, rejected) = (error(), error());
    assert_eq!(asked["code"], "USER_FEEDBACK_REQUIRED");
    assert_eq!(asked["details"]["questions"], question()["questions"]);
    assert_eq!(rejected["code"], "ACCOMPLISH_ERROR_LLM_PLAN_MALFORMED");
    assert_eq!(rejected["details"]["diagnostics"][0]["code"], "unknown-output");
    assert_eq!(rejected["details"]["request_ids"], json!(["req-2"]));
}

#[test]
fn the_environment_alone_does_not_let_a_plan_reach_a_model() {
    let (desk, server) = (Desk::new(), openai([good()]));
    let mut command = desk.command(&["call", "planner.accomplish", "goal=Add"]);
    command.env("OPENAI_BASE_URL", &server.url).env("OPENAI_MODEL", "any");
    Finished::from(command.output().unwrap()).exits(3).says("unknown-action");
    assert!(server.seen().is_empty());

    desk.write("c.toml", "planner.model = 'any'");
    Finished::from(command.args(["--config", "c.toml"]).output().unwrap()).exits(0);
}
