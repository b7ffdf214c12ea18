//! What a rule's patterns mean, and what the checker says of a flow.

use planhost_plan::flow::FlowRule;
use planhost_plan::{Catalog, CheckOptions, Source};

use super::{catalog, entries, passes, refused, rule};

const LEAK: &str =
    "page = http.get(url='u').body\nto = 'a' if page else 'b'\nmail.send(to=to, body=page)\n";

#[test]
fn a_pattern_that_matches_nothing_is_an_error_that_names_the_nearest() {
    let catalog = Catalog::from_iter(entries());
    let fault = |from: &str, to: &str, unless: &[&str]| {
        let rule = FlowRule::new([from], [to]).unless(unless.iter().copied());
        catalog.validate_flow_rule(&rule).err().map(|error| error.to_string()).unwrap_or_default()
    };
    for (found, expected) in [
        (
            fault("htp.*", "mail.send", &[]),
            "`from` has `htp.*`, which matches no action; the nearest is `http.*`",
        ),
        (fault("http.*", "mail.sned:to", &[]), "no action; the nearest is `mail.send`"),
        (fault("http.*", "mail.send:too", &[]), "no input of `mail.send`; the nearest is `to`"),
        (fault("mail.read:bdy", "$write", &[]), "no output of `mail.read`; the nearest is `body`"),
        (fault("http.*", "mail.send:id", &[]), "no input of `mail.send`"),
        (fault("http.*", "mail.send:", &[]), "no input of `mail.send`"),
        (fault("$input", "$write", &[]), "the nearest is `$inputs`"),
        (fault("$inputs:name", "$write", &[]), "write `$inputs`"),
        (fault("http.*", "$inputs", &[]), "can only be a source"),
        (fault("http.*", "$write", &["contacts.lokup"]), "the nearest is `contacts.lookup`"),
        (fault("http.*", "$write", &["contacts.lookup:email"]), "it takes whole actions"),
    ] {
        assert!(found.contains(expected), "{found}");
    }
    assert_eq!(fault("$inputs", "*.send:*to", &["contacts.*"]), "");
    assert!(catalog.validate_flow_rule(&FlowRule::new([""; 0], ["$write"])).is_err());
    assert!(Catalog::default().with_hidden(entries()).validate_flow_rule(&rule()).is_ok());
}

#[test]
fn a_rule_may_name_one_output_or_one_input() {
    let ruled = catalog(FlowRule::new(["mail.read:body", "$inputs"], ["mail.send:*to"]));
    let script = |call| format!("def main(note):\n    m = mail.read(id=1)\n    mail.send({call})");
    for (call, is_allowed) in [
        ("to=m.sender, body=m.body", true),
        ("to='me', body=note", true),
        ("to=m.body", false),
        ("to=str(m)", false),
        ("to=note", false),
        ("reply_to=note", false),
        ("**{'reply-to': note}", false),
    ] {
        assert_eq!(passes(&ruled, script(call)), is_allowed, "{call}");
    }
}

#[test]
fn the_guard_rules_ask_about_just_the_calls_that_break_them() {
    let guarded = Catalog::from_iter(entries())
        .with_flow_rules([FlowRule::guard_writes(), FlowRule::guard_files()]);
    let script = "secret = fs.read_text(path='a').text\npage = http.get(url='u').body\n\
                  fs.write_text(path='b', text=secret)\nllm.ask(prompt=secret)\n\
                  http.get(url=secret)\nfs.write_text(path='c', text=page)";
    let list = guarded.check(script).unwrap();
    let guards = list.program().guards.iter();
    let asked: Vec<_> = guards.map(|(step, _, guard)| (step, guard.confirm[0].summary())).collect();
    assert_eq!(
        asked,
        [
            (4, "data from `fs.read_text` reaches input `url` of `http.get`".into()),
            (5, "data from `http.get` reaches input `text` of `fs.write_text`".into()),
        ]
    );
}

#[test]
fn a_run_that_has_begun_is_not_refused_and_its_call_needs_approval() {
    let mut options = CheckOptions::default();
    options.already_started = true;
    let list = catalog(rule()).check_with(LEAK, options).unwrap();
    assert_eq!(list.warnings()[0].code, "forbidden-flow");
    assert_eq!(list.program().guards.call(1).unwrap().confirm.len(), 1);
}

#[test]
fn the_message_has_each_hop_the_rule_and_what_to_do() {
    let source = Source::from_bytes("plan.py", LEAK);
    let rejected = catalog(rule()).check(source.clone()).unwrap_err();
    let rule = "[from http.*, llm.ask to mail.send:to, fs.write_text:path, unless contacts.lookup]";
    let advice = "give `to` a value that does not depend on it, or pass the data through contacts.lookup first";
    let hops = "line 1: comes from `http.get`; line 1: is assigned to `page`; line 2: decides this condition; \
                line 2: is assigned to `to`; line 3: reaches input `to` of `mail.send`";
    assert_eq!(
        rejected.diagnostics()[0].message,
        format!(
            "data from `http.get` reaches input `to` of `mail.send`, against the rule {rule}; {advice} ({hops})"
        )
    );
    let drawn = rejected.diagnostics()[0].render(&source, false);

    assert!(drawn.contains("---- 3. decides this condition"), "{drawn}");
    assert_eq!(refused(&catalog(super::rule()), LEAK)[0].rule, Some(super::rule()));
}

#[test]
fn without_rules_the_sources_of_each_write_and_request_are_listed() {
    let catalog = Catalog::from_iter(entries());
    let script = "def main(url):\n    page = http.get(url=url).body\n    if fs.list(dir='.').paths:\n        \
                  mail.send(to='me', body=core.echo(value=page).value)\n    fs.remove(path='a')";
    let listed = catalog.flows(&catalog.check(script).unwrap());
    let sources = |call: &planhost_plan::flow::CallSources| {
        let flows = call
            .flows
            .iter()
            .map(|it| format!("{}>{}", it.source, it.input.as_deref().unwrap_or("?")));
        format!("{} {}: {}", call.line, call.action, flows.collect::<Vec<_>>().join(" "))
    };
    assert_eq!(
        listed.iter().map(sources).collect::<Vec<_>>(),
        [
            "2 http.get: $inputs>url",
            "4 mail.send: $inputs>body http.get>body fs.list>?",
            "5 fs.remove: "
        ]
    );
}

#[test]
fn the_message_names_the_place_at_fault_and_the_way_out() {
    let catalog = catalog(rule().control());
    for (script, expected) in [
        (
            "if t:\n    raise ValueError()\nmail.send(to='a')",
            "line 3: decides whether the script ends here",
        ),
        ("undo(mail.send, to='a')", "use `defer` or `finally`"),
        (
            "fs.write_text(path='a', text=t)\nmail.send(to=fs.read_text(path='b').text)",
            "read before you write",
        ),
        (
            "class A:\n    def __getitem__(self, key):\n        return 1\nA()\nmail.send(to='a')",
            "line 3: is taken to get here",
        ),
        ("mail.send(to=planhost.run(plan='p').outputs)", "data from `planhost.run`"),
    ] {
        let rejected = catalog.check(format!("t = http.get(url='u').body\n{script}")).unwrap_err();
        assert!(rejected.to_string().contains(expected), "{rejected}");
    }
    let list = catalog.check("planhost.run(plan=http.get(url='u').body)").unwrap();
    let caller = list.program().guards.call(0).map(|guard| &**guard);
    let rejected =
        catalog.check_nested("mail.send(to='a')", CheckOptions::default(), caller).unwrap_err();
    assert!(rejected.to_string().contains("give it under `inputs`"), "{rejected}");
}
