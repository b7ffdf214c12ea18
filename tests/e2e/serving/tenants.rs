//! Tenants are kept apart, and nobody else gets in.

use serde_json::{Value, json};

use super::server::{self, ACME, GLOBEX, OPERATOR, Server, Session, gated, newest_run, text};
use crate::support::{Desk, eventually};

const ASK: &str = "return human.ask(question='Which?').answer";

fn every_tool(run_id: &str) -> [(&'static str, Value); 7] {
    [
        ("get_run", json!({"run_id": run_id})),
        ("get_run", json!({"run_id": run_id, "output": "*"})),
        ("resume_run", json!({"run_id": run_id, "answers": {}})),
        ("cancel_run", json!({"run_id": run_id})),
        ("run_plan", json!({"plan": "fs.write_text(path='/data/in', text='')"})),
        ("check_plan", json!({"plan": "return 1"})),
        ("list_actions", json!({})),
    ]
}

#[test]
fn every_tool_needs_a_tenants_token_and_no_token_is_logged() {
    let desk = Desk::new();
    server::write_tenants(&desk, "");
    let mut serve = server::command(&desk, "127.0.0.1:0");
    let server = Server::of(
        &desk,
        serve.env("PLANHOST_LOG", "rmcp=trace,planhost_mcp=trace,planhost=debug"),
    );
    let parked = server.run(ACME, ASK);
    let session = server.session(ACME, json!({}));
    for token in ["", "token-of-nobody", &ACME[1..], &format!("{ACME}0"), OPERATOR] {
        for (tool, arguments) in every_tool(text(&parked["run_id"])) {
            let response = server.begin_call(token, tool, arguments).response();
            assert_eq!(
                (response.status, response.header("www-authenticate")),
                (401, Some("Bearer"))
            );
        }
        assert_eq!(server.initialize(token, json!({})).status, 401);
        let borrowed = Session { server: &server, token, id: session.id.clone() };
        assert_eq!(borrowed.begin_run("return 1").response().status, 401);
    }
    server.await_status(ACME, text(&parked["run_id"]), "suspended");
    assert!(!desk.path("acme/in").exists());
    let log = server.stderr();
    assert!(log.contains("rmcp") && !log.contains("token-of"), "{log}");
}

#[test]
fn another_tenants_run_is_like_one_that_does_not_exist() {
    let desk = Desk::new();
    desk.write("local.py", ASK);
    let local = desk.planhost(&["run", "local.py", "--json"]).exits(6).json();
    let server = Server::with_tenants(&desk, "", &[]);
    let (parked, ended) = (server.run(ACME, ASK), server.run(ACME, "return 'ours'"));
    let mut going_on = server.begin_call(ACME, "run_plan", json!({"plan": gated("a")}));
    eventually(|| desk.path("acme/a.began").exists());
    let live = newest_run(&desk);

    let unknown = server.refusal(GLOBEX, "get_run", json!({"run_id": "0123456789abcdef"}));
    for run in [&local, &parked, &ended, &live] {
        let id = text(&run["run_id"]);
        for (token, id) in [(GLOBEX, id), (GLOBEX, &id[..8]), (GLOBEX, ""), (ACME, &id[..8])] {
            for (tool, arguments) in every_tool(id).into_iter().take(4) {
                assert_eq!(server.refusal(token, tool, arguments), unknown, "{tool}");
            }
        }
        let retry =
            json!({"name": "run_plan", "requestState": format!("1:{id}"), "inputResponses": {}});
        let result = server.rpc(GLOBEX, "tools/call", retry, &[]).result();
        assert_eq!(result["content"][0]["text"], unknown);
    }
    let answers = json!({text(&parked["pending"][0]["id"]): "theirs"});
    let resume = json!({"run_id": parked["run_id"], "answers": answers});
    assert_eq!(server.refusal(GLOBEX, "resume_run", resume), unknown);

    server.await_status(ACME, text(&parked["run_id"]), "suspended");
    desk.write("acme/a.go", "");
    assert_eq!(going_on.result()["structuredContent"]["status"], "succeeded");
}

#[test]
fn another_tenants_session_does_not_exist() {
    let desk = Desk::new();
    let server = Server::with_tenants(&desk, "", &[]);
    let own = server.session(ACME, json!({}));
    let stolen = Session { server: &server, token: GLOBEX, id: own.id.clone() };
    assert_eq!(stolen.begin_run("return 1").response().status, 404);

    let bearer = format!("Bearer {GLOBEX}");
    let on = |method, id: &str| {
        let headers = [
            ("Authorization", bearer.as_str()),
            ("Mcp-Session-Id", id),
            ("Accept", "text/event-stream"),
        ];
        server.request(method, "/mcp", &headers, "").status
    };
    assert_eq!(on("GET", &own.id), 404);
    assert_eq!(on("DELETE", &own.id), on("DELETE", "no-such-session"));
    assert_eq!(own.begin_run("return 1").result()["structuredContent"]["outputs"]["result"], 1);
}

#[test]
fn a_tenant_has_its_own_grants_actions_and_limits_and_none_of_the_hosts() {
    let desk = Desk::new();
    desk.write("flag/a", "by flag").write("plugin/a", "by plugin").write("acme/a", "acme's");
    let more = "[plugins.fs]\nread = ['plugin']\n\
        [tenants.small]\ntoken_env = 'SMALL'\nonly = ['math.*']\nlimits = { calls = 2 }";
    server::write_tenants(&desk, more);
    let mut serve = server::command(&desk, "127.0.0.1:0");
    let server = Server::of(&desk, serve.env("SMALL", "small").args(["--allow-read", "flag"]));
    assert!(server.stderr().contains("no tenant gets the grants of the --allow flags"));

    let read = |token, path: &str| server.run(token, format!("return fs.read_text(path={path:?})"));
    assert_eq!(read(ACME, "/data/a")["outputs"]["text"], "acme's");
    assert_eq!(read(GLOBEX, "/data/a")["error"]["code"], "not-found");
    for folder in ["flag", "plugin", "acme"] {
        let path = desk.path(folder).join("a");
        assert_eq!(read(GLOBEX, path.to_str().unwrap())["error"]["code"], "denied");
    }

    assert_eq!(read("small", "/data/a")["status"], "rejected");
    let listing = server.result("small", "list_actions", json!({})).to_string();
    assert!(listing.contains("multiply") && !listing.contains("read_text"), "{listing}");
    let three_calls = "for n in range(3):\n    math.add(a=n, b=1)";
    assert_eq!(server.run("small", three_calls)["error"]["code"], "limit-exceeded");
    assert_eq!(server.run(ACME, three_calls)["status"], "succeeded");
}

#[test]
fn only_the_operator_approves_and_a_bad_answer_changes_nothing() {
    let desk = Desk::new();
    let server = Server::with_tenants(&desk, "", &["--confirm"]);
    let plan = "n = human.ask(question='How many?', schema={'type': 'integer'}).answer\n\
        fs.append_text(path='/data/out', text=str(n))\nfs.append_text(path='/data/more', text='x')";
    let asked = server.run(ACME, plan);
    let (run_id, question) = (text(&asked["run_id"]), text(&asked["pending"][0]["id"]));
    let with = |id: &str, answer: Value| json!({"run_id": run_id, "answers": {id: answer}});
    assert!(
        server.refusal(ACME, "resume_run", with(question, json!("many"))).contains("does not fit")
    );
    assert!(server.refusal(ACME, "resume_run", with("other", json!(3))).contains("is not pending"));
    assert_eq!(server.await_status(ACME, run_id, "suspended")["pending"], asked["pending"]);

    let waiting = server.call(ACME, "resume_run", with(question, json!(3)));
    assert_eq!([&waiting["status"], &waiting["pending"][0]["kind"]], ["suspended", "approval"]);
    assert!(
        server.refusal(ACME, "resume_run", with(question, json!(4))).contains("is not pending")
    );
    for yes in [json!(true), json!("approve")] {
        let said =
            server.refusal(ACME, "resume_run", with(text(&waiting["pending"][0]["id"]), yes));
        assert!(said.contains("only the operator"), "{said}");
    }
    assert!(!desk.path("acme/out").exists());

    assert_eq!(server.decide(&waiting, "decision=approve").status, 200);
    let waiting = server.await_status(ACME, run_id, "suspended");
    assert_eq!(
        (desk.read("acme/out").as_str(), &waiting["writes"]),
        ("3", &json!({"fs.append_text": 1}))
    );
    assert_eq!(server.decide(&waiting, "decision=refuse&reason=Not+on+Fridays").status, 200);
    let error = server.await_status(ACME, run_id, "failed")["error"].take();
    assert!(
        error["code"] == "denied" && text(&error["message"]).contains("Not on Fridays"),
        "{error}"
    );
}
