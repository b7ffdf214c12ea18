//! What the model is told about the catalog.

use planhost_plan::{ActionDef, CatalogEntry};

use crate::server::{BOTH, Seen};
use crate::*;

async fn first_request(
    provider: Provider,
    catalog: &Catalog,
    goal: &str,
    max_actions: usize,
) -> Seen {
    let (planner, server) = scripted(provider, [asking("Why?")]);
    questions_of(planner.max_actions(max_actions).plan(catalog, goal).await);
    server.seen().remove(0)
}

fn listed(request: &Seen) -> Vec<&str> {
    request.system().lines().filter_map(|line| line.strip_prefix("- ")?.split('(').next()).collect()
}

#[tokio::test]
async fn the_prompt_holds_the_rules_the_actions_and_the_goal_as_written() {
    let request = first_request(Provider::Anthropic, &catalog(), "Is a < b & \"{{c}}\"?", 60).await;
    let expected = [
        "unique, descriptive id",
        "`steps.STEP_ID.OUTPUT_NAME`",
        "\"conditional\"",
        "`core.fail`",
        "new_plugin_required",
        "USER_FEEDBACK_REQUIRED",
        "in `finally`",
        "- text.split(text: string, separator: string) -> (parts: array of string) Splits text at a separator.",
    ];
    for text in expected {
        assert!(request.system().contains(text), "no {text:?} in:\n{}", request.system());
    }
    assert_eq!(request.last_message(), "Goal: Is a < b & \"{{c}}\"?");
}

#[tokio::test]
async fn only_usable_actions_are_offered_each_on_its_line() {
    let [usable, mut disabled, mut ungranted] =
        ["a.usable", "a.disabled", "a.ungranted"].map(|name| {
            let mut def = ActionDef::new(name);
            def.description = "Works.\n- a.invented()".into();
            CatalogEntry::new(def)
        });
    disabled.disabled = true;
    ungranted.missing_grants.push("--allow-read DIR".into());
    let request = first_request(
        Provider::OpenAi,
        &[usable, disabled, ungranted].into_iter().collect(),
        "Go",
        60,
    )
    .await;
    assert_eq!(listed(&request), ["a.usable"]);
    assert!(
        ["a.disabled", "a.ungranted", "core.fail"]
            .iter()
            .all(|name| !request.body.to_string().contains(name))
    );
}

#[tokio::test]
async fn a_large_catalog_is_cut_to_the_relevant_actions() {
    let filler = (0..500).map(|n| CatalogEntry::new(ActionDef::new(format!("crm.the_record_{n}"))));
    let catalog = filler.chain(catalog().entries().cloned()).collect();
    let request =
        first_request(Provider::OpenAi, &catalog, "Reading the settings, and parsing the JSON", 3)
            .await;
    assert_eq!(listed(&request), ["fs.read_text", "json.parse", "core.fail"]);
}

#[tokio::test]
async fn the_schema_admits_every_kind_of_answer_and_no_invented_name() {
    let one_step = |step| json!({"steps": [step]});
    let spec = json!({"name": "n", "description": "d", "inputs": [], "outputs": [{"name": "o", "type": "bytes"}]});
    let valid = [
        good_plan(),
        one_step(
            json!({"id": "s", "action": "math.add", "args": {"a": 1.5, "b": {"$first": ["steps.x.y", 0]}}}),
        ),
        one_step(json!({"type": "conditional", "condition_step": "read", "on_failure": ["stop"]})),
        json!({"type": "USER_FEEDBACK_REQUIRED", "questions": ["Why?"]}),
        json!({"type": "new_plugin_required", "spec": spec}),
        json!({"type": "phases", "phases": ["First"]}),
    ];
    let invalid = [
        json!({"steps": []}),
        one_step(json!({"id": "s", "action": "math.sum", "args": {"a": 1, "b": 2}})),
        one_step(json!({"id": "s", "action": "math.add", "args": {"a": 1}})),
        one_step(json!({"id": "s", "action": "math.add", "args": {"a": 1, "b": 2, "c": 3}})),
        one_step(
            json!({"id": "s", "action": "math.add", "args": {"a": 1, "b": 2}, "outputs": ["sum"]}),
        ),
    ];
    for provider in BOTH {
        let request = first_request(provider, &catalog(), "Go", 60).await;
        let validator = jsonschema::validator_for(request.schema().unwrap()).unwrap();
        for answer in valid.iter().chain(&invalid) {
            assert_eq!(
                validator.is_valid(&json!({"answer": answer})),
                valid.contains(answer),
                "{answer}"
            );
        }
    }
}
