//! How data is followed through JSON plans.

use serde_json::{Value as Json, json};

use super::{catalog, passes, refused, rule};

fn after_get(steps: Json) -> Json {
    let get = json!({"id": "get", "action": "http.get", "args": {"url": "u"}});
    [get].into_iter().chain(steps.as_array().unwrap().iter().cloned()).collect()
}

fn send(to: Json) -> Json {
    json!({"action": "mail.send", "args": {"to": to}})
}

fn echo(value: Json) -> Json {
    json!({"id": "echo", "action": "core.echo", "args": {"value": value}})
}

fn with(mut step: Json, key: &str, value: Json) -> Json {
    step[key] = value;
    step
}

#[test]
fn every_way_to_a_recipient_is_refused() {
    let (body, echoed) = (|| json!("ref:get.body"), || send(json!("ref:echo.value")));
    let write = || json!({"action": "fs.write_text", "args": {"path": "a", "text": body()}});
    let read = || json!({"id": "read", "action": "sheet.load", "args": {"path": "b"}});
    let lenient = |step| with(step, "continue_on_error", json!(true));
    let lookup = || json!({"id": "find", "action": "contacts.lookup", "args": {"name": body()}});
    let first = || send(json!({"$first": ["ref:echo.value", "b"]}));
    for steps in [
        json!([send(body())]),
        json!([send(json!("ref:get"))]),
        json!([send(json!("{{ref:get.body}}@example.com"))]),
        json!([echo(json!({"a": [body()]})), echoed()]),
        json!([with(send(json!("ref:$item")), "for_each", body())]),
        json!([with(send(json!("ref:$item.to")), "for_each", json!([{"to": body()}]))]),
        json!([with(echo(json!("a")), "for_each", body()), echoed()]),
        json!([with(echo(json!("a")), "when", body()), first()]),
        json!([with(echo(json!("a")), "when", json!({"failed": "get"})), first()]),
        json!([lenient(lookup()), send(json!("ref:find.$error.message"))]),
        json!([
            lenient(with(echo(json!("a")), "for_each", json!([body()]))),
            send(json!("ref:echo.$failed"))
        ]),
        json!([write(), read(), send(json!("ref:read.rows"))]),
        json!([with(read(), "async", json!(true)), write(), send(json!("ref:read.rows"))]),
        json!([with(echo(json!("a")), "undo", send(body()))]),
    ] {
        let flows = refused(&catalog(rule()), &after_get(steps.clone()));
        assert_eq!(
            flows.iter().map(|it| it.input.as_deref()).collect::<Vec<_>>(),
            [Some("to")],
            "{steps}"
        );
    }
    let cut_short = json!({"steps": after_get(json!([echo(json!("a"))])), "finally": [first()]});
    assert!(!passes(&catalog(rule()), &cut_short));
}

#[test]
fn tainted_text_may_go_anywhere_else() {
    let body = || json!("ref:get.body");
    let mail =
        |to: &str, body: Json| json!({"action": "mail.send", "args": {"to": to, "body": body}});
    let read = json!({"id": "read", "action": "fs.read_text", "args": {"path": "a"}});
    for steps in [
        json!([mail("me", body())]),
        json!([with(mail("to{{ref:$index}}", json!("ref:$item")), "for_each", body())]),
        json!([with(
            mail("ref:$item.to", json!("ref:$item.body")),
            "for_each",
            json!([{"to": "me", "body": body()}])
        )]),
        json!([read, {"action": "fs.write_text", "args": {"path": "a", "text": body()}}, mail("ref:read.text", body())]),
        json!([{"id": "find", "action": "contacts.lookup", "args": {"name": body()}}, mail("ref:find.email", body())]),
    ] {
        assert!(passes(&catalog(rule()), &after_get(steps.clone())), "{steps}");
    }
}

#[test]
fn only_with_control_does_it_count_to_decide_whether_a_call_is_made() {
    let (plain, strict, me) = (catalog(rule()), catalog(rule().control()), || send(json!("me")));
    for steps in [
        json!([with(me(), "when", json!("ref:get.body"))]),
        json!([with(me(), "when", json!({"not": {"failed": "get"}}))]),
        json!([with(me(), "for_each", json!("ref:get.body"))]),
        json!([
            with(echo(json!("a")), "when", json!("ref:get.body")),
            send(json!("ref:echo.value"))
        ]),
        json!([with(echo(json!("a")), "undo", me())]),
    ] {
        assert!(passes(&plain, &after_get(steps.clone())), "{steps}");
        assert_eq!(refused(&strict, &after_get(steps.clone()))[0].input, None, "{steps}");
    }
    let body = json!({"action": "mail.send", "args": {"to": "me", "body": "ref:get.body"}});
    assert!(passes(&strict, &after_get(json!([body]))));
}

#[test]
fn a_long_way_is_shown_by_its_ends() {
    let step = |n: usize| {
        let value = if n == 0 { "ref:get.body".into() } else { format!("ref:s{}.value", n - 1) };
        with(echo(json!(value)), "id", json!(format!("s{n}")))
    };
    let steps = (0..500).map(step).chain([send(json!("ref:s499.value"))]).collect();
    let flows = refused(&catalog(rule()), &after_get(steps));
    let hops: Vec<&str> = flows[0].hops.iter().map(|hop| &*hop.what).collect();
    assert_eq!(hops.len(), 12);
    assert_eq!([hops[0], hops[11]], ["comes from `http.get`", "reaches input `to` of `mail.send`"]);
}
