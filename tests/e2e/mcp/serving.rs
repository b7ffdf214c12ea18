//! `planhost serve`.

use planhost::Schema;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::client::Client;
use crate::support::{Desk, eventually};

fn word_count(output: &str) -> Value {
    json!({
        "inputs": {"file": {"type": "string"}},
        "steps": [
            {"id": "read", "action": "fs.read_text", "args": {"path": "ref:$inputs.file"}},
            {"id": "count", "action": "text_stats", "args": {"text": format!("ref:read.{output}")}},
        ],
        "outputs": {"words": "ref:count.words"},
    })
}

/// Calls a tool, and holds its result to its `outputSchema` and to its text copy.
#[track_caller]
fn structured(client: &mut Client, tool: &str, arguments: Value, is_error: bool) -> Value {
    let mut result = client.call(tool, arguments);
    assert_eq!(result["isError"], is_error, "{result}");
    let content = result["structuredContent"].take();
    assert_eq!(result["content"][0]["text"], content.to_string());
    let declared = client.tools().into_iter().find(|offered| offered["name"] == tool).unwrap();
    let schema = Schema::new(declared["outputSchema"].clone()).unwrap();
    schema.admit(&mut content.clone().into()).unwrap();
    content
}

#[test]
fn a_plan_runs_and_only_its_outputs_come_back() {
    let desk = Desk::new();
    desk.write("notes.md", "three confidential words");
    let mut client = Client::start(&desk, &["--allow-read", "."]);
    let as_text = format!("Here it is:\n```json\n{:#}\n```", word_count("text"));
    for plan in [word_count("text"), as_text.into()] {
        let arguments = json!({"plan": plan, "inputs": {"file": "notes.md"}});
        let report = structured(&mut client, "run_plan", arguments, false);
        assert_eq!(report["outputs"], json!({"words": 3}));
        assert!(!report.to_string().contains("confidential"), "{report}");
        let told: Vec<_> = client.progress.drain(..).map(|it| it["progress"].as_f64()).collect();
        assert_eq!(told, [0.0, 1.0, 2.0].map(Some));
    }
    assert_eq!(client.leave(), Some(0));
    assert_eq!(desk.planhost(&["runs", "--json"]).stdout.lines().count(), 2);
}

#[test]
fn a_rejected_or_failed_plan_is_an_error_that_says_why() {
    let desk = Desk::new();
    let mut client = Client::start(&desk, &[]);
    for tool in ["run_plan", "check_plan"] {
        let report = structured(&mut client, tool, json!({"plan": word_count("txt")}), true);
        let faults = report["diagnostics"].as_array().unwrap();
        let fault = faults.iter().find(|fault| fault["code"] == "unknown-output").unwrap();
        assert_eq!([&report["status"], &fault["candidates"][0]], ["rejected", "text"]);

        let arguments = json!({"plan": word_count("text"), "inputs": {"file": 7}});
        assert_eq!(
            structured(&mut client, tool, arguments, true)["error"]["code"],
            "invalid-input"
        );
    }
    let verdict = structured(&mut client, "check_plan", json!({"plan": word_count("text")}), false);
    assert_eq!([&verdict["status"], &verdict["diagnostics"][0]["code"]], ["ok", "missing-grant"]);

    desk.write("notes.md", "not granted");
    let arguments = json!({"plan": word_count("text"), "inputs": {"file": "notes.md"}});
    assert_eq!(structured(&mut client, "run_plan", arguments, true)["error"]["code"], "denied");
}

#[test]
fn a_request_cannot_grant_and_faulty_ones_are_told_so() {
    let desk = Desk::new();
    let mut client = Client::start(&desk, &[]);
    for (arguments, cause) in [
        (json!({"plan": [], "allow_write": ["."]}), "unknown field `allow_write`"),
        (json!({}), "missing field `plan`"),
    ] {
        let result = client.call("run_plan", arguments);
        assert_eq!(result["isError"], true);
        assert!(result["content"][0]["text"].as_str().unwrap().contains(cause), "{result}");
    }
    let unexposed = client.request("tools/call", json!({"name": "math_add"}));
    assert_eq!(unexposed["error"]["message"], "there is no tool `math_add`");
    desk.planhost(&["serve", "--confirm", "--no-journal"]).exits(2).says("needs the journal");
}

#[test]
fn the_tools_teach_the_format_and_list_the_actions() {
    let desk = Desk::new();
    let mut client = Client::start(&desk, &["--allow-read", "."]);
    let tools = client.tools();
    let names: Vec<_> = tools.iter().map(|tool| &tool["name"]).collect();
    assert_eq!(names, ["run_plan", "check_plan", "list_actions"]);

    let lesson = tools[0]["description"].as_str().unwrap();
    assert!(lesson.len() <= 2048, "some clients cut a description there");
    let example = lesson.lines().find(|line| line.starts_with("{\"steps\"")).unwrap();
    let verdict = structured(&mut client, "check_plan", json!({"plan": example}), false);
    assert_eq!(verdict["diagnostics"], json!([]));

    let listing = structured(&mut client, "list_actions", json!({"name": "text.st"}), false);
    let [stats] = &listing["actions"].as_array().unwrap()[..] else { panic!("{listing}") };
    assert_eq!(stats["outputs"]["properties"]["words"]["type"], "integer");
}

#[test]
fn exposed_actions_are_tools_with_plain_names_and_hints() {
    let desk = Desk::new();
    let mut client = Client::start(&desk, &["--expose-actions"]);
    let tools = client.tools();
    let plain = regex::Regex::new("^[A-Za-z0-9_-]{1,64}$").unwrap();
    assert!(tools.iter().all(|tool| plain.is_match(tool["name"].as_str().unwrap())));
    let hints = |name: &str| {
        let hints = &tools.iter().find(|tool| tool["name"] == name).unwrap()["annotations"];
        ["readOnlyHint", "destructiveHint", "idempotentHint"].map(|hint| hints[hint] == true)
    };
    assert_eq!(hints("fs_read_text"), [true, false, true]);
    assert_eq!(hints("fs_write_text"), [false, true, true]);
    assert_eq!(hints("fs_append_text"), [false, false, false]);

    let sum = structured(&mut client, "math_add", json!({"a": 9007199254740992u64, "b": 1}), false);
    assert_eq!(sum, json!({"result": 9007199254740993u64}));
    for arguments in [json!({"a": 1, "b": 0}), json!({"a": 1})] {
        let result = client.call("math_divide", arguments);
        assert_eq!(
            (&result["isError"], &result["structuredContent"]),
            (&json!(true), &Value::Null)
        );
    }
}

#[test]
fn the_handshake_does_not_wait_for_the_host() {
    let desk = Desk::new();
    desk.write("slow.toml", "[mcp.slow]\ncommand = ['sleep', '3600']\ntimeout_ms = 3_600_000");
    let mut client = Client::start(&desk, &["--config", "slow.toml"]);
    assert_eq!(client.tools().len(), 3);
    assert_eq!(client.leave(), Some(0));
}

/// A server with a run that holds a temporary directory and sleeps, and that request's id.
fn busy(desk: &Desk) -> (Client, u64) {
    desk.write("scratch/keep", "");
    let mut client = Client::start(desk, &["--allow-write", ".", "--timeout-ms", "3600000"]);
    let plan = json!([
        {"action": "fs.temp_dir", "args": {"parent": "scratch"}},
        {"id": "mark", "action": "fs.write_text", "args": {"path": "started", "text": ""}},
        {"action": "core.sleep", "args": {"ms": 3_000_000}, "after": ["mark"]},
    ]);
    let id = client.send("tools/call", json!({"name": "run_plan", "arguments": {"plan": plan}}));
    eventually(|| desk.path("started").exists());
    assert!(!is_clean(desk));
    (client, id)
}

fn is_clean(desk: &Desk) -> bool {
    std::fs::read_dir(desk.path("scratch")).unwrap().count() == 1
}

#[test]
fn requests_run_side_by_side_and_a_cancelled_one_cleans_up() {
    let desk = Desk::new();
    let (mut client, id) = busy(&desk);
    let quick = json!({"plan": [{"action": "math.add", "args": {"a": 1, "b": 2}}]});
    assert_eq!(structured(&mut client, "run_plan", quick.clone(), false)["outputs"]["result"], 3);
    client.notify("notifications/cancelled", json!({"requestId": id}));
    eventually(|| is_clean(&desk));
    structured(&mut client, "run_plan", quick, false);
}

#[test]
fn runs_are_cleaned_up_when_the_client_leaves_or_a_signal_comes() {
    for signal in [None, Some(Signal::TERM)] {
        let desk = Desk::new();
        let (mut client, _) = busy(&desk);
        if let Some(signal) = signal {
            kill_process(Pid::from_child(&client.server), signal).unwrap();
            eventually(|| client.server.try_wait().unwrap().is_some());
        }
        assert_eq!(client.leave(), Some(if signal.is_some() { 130 } else { 0 }));
        assert!(is_clean(&desk));
        assert_eq!(desk.planhost(&["runs", "--json"]).json()["status"], "cancelled");
    }
}

#[test]
fn a_plugins_warning_reaches_the_model_and_the_terminal() {
    let desk = Desk::new();
    let rows = json!([{"a": "x", "n": 1}, {"a": "y", "n": 2}, {"a": "Total", "n": 3}]);
    let args = json!({"rows": rows, "by": [], "sum": "n"});
    let plan = json!([{"action": "table.group", "args": args}]);
    let mut client = Client::start(&desk, &["--expose-actions"]);
    let report = structured(&mut client, "run_plan", json!({"plan": plan}), false);
    let warning = report["steps"][0]["warnings"][0].as_str().unwrap();
    assert!(warning.contains("total"), "{warning}");
    assert_eq!(
        client.call("table_group", args)["content"][1]["text"],
        format!("warning: {warning}")
    );

    desk.write("plan.json", plan.to_string());
    let ran = desk.planhost(&["run", "plan.json"]).exits(0).says("1 step, 1 warning");
    assert_eq!(ran.stderr.matches(warning).count(), 1, "{}", ran.stderr);
}

#[test]
fn a_plan_that_would_write_and_then_be_denied_is_rejected_wherever_it_would_run() {
    let desk = Desk::new();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let plan = json!([
        {"action": "fs.write_text", "args": {"path": "a", "text": ""}},
        {"action": "http.get", "args": {"url": format!("http://{}/", listener.local_addr().unwrap())}},
    ]);
    desk.write("plan.json", plan.to_string());
    desk.planhost(&["check", "plan.json", "--allow-write", "."])
        .exits(0)
        .says("warning[missing-grant]");
    desk.planhost(&["run", "plan.json", "--allow-write", "."])
        .exits(3)
        .says("error[missing-grant]");
    let mut client = Client::start(&desk, &["--allow-write", "."]);
    for tool in ["run_plan", "check_plan"] {
        let report = structured(&mut client, tool, json!({"plan": plan}), true);
        assert_eq!(
            [&report["status"], &report["diagnostics"][0]["code"]],
            ["rejected", "missing-grant"]
        );
    }
    assert!(!desk.path("a").exists());
}
