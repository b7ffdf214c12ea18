//! The example whose plan uses all three languages.

use std::fs;

use crate::support::{Desk, checkout};

const FILES: [&str; 8] = [
    "plan.json",
    "response_times.csv",
    "stats/pyproject.toml",
    "stats/src/plugin.py",
    "stats/tests/medians.toml",
    "chart/package.json",
    "chart/src/plugin.js",
    "chart/tests/bars.toml",
];

#[test]
#[ignore = "make test-all"]
fn one_plan_passes_data_through_rust_python_and_javascript() {
    let (desk, example) = (Desk::new(), checkout("examples/polyglot"));
    for file in FILES {
        desk.write(file, fs::read(example.join(file)).unwrap());
    }
    desk.planhost(&["test", "stats"]).exits(0);
    desk.planhost(&["test", "chart"]).exits(0);

    let readme = fs::read_to_string(example.join("README.md")).unwrap();
    let command = readme.lines().find_map(|line| line.strip_prefix("planhost ")).unwrap();
    let report =
        desk.planhost(&command.split(' ').chain(["--json"]).collect::<Vec<_>>()).exits(0).json();
    let chart = report["outputs"]["chart"].as_str().unwrap();
    assert!(readme.contains(&format!("```text\n{chart}\n```")), "{chart}");
}
