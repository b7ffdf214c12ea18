//! Model-written scripts for everyday goals, as they are and with each marked name misspelt.

use super::{diagnostics, judge};

/// `‹name›` marks an output or a field that the checker must follow.
fn all() -> impl Iterator<Item = &'static str> {
    include_str!("realistic.txt").split("\n## ").skip(1).map(|it| it.split_once('\n').unwrap().1)
}

fn unmarked(text: &str) -> String {
    text.replace(['‹', '›'], "")
}

#[test]
fn none_is_refused() {
    judge(all().map(unmarked));
}

#[test]
fn each_misspelling_is_caught() {
    let mut missed = Vec::new();
    for script in all() {
        for (end, _) in script.match_indices('›') {
            let (before, after) = script.split_at(end);
            let line = before.lines().count();
            let found = diagnostics(&unmarked(&format!("{before}z{after}")));
            if !found.iter().any(|it| it.line == line && it.code.starts_with("unknown-")) {
                missed.push(format!("{}z", before.lines().last().unwrap()));
            }
        }
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}
