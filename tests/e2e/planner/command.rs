//! What the command prints, and how it exits.

use super::server::fail;
use super::*;

#[test]
fn a_repaired_plan_is_printed_alone_and_runs_as_printed() {
    for (provider, flag) in [(Provider::OpenAi, "openai"), (Provider::Anthropic, "anthropic")] {
        let (desk, server) = (Desk::new(), Server::start(provider, [say(sum("value")), good()]));
        let planned = plan(&desk, &server, &["--provider", flag]).exits(0);
        let planned = planned
            .says("request req-1")
            .says("request req-2, response res-2, 11 tokens in, 7 out");
        assert_eq!(planned.json(), sum("result"));
        desk.write("plan.json", planned.stdout);
        assert_eq!(
            desk.planhost(&["run", "plan.json", "--json"]).exits(0).json()["outputs"],
            json!({"total": 5})
        );
    }
}

#[test]
fn run_shows_the_plan_and_keeps_to_the_grants() {
    let copy = say(json!({"steps": [
        {"id": "read", "action": "fs.read_text", "args": {"path": "in/a.txt"}},
        {"id": "save", "action": "fs.write_text", "args": {"path": "out/a.txt", "text": "steps.read.text"}},
    ]}));
    let (desk, server) = (Desk::new(), openai([copy.clone(), copy]));
    desk.write("in/a.txt", "hello").write("out/a.txt", "old");

    let refused = plan(&desk, &server, &["--run", "--json", "--allow-read", "in"]).exits(1);
    assert_eq!(
        (&refused.json()["error"]["step"], &*desk.read("out/a.txt")),
        (&json!("save"), "old")
    );
    plan(&desk, &server, &["--run", "--allow-read", "in", "--allow-write", "out"])
        .exits(0)
        .says(r#""id": "save""#);
    assert_eq!(desk.read("out/a.txt"), "hello");

    let offered = |action| {
        server.seen().iter().map(|seen| seen.system().contains(action)).collect::<Vec<_>>()
    };
    assert_eq!(offered("- fs.read_text("), [true, true]);
    assert_eq!(offered("- fs.write_text("), [false, true]);
    assert_eq!(offered("- http.get("), [false, false]);
}

#[test]
fn each_error_shows_its_code_and_request_ids_and_nothing_runs() {
    let cases = [
        (say("Just add them."), "ACCOMPLISH_ERROR_LLM_NO_PLAN_GENERATED"),
        (say(sum("value")), "ACCOMPLISH_ERROR_LLM_PLAN_MALFORMED"),
        (
            say(format!("{} or {}", sum("result"), sum("value"))),
            "ACCOMPLISH_ERROR_LLM_OUTPUT_UNCLEAR",
        ),
        (fail(401, "auth", "No"), "ACCOMPLISH_ERROR_BRAIN_QUERY_FAILED"),
        (fail(503, "busy", "Later"), "ACCOMPLISH_ERROR_MAX_RETRIES_REACHED"),
    ];
    for (turn, code) in cases {
        let (desk, server) = (Desk::new(), openai([turn.clone(), turn]));
        let flags = ["--json", "--run", "--repairs", "0", "--attempts", "1"];
        let told = plan(&desk, &server, &flags[1..]).exits(1).says(code).says("request ids: req-1");
        let json = plan(&desk, &server, &flags).exits(1).json();
        assert_eq!(told.stdout, "");
        assert_eq!(
            (&json["error"]["code"], &json["request_ids"]),
            (&json!(code), &json!(["req-2"]))
        );
        let rejected = code.ends_with("MALFORMED");
        assert_eq!(json["diagnostics"][0]["code"] == "unknown-output", rejected);
        assert_eq!(told.stderr.contains("error[unknown-output]"), rejected);
    }
}

#[test]
fn questions_exit_5_until_they_are_answered() {
    let (desk, server) = (Desk::new(), openai([say(question()), good()]));
    assert_eq!(plan(&desk, &server, &[]).exits(5).says("--answer").json(), question());
    let json = plan(&desk, &server, &["--answer", "decimal", "--json"]).exits(0).json();
    assert_eq!(
        (&json["plan"], &json["attempts"][0]["response_id"]),
        (&sum("result"), &json!("res-2"))
    );
    assert!(server.seen()[1].last_message().contains("decimal"));
}

#[test]
fn a_missing_plugin_exits_5_with_a_spec_that_new_scaffolds() {
    let spec = json!({"name": "RomanNumeral", "description": "Spells", "inputs": {"n": "integer"}, "outputs": ["text"]});
    let (desk, server) =
        (Desk::new(), openai([say(json!({"type": "new_plugin_required", "spec": spec}))]));
    let planned =
        plan(&desk, &server, &["--run"]).exits(5).says("planhost new --spec").says("--allow-read");
    desk.write("spec.json", planned.stdout).planhost(&["new", "--spec", "spec.json"]).exits(0);
    assert!(desk.read("roman_numeral/src/lib.rs").contains("Spells"));
}

#[test]
fn a_models_text_cannot_drive_the_terminal() {
    let text = "\u{1b}]0;x\u{7}\u{9b}2J\u{202e}";
    let echo = json!({"steps": [{"id": "say", "action": "core.echo", "args": {"value": text}}]});
    let (desk, server) = (Desk::new(), openai([say(text), say(&echo)]));
    let (refused, planned) =
        (plan(&desk, &server, &["--repairs", "0"]).exits(1), plan(&desk, &server, &[]).exits(0));
    assert_eq!(planned.json(), echo);
    assert!(
        !(refused.stderr + &planned.stdout).contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}'])
    );
}

#[cfg(unix)]
#[test]
fn an_interrupt_while_the_model_thinks_exits_130() {
    use rustix::process::{Pid, Signal, kill_process};

    let (desk, server) = (Desk::new(), openai([Turn::Stall]));
    let mut child = plan_command(&desk, &server, &[]).spawn().unwrap();
    while server.seen().is_empty() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
}

#[test]
fn a_reply_that_ends_in_an_error_is_asked_for_again() {
    let partial = json!({"content": r#"[{"action": "core.echo", "args": {"value": 1}}]"#});
    for choice in [
        json!({"message": partial, "finish_reason": "error"}),
        json!({"message": partial, "finish_reason": "stop", "error": {"code": 502, "message": "Lost"}}),
    ] {
        let body = json!({"choices": [choice]}).to_string();
        let (desk, server) =
            (Desk::new(), openai([Turn::Http { status: 200, header: None, body }, good()]));
        desk.write("c.toml", "planner.initial_ms = 1");
        let planned =
            plan(&desk, &server, &["--config", "c.toml"]).exits(0).says("failed in mid-reply");
        assert_eq!(planned.json(), sum("result"));
    }
}

#[test]
fn the_last_message_of_every_request_holds_the_goal() {
    let (desk, server) = (Desk::new(), openai([say(question()), say(sum("value")), good()]));
    plan(&desk, &server, &["--answer", "decimal"]).exits(0);
    let has_goal: Vec<_> =
        server.seen().iter().map(|seen| seen.last_message().contains("Add 2 and 3")).collect();
    assert_eq!(has_goal, [true; 3]);
}
