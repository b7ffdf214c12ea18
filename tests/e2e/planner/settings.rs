//! Flags, the `[planner]` table and the environment.

use super::server::fail;
use super::*;

const KEY: &str = "sk-made-up-for-tests";

#[test]
fn a_flag_overrides_the_table_and_that_the_environment() {
    let (desk, server) = (Desk::new(), openai(vec![good(); 3]));
    desk.write(
        "c.toml",
        "[planner]\nmodel = 'table'\nschema = false\nmax_tokens = 77\nmax_actions = 2",
    );
    for flags in [&[][..], &["--config", "c.toml"], &["--config", "c.toml", "--model", "flag"]] {
        let mut command = desk.command(&["plan", "Add two numbers"]);
        command.args(flags).env("OPENAI_BASE_URL", &server.url).env("OPENAI_MODEL", "environment");
        Finished::from(command.output().unwrap()).exits(0);
    }
    let seen = server.seen();
    assert_eq!(
        seen.iter().map(|seen| &seen.body["model"]).collect::<Vec<_>>(),
        ["environment", "table", "flag"]
    );
    assert!(seen[0].schema().is_some() && seen[1].schema().is_none());
    assert_eq!(seen[1].body["max_tokens"], 77);
    assert!(seen[1].system().contains("- math.add(") && !seen[1].system().contains("- csv.parse("));
}

#[test]
fn only_the_providers_own_key_is_sent_and_no_log_shows_it() {
    let refusal = fail(401, "auth", &format!("Bad key {KEY}"));
    let (desk, server) =
        (Desk::new(), Server::start(Provider::Anthropic, [refusal.clone(), refusal]));
    let run = |flags| {
        let mut command = plan_command(&desk, &server, flags);
        Finished::from(
            command.env("ANTHROPIC_API_KEY", KEY).env("PLANHOST_LOG", "trace").output().unwrap(),
        )
        .exits(1)
    };
    let keyed = run(&["--provider", "anthropic", "--api-key-env", "ANTHROPIC_API_KEY", "--json"])
        .says("Bad key [redacted]");
    assert!(!(keyed.stdout + &keyed.stderr).contains(KEY));
    run(&[]);
    let seen = server.seen();
    assert_eq!(seen[0].headers["x-api-key"], KEY);
    assert!(!format!("{:?}", seen[1].headers).contains(KEY));
}

#[test]
fn bad_settings_exit_2_with_their_cause_before_any_request() {
    let (desk, server) = (Desk::new(), openai([]));
    desk.planhost(&["plan", "Add"]).exits(2).says("no model is configured");
    desk.planhost(&["plan", " ", "--base-url", &server.url]).exits(2).says("the goal is empty");
    desk.planhost(&["plan", "Add", "--base-url", "127.0.0.1:1"]).exits(2).says("http or https");
    for (line, cause) in [
        ("api_key = 'k'", "unknown key"),
        ("attempts = 0", "nonzero"),
        ("api_key_env = 'NO_SUCH'", "not set"),
    ] {
        desk.write("c.toml", format!("[planner]\n{line}"));
        plan(&desk, &server, &["--config", "c.toml"]).exits(2).says(cause);
    }
    assert!(server.seen().is_empty());
}

#[test]
fn the_usual_key_goes_only_to_the_url_that_the_environment_gives_beside_it() {
    let refusal = fail(401, "auth", "Who are you?");
    let (desk, server, other) = (Desk::new(), openai(vec![refusal; 6]), openai([]));
    desk.write(
        "own.toml",
        format!("[planner]\nbase_url = '{}'\napi_key_env = 'OPENAI_API_KEY'", server.url),
    );
    desk.write(
        "other.toml",
        format!("[planner]\nbase_url = '{}'\napi_key_env = 'OPENAI_API_KEY'", other.url),
    );
    for (flags, url_in_env, is_sent) in [
        (&[][..], "", false),
        (&[], &other.url, false),
        (&["--config", "other.toml"], "", false),
        (&[], &server.url, true),
        (&["--config", "own.toml"], "", true),
        (&["--api-key-env", "OPENAI_API_KEY"], "", true),
    ] {
        let mut command = plan_command(&desk, &server, flags);
        command.env("OPENAI_API_KEY", KEY).env("OPENAI_BASE_URL", url_in_env);
        let refused = Finished::from(command.output().unwrap()).exits(1).says("HTTP 401");
        let sent = server.seen().pop().unwrap().headers.remove("authorization");
        assert_eq!(sent, is_sent.then(|| format!("Bearer {KEY}")), "{flags:?} {url_in_env}");
        assert_eq!(refused.stderr.contains("--api-key-env NAME"), !is_sent, "{}", refused.stderr);
    }
}

#[test]
fn a_model_that_refuses_max_tokens_gets_the_newer_key_from_then_on() {
    let refusal =
        fail(400, "unsupported_parameter", "No 'max_tokens' here: use 'max_completion_tokens'.");
    let (desk, server) = (Desk::new(), openai([refusal, say(sum("value")), good()]));
    plan(&desk, &server, &["--max-tokens", "77"]).exits(0);
    for request in &server.seen()[1..] {
        assert_eq!(
            (request.body.get("max_tokens"), &request.body["max_completion_tokens"]),
            (None, &json!(77))
        );
        assert!(request.schema().is_some());
    }
}
