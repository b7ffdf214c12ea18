//! What `docs/plans.md` and `docs/diagnostics.md` name of the crate `planhost-plan`.

use planhost_plan::{Catalog, Diagnostic, Rejected};

#[test]
fn a_catalog_checks_plans_and_a_rejection_displays_one_line_for_each_fault() {
    let catalog = Catalog::from_json(r#"[{"name": "ping"}]"#).unwrap();
    assert!(catalog.check(r#"Sure! {"steps": [{"tool": "ping"}]}"#).is_ok());

    let rejected: Rejected = catalog.check(r#"[{"action": "pong"}]"#).unwrap_err();
    let diagnostic: &Diagnostic = &rejected.diagnostics()[0];
    assert_eq!(diagnostic.candidates, ["ping"]);
    assert!(diagnostic.to_string().starts_with("error[unknown-action] line 1, column 13"));
    assert_eq!(rejected.to_string().trim_end(), diagnostic.to_string());
}
