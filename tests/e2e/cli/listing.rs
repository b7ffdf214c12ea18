//! `planhost list` and `planhost completions`.

use serde_json::json;

use super::{desk_with, make_dir, planhost};
use crate::support::Desk;

#[test]
fn list_shows_what_a_plugin_asks_for_and_gets() {
    let desk = Desk::new();
    make_dir(&desk, "docs");
    let listed = planhost(&desk, "list --allow-read docs").exits(0).stdout;
    let line =
        |start: &str| listed.lines().find(|line| line.trim_start().starts_with(start)).unwrap();
    assert!(line("asks for read-dir").ends_with("docs"), "{listed}");
    assert!(line("asks for write-dir").ends_with("gets nothing"), "{listed}");
    assert!(line("text.stats").contains("pure"), "{listed}");
}

#[test]
fn a_name_shows_the_ports_of_that_plugin_or_action_alone() {
    let desk = Desk::new();
    let action = planhost(&desk, "list text.stats").exits(0).stdout;
    assert!(
        action.contains("in  text (string)") && action.contains("out words (integer)"),
        "{action}"
    );
    assert!(!action.contains("text.split"), "{action}");
    let plugin = planhost(&desk, "list text").exits(0).stdout;
    assert!(plugin.contains("text.split") && !plugin.contains("fs."), "{plugin}");
    planhost(&desk, "list stat").exits(2).says("the nearest are fs.stat, text.stats");
}

#[test]
fn the_listed_catalog_checks_plans_as_the_plugins_do() {
    let desk = desk_with(json!([
        {"id": "count", "action": "text.stats", "args": {"text": "a b"}},
        {"id": "good", "action": "math.add", "args": {"a": "ref:count.words", "b": 1}},
        {"id": "name", "action": "math.add", "args": {"a": "ref:count.word", "b": 1}},
        {"id": "type", "action": "text.join", "args": {"parts": "ref:good.result"}},
    ]));
    desk.write("catalog.json", planhost(&desk, "list --json").exits(0).stdout);
    let with_catalog =
        planhost(&desk, "check plan.json --json --catalog catalog.json").exits(3).json();
    assert_eq!(with_catalog, planhost(&desk, "check plan.json --json").exits(3).json());
    let codes: Vec<_> = with_catalog["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .map(|fault| &fault["code"])
        .collect();
    assert_eq!(codes, ["unknown-output", "type-mismatch"]);
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = planhost(&Desk::new(), &format!("completions {shell}")).exits(0).stdout;
        assert!(script.contains("dry-run") && script.contains("allow-write"), "{shell}");
    }
}
