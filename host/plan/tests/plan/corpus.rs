//! Public plans from NesTools and NESTFUL, where a copy lies beside the checkout.

use std::io::Write as _;

use planhost_plan::Catalog;
use serde_json::Value as Json;

use crate::support::in_crate;

/// `None` if there is no copy.
pub fn cases() -> Option<Vec<Json>> {
    let folder = in_crate("../../../shared/corpus");
    let Ok(files) = std::fs::read_dir(&folder) else {
        // Written past the harness's capture, so that the skip shows.
        let mut stderr = std::io::stderr();
        writeln!(stderr, "SKIPPED: no corpus at {}", folder.display()).unwrap();
        return None;
    };
    let files = files
        .map(|file| file.unwrap().path())
        .filter(|path| path.extension().is_some_and(|it| it == "jsonl"));
    let text: String = files.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    let cases: Vec<Json> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(!cases.is_empty());
    Some(cases)
}

#[test]
fn no_valid_plan_is_refused_and_every_labelled_fault_is_reported() {
    let Some(cases) = cases() else { return };
    let misjudged: Vec<String> = cases.iter().filter_map(misjudgement).collect();
    assert!(
        misjudged.is_empty(),
        "{} of {} plans:\n{}",
        misjudged.len(),
        cases.len(),
        misjudged.join("\n")
    );
}

fn misjudgement(case: &Json) -> Option<String> {
    let catalog = match Catalog::from_json(case["catalog"].to_string()) {
        Ok(catalog) => catalog,
        Err(error) => return Some(format!("{}: {error}", case["id"])),
    };
    let rejected = catalog.check(&case["plan"]).err();
    let reported =
        |code: &Json| rejected.iter().flat_map(|it| it.diagnostics()).any(|it| *code == *it.code);
    let right = match case["verdict"].as_str() {
        Some("accept") => rejected.is_none(),
        _ => case["faults"].as_array().into_iter().flatten().all(reported),
    };
    (!right).then(|| {
        format!(
            "{} {}: {}",
            case["id"],
            case["faults"],
            rejected.map(|it| it.to_string()).unwrap_or_default()
        )
    })
}
