//! What a model is told: how to write a script, and how its script went.

use planhost::{ActionDef, Plugin, Scope, Value};
use planhost_mcp::agent;
use planhost_plan::stubs;
use tokio::task::spawn_blocking;

use super::request::Request;
use crate::data::Error;

const AS_TOOL: &str = "Runs a Python script that calls the actions below. Give its text as `plan`.";
const AS_PROMPT: &str = "Reach the user's goal with a Python script that calls the actions below. \
    Reply with the script in one code block.";
const RULES: &str = include_str!("rules.md");
/// A server's model can page through an output that is too large. Here it has only one tool.
const PAGING_ADVICE: (&str, &str) =
    ("read them with get_run's `output`", "too large to show, so return less");

/// The rules for scripts, the grants, and the signature of every action that can be called.
pub fn prompt(request: &Request) -> Result<Value, Error> {
    let scope = guarded(request)?;
    let catalog = scope.catalog();
    let usable = catalog
        .entries()
        .filter(|entry| !entry.disabled && scope.missing_grants(&entry.def.name).is_empty());
    // The program's own actions come first, where a model will not overlook them.
    let is_standard = |action: &&ActionDef| {
        let owner = action.name.split_once('.').map(|(owner, _)| owner);
        Plugin::standard().any(|(name, _)| Some(name) == owner)
    };
    let (standard, own): (Vec<_>, Vec<_>) = usable.map(|entry| &*entry.def).partition(is_standard);
    let signatures = [own, standard].map(|actions| stubs::for_prompt(actions, &catalog)).join("\n");
    let signatures = signatures.trim();
    let opening = if request.params.is_set("tool") { AS_TOOL } else { AS_PROMPT };
    let mut grants = agent::grants(&scope);
    let rules = agent::flow_rules(&catalog);
    if !rules.is_empty() {
        grants += &format!("\nData must not flow: {rules}");
    }
    Ok(format!("{opening}\n\n{RULES}\nGranted: {grants}\n\n```python\n{signatures}\n```\n").into())
}

/// The request's parameters may come from a model, so nothing in them approves a call.
pub async fn run(request: &Request) -> Result<Value, Error> {
    let (scope, source) = (guarded(request)?, request.params.plan()?);
    let checking = (scope.clone(), source.clone());
    let report = match spawn_blocking(move || agent::check(&checking.0, checking.1)).await? {
        Ok(list) => {
            let inputs = request.params.value("inputs").cloned().unwrap_or_default();
            request.follow(scope.run(&list).inputs(inputs)).await?
        }
        Err(rejected) => *rejected,
    };
    let mut reply = agent::report(&report, source.text(), request.open.reply_budget);
    for note in reply.get_mut("cut").and_then(|cut| cut.as_array_mut()).into_iter().flatten() {
        *note = note.as_str().unwrap_or_default().replace(PAGING_ADVICE.0, PAGING_ADVICE.1).into();
    }
    Ok(reply.into())
}

fn guarded(request: &Request) -> Result<Scope, Error> {
    Ok(request.scope()?.with_guard(request.open.guard_for_models))
}
