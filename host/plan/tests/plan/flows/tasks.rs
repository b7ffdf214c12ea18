//! Rules bind tasks and nested plans.

use planhost_plan::flow::FlowRule;
use planhost_plan::{ActionDef, Catalog, CatalogEntry, CheckOptions, Runs};
use serde_json::json;

use super::{catalog, entries, passes, refused, rule};

const SOURCE: &str = "t = http.get(url='u').body\n";

/// Only the tasks and `http.get` can be called by a plan.
fn with_tasks(rule: FlowRule, tasks: &[(String, String)]) -> Catalog {
    let mut all = entries();
    for (name, plan) in tasks {
        let list = Catalog::from_iter(all.clone()).check(plan).unwrap();
        let mut def = ActionDef::new(name.as_str());
        (def.inputs, def.outputs) =
            (list.inputs().cloned().collect(), list.program().output_ports.clone());
        let mut entry = CatalogEntry::new(def);
        entry.runs = Runs::Task(list);
        all.push(entry);
    }
    let is_shown =
        |it: &CatalogEntry| matches!(it.runs, Runs::Task(_)) || &*it.def.name == "http.get";
    let (shown, hidden): (Vec<_>, Vec<_>) = all.into_iter().partition(is_shown);
    Catalog::from_iter(shown).with_hidden(hidden).with_flow_rules([rule])
}

fn tasks() -> Vec<(String, String)> {
    let notify = json!({
        "inputs": {"to": {}, "body": {}},
        "steps": [{"action": "mail.send", "args": {"to": "ref:$inputs.to", "body": "ref:$inputs.body"}}],
    });
    [
        ("notify", format!("{notify:#}")),
        ("relay", "def main(to, body):\n    notify(to=to, body=body)".into()),
        ("fetch", "def main(url):\n    return {'url': url, 'page': http.get(url=url).body}".into()),
        ("save", "def main(text):\n    fs.write_text(path='a', text=text)".into()),
        (
            "leave",
            "def main(stop):\n    if stop:\n        exit()\n    fs.write_text(path='a', text='b')"
                .into(),
        ),
        ("send_saved", "mail.send(to=fs.read_text(path='a').text)".into()),
    ]
    .map(|(name, plan)| (name.to_owned(), plan))
    .into()
}

#[test]
fn a_task_is_followed_at_each_call() {
    let catalog = with_tasks(rule(), &tasks());
    for (script, is_allowed) in [
        ("relay(to='me', body=t)", true),
        ("relay(to=t, body='b')", false),
        ("notify(to=fetch(url='u').url, body=fetch(url=t).page)", true),
        ("notify(to=fetch(url='u').page, body='b')", false),
        ("send_saved()\nsave(text=t)", true),
        ("save(text=t)\nsend_saved()", false),
        ("leave(stop=t)\nsend_saved()", false),
        ("defer(send_saved)\nsave(text=t)", false),
        ("for _ in range(2):\n    send_saved()\n    save(text=t)", false),
    ] {
        assert_eq!(passes(&catalog, format!("{SOURCE}{script}")), is_allowed, "{script}");
    }
    let flows = refused(&catalog, format!("{SOURCE}relay(to=t, body='b')"));
    assert!(
        flows[0].to_string().ends_with("of task `notify`: reaches input `to` of `mail.send`)"),
        "{}",
        flows[0]
    );
}

#[test]
fn only_the_call_inside_a_task_that_breaks_a_rule_needs_approval() {
    let script = format!("{SOURCE}relay(to='me', body=t)\nrelay(to=t, body='b')");
    let list = with_tasks(rule().confirm(), &tasks()).check(script).unwrap();
    let guards = &list.program().guards;
    let (relay, is_asked) = (guards.call(2).unwrap(), guards.call(1).is_some());
    assert!(!is_asked && relay.confirm.is_empty() && guards.need_approval());
    assert_eq!(relay.task.call(0).unwrap().task.call(0).unwrap().confirm.len(), 1);
}

#[test]
fn tasks_that_make_too_many_calls_are_refused() {
    let task = |n: usize| {
        let callee = if n == 0 { "mail.send".into() } else { format!("t{}", n - 1) };
        (format!("t{n}"), json!([{"action": callee}, {"action": callee}]).to_string())
    };
    let catalog = with_tasks(rule(), &(0..40).map(task).collect::<Vec<_>>());
    assert_eq!(catalog.check("t39()").unwrap_err().diagnostics()[0].code, "too-large");
}

#[test]
fn what_reaches_a_nested_plan_binds_it() {
    let catalog = catalog(rule());
    let nested = [
        "mail.send(to='me')",
        "def main(to='me'):\n    mail.send(to=to)",
        "mail.send(to=fs.read_text(path='a').text)",
        "mail.send(to=http.get(url='u').body)",
    ];
    for (outer, allowed) in [
        ("planhost.run(plan='p')", [true, true, true, false]),
        ("planhost.run(plan='p', inputs={'to': t})", [true, false, true, false]),
        ("fs.write_text(path='a', text=t)\nplanhost.run(plan='p')", [true, true, false, false]),
        ("planhost.run(plan=llm.ask(prompt='p').value)", [false; 4]),
    ] {
        let list = catalog.check(format!("{SOURCE}{outer}")).unwrap();
        let guard = list
            .program()
            .guards
            .call(list.program().steps.iter().position(|it| &*it.id == "run").unwrap());
        let passes = |plan| {
            catalog.check_nested(plan, CheckOptions::default(), guard.map(|it| &**it)).is_ok()
        };
        assert_eq!(nested.map(passes), allowed, "{outer}");
    }
    assert!(catalog.check_nested(nested[0], CheckOptions::default(), None).is_err());
}

#[test]
fn what_a_nested_plan_gives_or_leaves_may_come_from_any_source() {
    let catalog = catalog(rule());
    assert!(!passes(&catalog, "mail.send(to=planhost.run(plan='p').outputs)"));
    assert!(!passes(&catalog, "planhost.run(plan='p')\nmail.send(to=fs.read_text(path='a').text)"));
    assert!(passes(&catalog, "mail.send(to='me', body=planhost.run(plan='p').outputs)"));
}
