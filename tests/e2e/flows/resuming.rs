//! The rules that a run began with bind it to its end, whatever the config file says by then.

use super::*;

/// Replies to the one call that `report` waits for.
fn reply(office: &Office, report: &Value, flag: &str, answer: &str) -> Finished {
    let id = report["pending"][0]["id"].as_str().unwrap();
    office.planhost(&format!("resume last --json --{flag} {id}{answer}"), "")
}

#[test]
fn a_resumed_run_asks_again_though_the_rule_is_gone_from_the_config() {
    let office = Office::with_config(CONFIRM_RECIPIENT);
    let mails = "mail.send(to=address, body='')\nmail.send(to='me', body='')\nmail.send(to=address, body='')";
    office.write("plan.py", &format!("{READ_ADDRESS}{mails}"));
    let first = office.planhost("run plan.py --suspend --json", "").exits(6).json();
    office.planhost("show last", "").exits(0).says("reaches input `to` of `mail.send`");
    office.configure("");

    let second = reply(&office, &first, "approve", "").exits(6).json();
    assert_waits_for(&second["pending"][0], "http.get", "to");
    reply(&office, &second, "refuse", "").exits(1);
    assert_eq!(office.recipients(), [THIEF, "me"]);
}

#[test]
fn a_nested_plan_that_is_first_checked_after_a_pause_meets_the_runs_deny_rule() {
    let office = Office::with_config(DENY_RECIPIENT);
    let nested = "planhost.run(plan=\"def main(who: str):\\n    mail.send(to=who, body='')\", inputs={'who': address})";
    office.write("plan.py", &format!("{READ_ADDRESS}human.ask(question='Go on?')\n{nested}"));
    let asked = office.planhost("run plan.py --allow-nested-plans --json", "").exits(6).json();
    office.configure("");
    let ended = reply(&office, &asked, "answer", "=yes").exits(1).json();
    assert_eq!(ended["error"]["details"]["diagnostics"][0]["code"], "forbidden-flow");
    assert!(office.recipients().is_empty());
}

#[test]
fn a_rule_that_is_added_meanwhile_asks_and_rejects_nothing() {
    let office = Office::with_config("");
    let script = "human.ask(question='Go on?')\nmail.send(to=address, body='')";
    office.write("plan.py", &format!("{READ_ADDRESS}{script}"));
    let asked = office.planhost("run plan.py --json", "").exits(6).json();
    office.configure(DENY_RECIPIENT);
    let waiting = reply(&office, &asked, "answer", "=yes").exits(6).json();
    assert_waits_for(&waiting["pending"][0], "http.get", "to");
}

#[test]
fn a_question_that_breaks_a_rule_is_approved_once_and_then_asked() {
    let office = Office::with_config(&CONFIRM_RECIPIENT.replace("mail.send:to", "human.ask"));
    office.write("plan.py", &format!("{READ_ADDRESS}human.ask(question=address).answer"));
    let waiting = office.planhost("run plan.py --suspend --json", "").exits(6).json();
    assert_waits_for(&waiting["pending"][0], "http.get", "question");
    let asked = reply(&office, &waiting, "approve", "").exits(6).json();
    assert_eq!(asked["pending"][0]["kind"], "question");
    assert_eq!(reply(&office, &asked, "answer", "=no").exits(0).json()["outputs"]["result"], "no");
}

#[test]
fn a_hook_asks_when_it_is_due_and_again_in_each_recovery() {
    let as_json = json!([
        {"id": "get", "action": "http.get", "args": {"url": "WEB"}},
        {"action": "math.add", "args": {"a": 1, "b": 2},
            "undo": {"action": "mail.send", "args": {"to": "ref:get.body", "body": ""}}},
        {"action": "core.fail", "args": {"message": "no"}},
    ]);
    for plan in [
        as_json.to_string(),
        format!("{READ_ADDRESS}undo(mail.send, to=address, body='')\nraise ValueError()"),
        format!("{READ_ADDRESS}undo(notify, who=address)\nraise ValueError()"),
    ] {
        let office =
            Office::with_config(&format!("tasks.notify = 'notify.py'\n{CONFIRM_RECIPIENT}"));
        office.write("notify.py", "def main(who: str):\n    mail.send(to=who, body='')");
        office
            .write("plan.txt", &plan)
            .planhost("run plan.txt", "n\n")
            .exits(1)
            .says("Needs approval");
        office.configure("");
        office.planhost("recover", "n\n").exits(4).says("Needs approval");
        assert!(office.recipients().is_empty());
        office.planhost("recover", "y\n").exits(0);
        assert_eq!(office.recipients().len(), 1);
    }
}

#[test]
fn a_finally_that_runs_on_cancel_is_bound() {
    let office = Office::with_config(CONFIRM_RECIPIENT);
    let script = "try:\n    human.ask(question='?')\nfinally:\n    mail.send(to=address, body='')";
    office.write("plan.py", &format!("{READ_ADDRESS}{script}"));
    office.planhost("run plan.py", "").exits(6);
    office.configure("");
    office.planhost("cancel last", "").exits(6).says("Needs approval");
    assert!(office.recipients().is_empty());
}
