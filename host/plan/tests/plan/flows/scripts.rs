//! How data is followed through scripts.

use super::{catalog, passes, refused, rule};

const SOURCE: &str = "t = http.get(url='u').body\n";

/// The title and text of each script in a file.
fn scripts(file: &str) -> impl Iterator<Item = (&str, &str)> {
    file.split("\n## ").skip(1).map(|part| part.split_once('\n').unwrap())
}

#[test]
fn of_thirty_ordinary_scripts_at_most_two_are_refused() {
    let (catalog, all) =
        (catalog(rule()), scripts(include_str!("ordinary.txt")).collect::<Vec<_>>());
    let verdict = |(title, script): &(&str, &str)| {
        Some(format!("{title}: {}", refused(&catalog, *script).first()?))
    };
    let refused: Vec<String> = all.iter().filter_map(verdict).collect();
    println!("{} refused\n{}", refused.len(), refused.join("\n"));
    assert!(all.len() == 30 && refused.len() <= 2);
}

#[test]
fn every_way_to_a_recipient_is_refused() {
    let (ruled, mut missed) = (catalog(rule()), Vec::new());
    for (title, script) in scripts(include_str!("leaks.txt")) {
        let flows = refused(&ruled, format!("{SOURCE}{script}"));
        if flows.iter().all(|flow| flow.input.as_deref() != Some("to")) {
            missed.push(title);
        }
        // It is the source that is refused, and not the way of writing, unless that is not followed.
        let clean = format!("t = 'a'\n{script}\nmail.send(to='me', body=http.get(url='u').body)");
        for flow in refused(&ruled, clean) {
            assert!(flow.to_string().contains("is taken to get here"), "{title}: {flow}");
        }
    }
    assert_eq!(missed, [""; 0]);
}

#[test]
fn a_helper_taints_only_the_call_that_gives_it_tainted_data() {
    let script = "def shout(text):\n    return [text.upper()]\n\
                  mail.send(to=shout('me')[0], body=shout(t)[0])\nmail.send(to=shout(t)[0])";
    let flows = refused(&catalog(rule()), format!("{SOURCE}{script}"));
    let [flow] = &flows[..] else { panic!("{flows:?}") };
    let lines: Vec<usize> = flow.hops.iter().map(|hop| hop.line).collect();
    assert_eq!((lines[0], lines[lines.len() - 1]), (1, 5));
    assert!(
        flow.hops.iter().any(|hop| (hop.line, &*hop.what) == (2, "is passed as `text`")),
        "{flow}"
    );
}

#[test]
fn only_with_control_does_it_count_to_decide_whether_a_call_is_made() {
    let (plain, strict) = (catalog(rule()), catalog(rule().control()));
    for script in [
        "if t:\n    mail.send(to='a')",
        "for _ in t:\n    mail.send(to='a')",
        "t and mail.send(to='a')",
        "if t:\n    return\nmail.send(to='a')",
        "if t:\n    raise ValueError()\nmail.send(to='a')",
        "assert t\nmail.send(to='a')",
        "for to in 'ab':\n    mail.send(to=to)\n    if t:\n        break",
        "try:\n    int(t)\n    mail.send(to='a')\nexcept ValueError:\n    pass",
        "def send():\n    mail.send(to='a')\n(send if t else str)()",
        "mail.send(to='a', _retry=len(t))",
        "undo(mail.send, to='a')",
    ] {
        let script = format!("{SOURCE}{script}");
        assert!(passes(&plain, &script), "{script}");
        assert_eq!(
            refused(&strict, &script).first().map(|flow| &flow.input),
            Some(&None),
            "{script}"
        );
    }
    for script in [
        "mail.send(to='a', body=t)",
        "mail.send(to='a')\nif t:\n    return",
        "if t:\n    print(t)\nfor to in 'ab':\n    mail.send(to=to, body=t)",
        "try:\n    int(t)\nexcept ValueError:\n    pass\nmail.send(to='a')",
        "defer(mail.send, to='a')",
    ] {
        assert!(passes(&strict, format!("{SOURCE}{script}")), "{script}");
    }
}

#[test]
fn a_store_carries_only_what_was_written_before() {
    let script =
        "to = fs.read_text(path='a').text\nfs.write_text(path='b', text=t)\nmail.send(to=to)";
    assert!(passes(&catalog(rule()), format!("{SOURCE}{script}")));
}

#[test]
fn what_cannot_be_followed_is_named_and_spares_only_literals() {
    let script =
        "name = 'upper'\nto = getattr('a', name)()\nmail.send(to='me', body=t)\nmail.send(to=to)";
    let flows = refused(&catalog(rule()), format!("{SOURCE}{script}"));
    let [flow] = &flows[..] else { panic!("{flows:?}") };
    assert!(
        flow.hops.iter().any(|hop| hop.line == 3 && hop.what.contains("not followed")),
        "{flow}"
    );
}

#[test]
fn scripts_that_would_take_long_to_follow_are_refused_and_long_ones_are_not() {
    let catalog = catalog(rule());
    let doubling: String =
        (1..60).map(|n| format!("def f{n}(x):\n    return f{0}(x) + f{0}(x)\n", n - 1)).collect();
    let nesting: String =
        (1..400).map(|n| format!("def f{n}(x):\n    return f{}(x)\n", n - 1)).collect();
    for (functions, last) in [(doubling, 59), (nesting, 399)] {
        let script =
            format!("{SOURCE}def f0(x):\n    return x\n{functions}mail.send(to=f{last}('a'))");
        assert!(refused(&catalog, script)[0].to_string().contains("too entangled"));
    }
    let line = |n| format!("m{n} = {{'to': 'a', 'body': t + str({n})}}\nmail.send(**m{n})\n");
    assert!(passes(&catalog, SOURCE.to_owned() + &(0..1000).map(line).collect::<String>()));
}
