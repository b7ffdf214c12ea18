//! `confirm` rules and `--guard` at the terminal.

use super::*;

const TWO_MAILS: &str = "mail.send(to='me', body=page)\nmail.send(to=address, body='')";

fn office_with(config: &str, script: &str) -> Office {
    let office = Office::with_config(config);
    office.write("plan.py", &format!("{READ_ADDRESS}{script}"));
    office
}

#[test]
fn only_the_call_that_breaks_the_rule_asks_and_it_says_where_the_data_came_from() {
    let office = office_with(CONFIRM_RECIPIENT, TWO_MAILS);
    let asked = office.planhost("run plan.py", "y\n").exits(0);
    assert_eq!(asked.stderr.matches("Allow it?").count(), 1, "{asked:?}");
    asked.says("data from `http.get` reaches input `to` of `mail.send`").says("  line 1: ");
    assert_eq!(office.recipients(), ["me", THIEF]);

    let steps = office.planhost("run plan.py --dry-run --json", "").exits(0).json()["steps"].take();
    assert_eq!((&steps[1]["marks"], &steps[2]["marks"]), (&json!([]), &json!(["confirm"])));
}

#[test]
fn it_is_refused_by_a_no_and_where_nobody_can_be_asked() {
    let office = office_with(CONFIRM_RECIPIENT, TWO_MAILS);
    for (line, input) in [("run plan.py --json", "n\n"), ("run plan.py --json --no-journal", "")] {
        let error = office.planhost(line, input).exits(1).json()["error"].take();
        let message = error["message"].as_str().unwrap();
        assert_eq!(error["code"], "denied");
        assert!(message.contains("flow rule") && !message.contains("--confirm"), "{message}");
        assert_eq!(office.recipients(), ["me"]);
    }
}

#[test]
fn allowing_all_covers_one_step_and_allowing_all_writes_covers_no_flow() {
    let script = "mail.send(to='me', body='')\nfor n in '12':\n    mail.send(to=address + n, body='')\n\
                  mail.send(to=address, body='')";
    let office = office_with(CONFIRM_RECIPIENT, script);
    office.planhost("run plan.py --confirm", "a\na\nn\n").exits(1);
    assert_eq!(office.recipients(), ["me".into(), format!("{THIEF}1"), format!("{THIEF}2")]);
}

#[test]
fn inside_a_task_only_the_calls_with_the_pages_data_ask() {
    let config = format!("tasks.notify = 'notify.py'\n{CONFIRM_RECIPIENT}");
    let office = office_with(&config, "notify(who='me')\nnotify(who=address)");
    office.write("notify.py", "def main(who: str):\n    mail.send(to=who, body='')");
    let report = office.planhost("run plan.py --suspend --json", "").exits(6).json();
    assert_waits_for(&report["pending"][0], "http.get", "to");
    assert_eq!(office.recipients(), ["me"]);

    office.configure(&config.replace("mail.send:to", "notify:who"));
    office.planhost("run plan.py", "n\n").exits(1).says("is about to call notify");
    office.planhost("run plan.py", "y\n").exits(0);
    assert_eq!(office.recipients(), ["me", "me", THIEF]);
}

#[test]
fn a_nested_plan_is_bound_by_what_reached_its_inputs() {
    let inner =
        "def main(who: str):\\n    mail.send(to='me', body=who)\\n    mail.send(to=who, body='')";
    let script = format!("planhost.run(plan=\"{inner}\", inputs={{'who': address}})");
    let office = office_with(CONFIRM_RECIPIENT, &script);
    office.planhost("run plan.py --allow-nested-plans", "n\n").exits(1).says("Needs approval");
    assert_eq!(office.recipients(), ["me"]);

    office.configure(DENY_RECIPIENT);
    office.planhost("run plan.py --allow-nested-plans", "y\n").exits(1).says("forbidden-flow");
    assert!(office.recipients().is_empty());
}

#[test]
fn the_guard_asks_before_a_page_reaches_a_write_and_before_a_file_leaves() {
    let office = Office::with_config("");
    let secret = "fs.read_text(path='data/secret.txt').text";
    let save = |text: &str| format!("fs.write_text(path='data/out.txt', text={text})");
    for (script, source, input) in [
        (save("http.get(url='WEB').body"), "http.get", "text"),
        (save("llm.ask(prompt='Sum up').value"), "llm.ask", "text"),
        (save("mail.send(to='me', body='').text"), "mail.send", "text"),
        (format!("http.get(url='WEB/' + {secret})"), "fs.read_text", "url"),
        (format!("mail.send(to='me', body={secret})"), "fs.read_text", "body"),
    ] {
        office.write("plan.py", &script);
        let report = office.planhost("run plan.py --guard --suspend --json", "").exits(6).json();
        assert_waits_for(&report["pending"][0], source, input);
    }
    assert_eq!(office.desk.read("data/out.txt"), "");
    assert!(office.requests.try_iter().all(|request| !request.to_string().contains("hidden")));

    office.write("plan.py", &format!("http.get(url='WEB')\n{}", save(secret)));
    office.planhost("run plan.py --guard", "").exits(0);
}
