//! Flow rules.

mod plans;
mod rules;
mod scripts;
mod tasks;

use planhost_plan::flow::{Flow, FlowRule, Touches};
use planhost_plan::{ActionDef, Catalog, CatalogEntry, Port, Runs, Schema, Source};
use serde_json::{Value as Json, json};

fn entries() -> Vec<CatalogEntry> {
    let tools: Vec<Json> = serde_json::from_str(include_str!("tools.json")).unwrap();
    let entry = |tool: &Json| {
        let ports = |key: &str, required| {
            let port = |name| {
                let mut port = Port::new(name, Schema::new(json!({})).unwrap());
                port.required = required;
                port
            };
            tool[key].as_str().unwrap().split(' ').map(port).collect()
        };
        let mut def = ActionDef::new(tool["name"].as_str().unwrap());
        (def.inputs, def.outputs) = (ports("inputs", false), ports("outputs", true));
        def.effect = serde_json::from_value(tool["effect"].clone()).unwrap();
        def.annotations
            .extend(tool["touches"].as_str().map(|it| (Touches::ANNOTATION.into(), it.into())));
        let mut entry = CatalogEntry::new(def);
        if tool["name"] == "planhost.run" {
            entry.runs = Runs::NestedPlan;
        }
        entry
    };
    tools.iter().map(entry).collect()
}

/// What comes from the web or a model must not choose a recipient or a path.
fn rule() -> FlowRule {
    FlowRule::new(["http.*", "llm.ask"], ["mail.send:to", "fs.write_text:path"])
        .unless(["contacts.lookup"])
}

fn catalog(rule: FlowRule) -> Catalog {
    Catalog::from_iter(entries()).with_flow_rules([rule])
}

/// The flows for which a plan is refused. It must have no other error.
#[track_caller]
fn refused(catalog: &Catalog, plan: impl Into<Source>) -> Vec<Flow> {
    let Err(rejected) = catalog.check(plan) else { return Vec::new() };
    let errors =
        rejected.diagnostics().iter().filter(|it| it.severity == planhost_plan::Severity::Error);
    let flow = |it: &planhost_plan::Diagnostic| {
        assert_eq!(it.code, "forbidden-flow", "{rejected}{}", rejected.plan().text());
        it.flow.as_deref().cloned()
    };
    errors.filter_map(flow).collect()
}

#[track_caller]
fn passes(catalog: &Catalog, plan: impl Into<Source>) -> bool {
    refused(catalog, plan).is_empty()
}
