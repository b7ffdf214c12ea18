//! What scripts cost, beside JSON plans and CPython.

use planhost::{Source, Value};
use serde_json::json;

use crate::measure::Target::{self, AtMost};
use crate::measure::{interleave, time_each};
use crate::peers::Peer;
use crate::plans;
use crate::rig::Rig;

const ROWS: usize = 100_000;
const COLUMNS: [&str; 8] =
    ["id", "day", "region", "customer", "product", "units", "price", "status"];

/// Filters, converts, groups and sorts `rows`.
const REPORT: &str = r#"
    totals = {}
    customers = set()
    for row in rows:
        if row["status"] != "cancelled":
            key = (row["region"], row["day"][:7])
            totals[key] = totals.get(key, 0) + int(row["units"]) * float(row["price"])
            customers.add(row["customer"].lower())
    large = [row for row in rows if int(row["units"]) >= 15]
    large.sort(key=lambda row: float(row["price"]), reverse=True)
    return {
        "totals": [f"{region} {month}: {total:.2f}" for (region, month), total in sorted(totals.items())],
        "customers": len(customers),
        "top": [row["id"] for row in large[:5]],
    }
"#;

pub fn all(rig: &Rig) {
    checking(rig);
    calls(rig);
    starting(rig);
    rows(rig);
}

/// Ten lines for each function, with two calls, a loop, a comprehension and a handler.
fn long_script(lines: usize) -> Source {
    let function = |n| {
        format!(
            r#"def report_{n}(text, least):
    total = 0
    for row in csv.parse(text=text).rows:
        if int(row["units"]) > least:
            total += float(row["price"]) * {n}
    try:
        return [core.echo(value=f"{{total}} {{unit}}").value for unit in ("EUR", "USD")]
    except ActionError as error:
        return [error.code]
print(report_{n}("units,price", {n}))
"#
        )
    };
    (0..lines / 10).map(function).collect::<String>().into()
}

fn checking(rig: &Rig) {
    let scripts = [100, 1000, 10_000].map(long_script);
    let time = |index: usize| time_each(1, || rig.host.check(scripts[index].clone()).unwrap());
    let [short, medium, long] = interleave(21, [&mut || time(0), &mut || time(1), &mut || time(2)]);
    short.millis().show("Checking a script of 100 lines", " ms", AtMost(1.0));
    long.over(&medium).show("… 10,000 lines against 1,000", "×", AtMost(12.0));
}

fn calls(rig: &Rig) {
    const CALLS: usize = 10_000;
    let script = |calls: usize| {
        rig.check(format!(
            "def main(value):
    for _ in range({calls}):
        value = core.echo(value=value).value
    return value"
        ))
    };
    let (chain, short, long) = (rig.check(plans::chain(CALLS)), script(CALLS), script(10 * CALLS));
    let [step, call, late_call] = interleave(
        9,
        [&mut || rig.time(&chain, CALLS), &mut || rig.time(&short, CALLS), &mut || {
            rig.time(&long, 10 * CALLS)
        }],
    );
    call.show_micros("A call in a loop of 10,000, in the library");
    call.over(&step).show("… against a step of a JSON chain", "×", AtMost(2.5));
    late_call.over(&call).show("… in a loop of 100,000, against 10,000", "×", AtMost(1.2));
}

fn starting(rig: &Rig) {
    rig.write("three.json", plans::chain(3));
    rig.write(
        "three.py",
        "def main(value=1):
    first = core.echo(value=value)
    second = core.echo(value=first.value)
    return core.echo(value=second.value)",
    );
    let run = |file| rig.time_binary(&["run", file], 1);
    let [plan, script] = interleave(101, [&mut || run("three.json"), &mut || run("three.py")]);
    script.millis().show(
        "`planhost run` of a script of three calls, with a warm cache and the journal",
        " ms",
        Target::None,
    );
    script.over(&plan).show("… against the same JSON plan", "×", AtMost(1.5));
}

fn cells(n: usize) -> [String; 8] {
    [
        n.to_string(),
        format!("2025-{:02}-{:02}", n % 12 + 1, n % 28 + 1),
        ["north", "south", "east", "west", "centre"][n % 5].into(),
        format!("Customer {}", n * 7919 % 20_011),
        format!("product-{}", n % 211),
        (n % 19 + 1).to_string(),
        format!("{}.{:02}", n * 31 % 997, n % 100),
        if n.is_multiple_of(11) { "cancelled" } else { "paid" }.into(),
    ]
}

fn rows(rig: &Rig) {
    let lines = (0..ROWS).map(|n| cells(n).join(",") + "\n");
    let csv = COLUMNS.join(",") + "\n" + &lines.collect::<String>();
    let object = |n| COLUMNS.into_iter().zip(cells(n)).collect::<serde_json::Value>();
    let json = (0..ROWS).map(object).collect::<serde_json::Value>().to_string();
    let split = "[dict(zip(COLUMNS, line.split(','))) for line in value.splitlines()[1:]]";
    let mut cpython = Peer::cpython();
    for (source, text, ours, theirs) in [
        (
            "`csv.parse`",
            &csv,
            "csv.parse(text=value).rows",
            "list(csv.DictReader(value.splitlines()))",
        ),
        ("`json.parse`", &json, "json.parse(text=value).value", "json.loads(value)"),
        ("`json.loads`", &json, "json.loads(value)", "json.loads(value)"),
        ("`str.split`", &csv, split, split),
    ] {
        let script = |rows| {
            format!(
                "import csv, json\nCOLUMNS = {COLUMNS:?}\ndef main(value):\n    rows = {rows}{REPORT}"
            )
        };
        let (list, value) = (rig.check(script(ours)), Value::from(text.as_str()));
        let run = || rig.run_on(&rig.host, &list, value.clone());
        rig.write("rows.py", script(theirs));
        rig.write("rows.txt", text);
        rig.write("expected.json", json!(run().outputs).to_string());
        let request = json!(["rows.py", "rows.txt", "expected.json"].map(|name| rig.path(name)));
        let [ours, theirs] =
            interleave(5, [&mut || time_each(1, run), &mut || cpython.ask(&request.to_string())]);
        let work = format!("A report on 100,000 rows of 8 columns from {source}");
        ours.millis().show(&work, " ms", Target::None);
        ours.over(&theirs).show("… against CPython", "×", AtMost(3.0));
    }
}
