//! `check --flows`, and the flows on the page of a run.

use super::*;

const MAILS: &str = "mail.send(to='me', body=page)\nmail.send(to=address, body='')";

/// Each call as its line, its action, and the inputs that `http.get` reaches.
fn reached(calls: &Value) -> Value {
    let of_call = |call: &Value| {
        let flows = call["flows"].as_array().unwrap().iter();
        let from_web =
            flows.filter(|flow| flow["source"] == "http.get" && !flow["input"].is_null());
        json!([call["line"], call["action"], Vec::from_iter(from_web.map(|flow| &flow["input"]))])
    };
    calls.as_array().unwrap().iter().map(of_call).collect()
}

#[test]
fn check_lists_the_sources_of_each_write_and_request_whatever_the_rules_say() {
    let office = Office::with_config("");
    office.write("plan.py", &format!("{READ_ADDRESS}{MAILS}"));
    let expected =
        json!([[1, "http.get", []], [3, "mail.send", ["body"]], [4, "mail.send", ["to"]]]);
    for (rule, exit, approvals) in [("", 0, 0), (CONFIRM_RECIPIENT, 0, 1), (DENY_RECIPIENT, 3, 0)] {
        office.configure(rule);
        let verdict = office.planhost("check plan.py --flows --json", "").exits(exit).json();
        assert_eq!(reached(&verdict["flows"]), expected);
        assert_eq!(verdict["approvals"].as_array().map_or(0, Vec::len), approvals);
        let text = office.planhost("check plan.py --flows", "").exits(exit).stdout;
        assert!(text.contains("  to <- http.get (line 1)"), "{text}");
        assert_eq!(text.matches("Needs approval").count(), approvals);
    }
    assert!(office.planhost("check plan.py --json", "").json().get("flows").is_none());
}

#[test]
fn the_record_and_the_page_of_a_run_have_its_rules_and_flows_as_text() {
    let office = Office::with_config(DENY_RECIPIENT);
    let plan = json!([
        {"id": "get", "action": "http.get", "args": {"url": "WEB"}},
        {"id": "send", "action": "mail.send", "args": {"to": "me", "body": "ref:get.body"}},
    ]);
    office.write("plan.json", &plan.to_string()).planhost("run plan.json", "").exits(0);
    let record = office.planhost("show last --json", "").exits(0).json();
    assert_eq!(reached(&record["flows"]), json!([[1, "http.get", []], [1, "mail.send", ["body"]]]));
    assert_eq!(record["flow_rules"][0]["to"], json!(["mail.send:to"]));

    office.planhost("show last --html run.html", "").exits(0);
    let page = office.desk.read("run.html");
    let (_, section) = page.split_once(r#"<section id="flows">"#).unwrap();
    for part in ["from http.* to mail.send:to", "<dt>body</dt>", "<summary>http.get (line 1)"] {
        assert!(section.contains(part), "{section}");
    }
}
