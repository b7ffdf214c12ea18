//! Approving, refusing, answering and cancelling.

use std::sync::Barrier;

use serde_json::json;

use super::{Parked, Site, ask, order_schema, write};

#[test]
fn of_many_approvals_at_once_one_counts() {
    let site = Site::start();
    let mut plan = write("first.txt", "one");
    plan.as_array_mut().unwrap().push(write("second.txt", "two")[0].take());
    let parked = site.park(plan);
    let barrier = Barrier::new(8);
    let mut statuses = std::thread::scope(|scope| {
        let approve = || {
            barrier.wait();
            site.reply(&parked, "decision=approve").status
        };
        [(); 8].map(|()| scope.spawn(approve)).map(|thread| thread.join().unwrap())
    });
    statuses.sort_unstable();
    assert_eq!(statuses, [303, 409, 409, 409, 409, 409, 409, 409]);

    // None of the others has approved the next write.
    let path = format!("/runs/{}", parked.run);
    crate::support::eventually(|| site.json(&path)["status"] == "suspended");
    assert_eq!(site.reply(&parked, "decision=approve").status, 409);
    let run = site.json(&path);
    assert_eq!(run["pending"][0]["inputs"]["text"], "two");
    let calls = run["calls"].as_array().unwrap();
    assert_eq!(calls.iter().filter(|call| !call["ended_us"].is_null()).count(), 1, "{run}");
    assert_eq!(site.desk.read("acme/first.txt"), "one");
    assert!(!site.desk.path("acme/second.txt").exists());
}

#[test]
fn a_refusal_gives_the_run_its_reason() {
    let site = Site::start();
    let parked = site.park(write("note.txt", "words"));
    let response = site.reply(&parked, "decision=refuse&reason=not+on+a+Friday&inbox=acme");
    let inbox = response.header("location").unwrap();
    assert!(inbox.starts_with("/?tenant=acme&") && site.page(inbox).contains("You refused"));
    let error = &site.ended(&parked)["error"];
    assert_eq!(error["code"], "denied");
    assert!(error["message"].as_str().unwrap().contains("not on a Friday"), "{error}");
    assert!(!site.desk.path("acme/note.txt").exists());
}

#[test]
fn each_schema_has_its_controls_and_gives_its_type() {
    let site = Site::start();
    let order = json!({"count": 3, "size": "large", "gift": false});
    let cases = [
        (None, "<textarea name=\"answer\"", "answer=two%0D%0Alines", json!("two\nlines")),
        (Some(json!({"type": "string"})), "<textarea", "answer=12", json!("12")),
        (Some(json!({"type": "integer"})), "type=\"number\"", "field0=12", json!(12)),
        (Some(json!({"type": "number"})), "step=\"any\"", "field0=.5", json!(0.5)),
        (Some(json!({"type": "boolean"})), "<bdi>No</bdi>", "field0=1", json!(false)),
        (Some(json!({"enum": ["1", 1]})), "type=\"radio\"", "field0=1", json!(1)),
        (Some(json!({"type": "array"})), "as JSON", "answer=[1]", json!([1])),
        (Some(order_schema()), "name=\"field3\"", "field0=3&field1=1&field2=1&field3=", order),
    ];
    for (schema, control, fields, answer) in cases {
        let parked = site.park(ask("Which?", schema));
        assert!(site.page("/").contains(control), "no {control}");
        let response = site.reply(&parked, &format!("decision=answer&{fields}"));
        assert_eq!(response.status, 303, "{fields}: {}", response.body);
        assert_eq!(site.ended(&parked)["outputs"]["kept"]["answer"], answer);
    }
}

#[test]
fn a_bad_reply_says_why_and_changes_nothing() {
    let site = Site::start();
    let question = site.park(ask("What shall I order?", Some(order_schema())));
    let approval = site.park(write("note.txt", "words"));
    let unknown_call = Parked { run: approval.run.clone(), id: question.id.clone() };
    let unknown_run = Parked { run: approval.run[..12].to_owned(), id: approval.id.clone() };
    let cases = [
        (&question, "decision=answer&field0=0&field1=1&field2=1&field3=kept", 422, ">\nkept<"),
        (&question, "decision=answer&field0=many&field1=1&field2=1", 422, "must be a number"),
        (&question, "decision=answer&field0=1&field1=2&field2=1", 422, "one of the options"),
        (&question, "decision=answer&field0=1", 422, "`size` is missing"),
        (&question, "decision=answer&answer=yes", 422, "does not fit"),
        (&question, "decision=approve", 400, "This is a question"),
        (&approval, "decision=answer&answer=yes", 400, "This is no question"),
        (&approval, "decision=refuse&decision=approve", 400, "twice"),
        (&approval, "decision=maybe", 400, "must be"),
        (&unknown_call, "decision=approve", 409, "never asked"),
        (&unknown_run, "decision=approve", 404, "There is no run"),
    ];
    for (parked, fields, status, words) in cases {
        let response = site.reply(parked, fields);
        assert_eq!(response.status, status, "{fields}: {}", response.body);
        assert!(response.body.contains(words), "{fields}: {}", response.body);
    }
    site.assert_waits(&question);
    site.assert_waits(&approval);

    assert_eq!(site.reply(&question, "decision=answer&field0=1&field1=0&field2=0").status, 303);
    let second = site.reply(&question, "decision=answer&field0=2&field1=0&field2=0");
    assert!(second.status == 409 && second.body.contains("Nothing was changed"), "{}", second.body);
    assert_eq!(site.ended(&question)["outputs"]["kept"]["answer"]["count"], 1);
}

#[test]
fn a_run_is_cancelled_once_whether_it_waits_or_runs() {
    let site = Site::start();
    let waiting = site.park(write("note.txt", "words"));
    let running = site.park(json!([
        {"id": "ask", "action": "human.ask", "args": {"question": "Go?"}},
        {"action": "core.sleep", "args": {"ms": 25_000}, "after": ["ask"]},
    ]));
    assert_eq!(site.reply(&running, "decision=answer&answer=go").status, 303);
    for parked in [&running, &waiting] {
        let path = format!("/runs/{}/cancel", parked.run);
        let response = site.as_operator("POST", &path, "application/json", "");
        assert_eq!(response.status, 200, "{}", response.body);
        assert_eq!(site.ended(parked)["status"], "cancelled");
    }
    let path = format!("/runs/{}/cancel", waiting.run);
    let again = site.as_operator("POST", &path, "application/json", "");
    assert!(again.status == 409 && again.body.starts_with("{\"error\":"), "{}", again.body);
    assert_eq!(site.reply(&waiting, "decision=approve").status, 409);
    assert!(!site.desk.path("acme/note.txt").exists());
}
