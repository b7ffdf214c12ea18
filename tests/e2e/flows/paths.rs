//! The manual's rule for any path.

use planhost_plan::flow::FlowRule;

use crate::scripts::standard_host;

#[tokio::test]
async fn the_manuals_rule_covers_each_input_of_fs_that_names_a_file() {
    let manual = include_str!("../../../docs/flows.md");
    let line = manual.lines().find(|line| line.starts_with(r#"to = ["fs.*:path""#)).unwrap();
    let sinks: Vec<String> = serde_json::from_str(&line["to = ".len()..]).unwrap();
    let rule = FlowRule::new(["http.*"], sinks);
    let catalog = planhost::Catalog::clone(&standard_host().await.catalog());
    catalog.validate_flow_rule(&rule).unwrap();
    let catalog = catalog.with_flow_rules([rule]);
    let others =
        ["text", "bytes", "encoding", "overwrite", "recursive", "missing_ok", "undo_on_failure"];
    let mut refused = 0;
    for def in catalog.entries().map(|it| &it.def).filter(|def| def.name.starts_with("fs.")) {
        for input in def.inputs.iter().filter(|input| !others.contains(&&*input.name)) {
            let given = def.inputs.iter().filter(|it| it.required && it.name != input.name);
            let given: String = given.map(|it| format!("'{}': 'YQ==', ", it.name)).collect();
            let page = "http.get(url='https://example.com').body";
            let script = format!("{}(**{{{given}'{}': {page}}})", def.name, input.name);
            let rejected = catalog.check(&script).expect_err(&script);
            assert!(rejected.to_string().contains("forbidden-flow"), "{rejected}");
            refused += 1;
        }
    }
    assert!(refused >= 12);
}
