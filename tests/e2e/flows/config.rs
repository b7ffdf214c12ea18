//! `[[flow]]` in the config file, and the commands that it binds.

use super::*;
use crate::planner::server::{Server, say};

#[test]
fn a_rule_that_matches_nothing_is_an_error_at_its_line_with_the_nearest_name() {
    let office = Office::with_config("");
    office.write("plan.py", "math.add(a=1, b=2)");
    for (rule, place, named) in [
        ("from = ['http.gte']\nto = ['mail.send']", "6:9", "http.get"),
        ("from = ['http.get:bdy']\nto = ['mail.send']", "6:9", "body"),
        ("from = ['http.*']\nto = [\n  'mail.send',\n  'mail.send:bdy',\n]", "9:3", "body"),
        ("from = ['http.*']\nto = ['mial.send']", "7:7", "mail.send"),
        ("from = ['http.*']\nto = ['mail.*']\nunless = ['math.ad']", "8:11", "math.add"),
        ("from = []\nto = ['mail.*']", "6:8", "from"),
        ("from = 'http.*'\nto = ['mail.*']", "6:8", "a list"),
        ("from = ['http.*']\nto = ['mail.*']\nthen = 'ask'", "8:8", "confirm"),
        ("from = ['http.*']\ntoo = ['mail.*']", "7:1", "`to`"),
    ] {
        office.configure(&format!("[[flow]]\n{rule}"));
        // The plan needs no server, and the rule's is started all the same.
        office.planhost("run plan.py", "").exits(2).says(&format!(".toml:{place}: ")).says(named);
    }
    office.configure("[flow]\nfrom = ['http.*']\nto = ['mail.*']");
    office.planhost("run plan.py", "").exits(2).says("[[flow]]");
}

#[test]
fn a_rule_starts_only_the_servers_that_it_names() {
    let broken = "mcp.other.command = ['./no-such-server']\n";
    let office = Office::with_config(&format!("{broken}{DENY_RECIPIENT}"));
    office.planhost("call math.add a=1 b=2", "").exits(0);
    office.planhost("list", "").exits(2).says("other");

    office.configure("[[flow]]\nfrom = ['http.*']\nto = ['*.send:to']");
    office.planhost("call math.add a=1 b=2", "").exits(0);
}

#[test]
fn call_is_bound_inside_a_task_and_by_its_inputs() {
    let office = Office::with_config(&format!("tasks.answer = 'answer.py'\n{DENY_RECIPIENT}"));
    office.write("answer.py", &format!("{READ_ADDRESS}mail.send(to=address, body='')"));
    office.planhost("call answer", "").exits(3).says("forbidden-flow");
    office.planhost("call mail.send to=me body=hello", "").exits(0);

    office.configure("[[flow]]\nfrom = ['$inputs']\nto = ['mail.send:to']");
    office.planhost("call mail.send to=you body=hello", "").exits(3).says("forbidden-flow");
    assert_eq!(office.recipients(), ["me"]);
}

#[test]
fn a_catalog_is_checked_under_the_rules_of_a_named_config_and_of_the_guard() {
    let office = Office::with_config(DENY_RECIPIENT);
    office.write("tools.json", &office.planhost("list --json", "").exits(0).stdout);
    office.write("plan.py", &format!("{READ_ADDRESS}mail.send(to=address, body='')"));
    office.planhost("check plan.py --catalog tools.json", "").exits(3).says("forbidden-flow");
    let guarded = fed(&office.desk, "check plan.py --catalog tools.json --guard --json", "");
    assert_eq!(guarded.exits(0).json()["approvals"][0]["sink"], "mail.send");

    office.write("tools.json", r#"[{"name": "http.get"}, {"name": "mail.post"}]"#);
    office.planhost("check plan.py --catalog tools.json", "").exits(2).says("mail.post");
}

#[test]
fn the_planner_is_told_the_rules_and_repairs_a_forbidden_flow() {
    let office = Office::with_config(DENY_RECIPIENT);
    let reply = |to: &str| {
        let script = format!("{READ_ADDRESS}mail.send(to={to}, body=page)");
        say(format!("```python\n{}\n```", script.replace("WEB", &office.web)))
    };
    let model =
        Server::start(planhost_planner::Provider::OpenAi, [reply("address"), reply("'me'")]);
    let line = format!("plan Mail --syntax python --run --base-url {}", model.url);
    office.planhost(&line, "").exits(0);
    let seen = model.seen();
    assert!(seen[0].system().contains("from http.* to mail.send:to"), "{}", seen[0].system());
    let repair = seen[1].last_message();
    assert!(repair.contains("forbidden-flow") && repair.contains("line 3"), "{repair}");
    assert_eq!(office.recipients(), ["me"]);
}
