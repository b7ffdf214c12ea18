//! `llm.ask`, against a scripted server in both protocols.

use planhost_planner::Provider;
use serde_json::{Value, json};

use crate::planner::server::{BOTH, Server, Turn, fail, say};
use crate::support::{Desk, Finished};

fn desk_with(provider: Provider, server: &Server) -> Desk {
    let provider = if provider == Provider::OpenAi { "openai" } else { "anthropic" };
    let table = format!("provider = '{provider}'\nbase_url = '{}'\nmodel = 'any'", server.url);
    let desk = Desk::new();
    desk.write("c.toml", format!("[llm]\n{table}\nrepairs = 1\nattempts = 1"));
    desk
}

fn ask(desk: &Desk, schema: &Value) -> Finished {
    let schema = format!("schema:={schema}");
    let mut args = vec!["call", "llm.ask", "prompt=How many?", "--config", "c.toml", "--json"];
    args.extend((schema != "schema:=null").then_some(schema.as_str()));
    desk.planhost(&args)
}

#[test]
fn an_answer_is_read_as_its_schema_says_however_the_model_wraps_it() {
    let (text, number) = (json!({"type": "string"}), json!({"type": "integer"}));
    let own_key = json!({"type": "object", "required": ["value"], "properties": {"value": number}});
    let cases = [
        (Value::Null, say("<think>Hm.</think>\nSeven <think>"), json!("Seven <think>")),
        (Value::Null, say(r#"{"answer": 7}"#), json!(r#"{"answer": 7}"#)),
        (text, Turn::Structured(json!({"value": "42"})), json!("42")),
        (number.clone(), say("It is [1] of them:\n```json\n{\"value\": 42}\n```"), json!(42)),
        (number.clone(), say("42"), json!(42)),
        (own_key.clone(), Turn::Structured(json!({"value": {"value": 1}})), json!({"value": 1})),
        (own_key, say(r#"{"value": 1}"#), json!({"value": 1})),
    ];
    for provider in BOTH {
        let server = Server::start(provider, Vec::from_iter(cases.iter().map(|it| it.1.clone())));
        let desk = desk_with(provider, &server);
        for (schema, _, value) in &cases {
            assert_eq!(&ask(&desk, schema).exits(0).json()["outputs"]["value"], value);
        }
        let seen = server.seen();
        assert_eq!((seen.len(), seen[0].last_message()), (cases.len(), "How many?"));
        assert!(seen[0].body.get("tools").is_none() && seen[2].schema().is_some());
    }
}

#[test]
fn an_answer_that_does_not_fit_is_sent_back_and_then_fails() {
    let (wrong, right) = (say(r#"{"value": "many"}"#), say(r#"{"value": 3}"#));
    let turns =
        [wrong.clone(), right, wrong.clone(), wrong, Turn::Refuse, Turn::CutOff("3".into())];
    let server =
        Server::start(Provider::OpenAi, [&turns[..], &[fail(503, "busy", "later")]].concat());
    let (desk, number) = (desk_with(Provider::OpenAi, &server), json!({"type": "integer"}));
    assert_eq!(ask(&desk, &number).exits(0).json()["outputs"]["value"], 3);
    assert!(server.seen()[1].last_message().contains("does not fit"));
    for code in ["invalid-answer", "refused", "cut-off", "model-failed"] {
        let error = ask(&desk, &number).exits(1).json()["error"].take();
        assert_eq!(
            (&error["code"], error["retryable"] == true),
            (&json!(code), code == "model-failed")
        );
    }
    assert_eq!(
        ask(&desk, &json!({"count": "integer"})).exits(1).json()["error"]["code"],
        "invalid-input"
    );
    assert_eq!(server.seen().len(), 7);
}

#[test]
fn a_literal_schema_types_the_value_and_a_resumed_run_does_not_ask_again() {
    let server = Server::start(Provider::OpenAi, [say(r#"{"value": {"count": 3}}"#)]);
    let desk = desk_with(Provider::OpenAi, &server);
    let schema =
        "{'type': 'object', 'required': ['count'], 'properties': {'count': {'type': 'integer'}}}";
    let script =
        format!("a = llm.ask(prompt='?', schema={schema}).value\nhuman.ask(question='?')\na.count");
    desk.write("plan.py", &script).write("typo.py", script.replace("a.count", "a.cuont"));
    desk.planhost(&["check", "typo.py", "--config", "c.toml"])
        .exits(3)
        .says("did you mean `count`");

    let report = desk.planhost(&["run", "plan.py", "--config", "c.toml", "--json"]).exits(6).json();
    let answer = format!("{}=yes", report["pending"][0]["id"].as_str().unwrap());
    let report = desk.planhost(&["resume", "last", "--answer", &answer, "--json"]).exits(0).json();
    assert_eq!((&report["outputs"]["result"], server.seen().len()), (&json!(3), 1));
}

#[test]
fn it_exists_only_where_its_own_table_names_a_model() {
    let (desk, server) = (Desk::new(), Server::start(Provider::OpenAi, []));
    let with = |config: String| ask(desk.write("c.toml", config), &Value::Null);
    with(format!("planner.base_url = '{}'", server.url)).exits(3);
    with("[llm]\nrepairs = 1".into()).exits(2).says("[llm]: it names no model");
    let keyless = with(format!("[llm]\nbase_url = '{}'\napi_key_env = 'NO_SUCH_KEY'", server.url));
    assert!(keyless.exits(1).stdout.contains("under [llm]") && server.seen().is_empty());
}
