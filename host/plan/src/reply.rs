//! What can be read from a plan or a model's reply without a catalog.

use crate::diagnostic::Log;
use crate::options::ReplyRules;
use crate::{Source, parse};

/// The action names that a plan's steps call, as written; empty if it does not parse.
pub fn called_actions(source: &Source) -> Vec<String> {
    let mut log = Log::default();
    let Some(document) = parse::extract(source, ReplyRules::default(), &mut log) else {
        return Vec::new();
    };
    let Some(plan) = parse::read(&document, &mut log) else { return Vec::new() };
    let calls = plan.steps.iter().flat_map(|step| [Some(step), step.undo()]).flatten();
    calls.filter_map(|step| Some(step.callee?.written().into_owned())).collect()
}

/// Every whole JSON object or array in a reply, read as leniently as a plan is. Reasoning is
/// skipped, and so is a value with a duplicate key.
pub fn json_values(source: &Source) -> Vec<serde_json::Value> {
    parse::values(source)
}
