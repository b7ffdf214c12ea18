//! What flow rules add to a check.

use planhost::{Catalog, Source};
use planhost_plan::flow::FlowRule;
use serde_json::json;

use crate::measure::Target::AtMost;
use crate::measure::{interleave, time_each};
use crate::rig::Rig;

/// Each page is changed and then saved, which is as far as the rules let it go.
fn plan(steps: usize) -> Source {
    let step = |n: usize| {
        let (action, args) = match n % 3 {
            0 => ("http.get", json!({"url": format!("https://example.com/{n}")})),
            1 => ("core.echo", json!({"value": format!("{{{{ref:s{}.body}}}}!", n - 1)})),
            _ => (
                "fs.write_text",
                json!({"path": n.to_string(), "text": format!("ref:s{}.value", n - 1)}),
            ),
        };
        json!({"id": format!("s{n}"), "action": action, "args": args}).to_string()
    };
    format!("[{}]", (0..steps).map(step).collect::<Vec<_>>().join(",\n")).into()
}

/// Ten lines for each function, with two calls, a loop, a comprehension and a handler.
fn script(lines: usize) -> Source {
    let function = |n| {
        format!(
            r#"def save_{n}(names, least):
    for name in names:
        try:
            page = http.get(url=f"https://example.com/{{name}}").body
        except ActionError as error:
            page = error.message
        long = [line.strip() for line in page.splitlines() if len(line) > least]
        file = {{"path": f"{{name}}.txt", "text": "\n".join(long)}}
        fs.write_text(**file)
save_{n}(["a", "b"], {n})
"#
        )
    };
    (0..lines / 10).map(function).collect::<String>().into()
}

pub fn all(rig: &Rig) {
    let plain = rig.host.catalog();
    let ruled = Catalog::clone(&plain)
        .with_flow_rules([FlowRule::new(["http.*"], ["fs.*:path"]), FlowRule::guard_files()]);
    let time =
        |catalog: &Catalog, text: &Source| time_each(1, || catalog.check(text.clone()).unwrap());
    for (work, small, large) in [
        ("a plan of 10,000 steps", plan(10_000), plan(100_000)),
        ("a script of 1,000 lines", script(1000), script(10_000)),
    ] {
        let [without, with, larger] = interleave(
            21,
            [&mut || time(&plain, &small), &mut || time(&ruled, &small), &mut || {
                time(&ruled, &large)
            }],
        );
        with.over(&without).show(
            &format!("Checking {work} with two rules, against none"),
            "×",
            AtMost(2.0),
        );
        larger.over(&with).show("… ten times as long, against that", "×", AtMost(12.0));
    }
}
