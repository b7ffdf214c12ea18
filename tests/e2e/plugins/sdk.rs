//! What the SDK derives from a function, as the host sees it.

use planhost_test_support::guest;
use serde_json::json;

use crate::support::Desk;

#[test]
fn the_manifest_follows_the_signature() {
    let catalog = Desk::new().planhost(&["list", "core.fail", "--json"]).exits(0).json();
    let tool = &catalog["tools"][0];
    assert_eq!(tool["description"], "Always fails.");
    assert_eq!(tool["inputSchema"]["required"], json!(["message"]));
    assert_eq!(
        tool["inputSchema"]["properties"]["code"],
        json!({"type": "string", "default": "failed", "description": "The error's code."})
    );
}

#[test]
fn a_whole_float_is_an_integer() {
    Desk::new().planhost(&["call", "core.sleep", "ms=1.0"]).exits(0);
}

#[test]
fn structured_data_passes_from_one_example_to_the_other() {
    let desk = Desk::new();
    let actions = json!([{"action": "core.echo", "args": {"value": 9_007_199_254_740_993_u64}}]);
    let steps = json!([{"title": "First"}, {"title": "Second", "actions": actions}]);
    let plan = json!([
        {"id": "p", "action": "plan_tool.propose", "args": {"goal": "Ship it", "steps": steps}},
        {"action": "task_tool.generate_list", "args": {"step_id": "ref:p.step_ids[1]"}},
    ]);
    desk.write("plan.json", plan.to_string()).write("plans/.keep", "");
    let [plan_tool, task_tool] =
        ["plan_tool", "task_tool"].map(|name| guest(name).display().to_string());
    let plugins = ["--plugin", &plan_tool, "--plugin", &task_tool];
    let run = ["run", "plan.json", "--json", "--allow-write", "plans::/plans"];
    let report = desk.planhost(&[&run[..], &plugins].concat()).exits(0).json();
    assert_eq!(report["outputs"], json!({"title": "Second", "task_list": actions}));
}

#[test]
fn an_input_declares_its_syntax() {
    let catalog = Desk::new().planhost(&["list", "text.find", "--json"]).exits(0).json();
    let pattern = &catalog["tools"][0]["inputSchema"]["properties"]["pattern"];
    assert_eq!(pattern["x-planhost-syntax"], "regex");
    assert_eq!(pattern["x-planhost-syntax-unless"], "literal");
}
