//! What can be read from a plan or a model's reply without a catalog.

use crate::diagnostic::Log;
use crate::options::ReplyRules;
use crate::{Source, parse, script};

/// The action names that a plan calls, as written; empty if it does not parse. For a script they
/// are whatever it calls that is neither its own nor Python's.
pub fn called_actions(source: &Source) -> Vec<String> {
    let mut log = Log::default();
    let document = parse::extract(source, ReplyRules::default(), &mut log);
    let mut names = Vec::new();
    if document.as_ref().is_none_or(|it| script::may_call_outside(source, it.root().span())) {
        names = script::called_names(source);
    }
    // Only a catalog tells whether a text that holds both is a script.
    if let Some(plan) = document.as_ref().and_then(|document| parse::read(document, &mut log)) {
        let calls = plan.steps.iter().flat_map(|step| [Some(step), step.undo()]).flatten();
        names.extend(calls.filter_map(|step| Some(step.callee?.written().into_owned())));
    }
    names
}

/// The script in a reply, without the prose, fences and indentation around it. `None` if there is
/// none that parses. A reply that also holds a JSON plan may be checked as that.
pub fn script(source: &Source) -> Option<String> {
    script::code(source)
}

/// Every whole JSON object or array in a reply, read as leniently as a plan is. Reasoning is
/// skipped, and so is a value with a duplicate key.
pub fn json_values(source: &Source) -> Vec<serde_json::Value> {
    parse::values(source)
}

/// A reply without the block of reasoning that it opens with. Such a block further on is left, since
/// an answer in prose may quote one.
pub fn without_reasoning(reply: &str) -> &str {
    parse::reasoning::after_opening_block(reply)
}
