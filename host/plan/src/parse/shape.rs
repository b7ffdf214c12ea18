//! Where a JSON value keeps its steps, and how surely it is a plan.

use super::dialect::{self, StepKey};
use super::json::{Json, Kind, Member};
use super::reasoning;
use crate::options::ReplyRules;

/// The most one-key objects that may stand around a plan.
const MAX_WRAPPERS: usize = 4;

/// How surely a value among prose is a plan.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Confidence {
    /// A bare list of things with a `name` or `type`, as sample data also is.
    Possible,
    /// A list of steps under an unknown key, as a log of events also is.
    Likely,
    Sure,
}

/// The first spelling of `steps` that holds an array, or else one that holds an array in a string.
pub(super) fn steps_member(plan: Json<'_>) -> Option<Member<'_>> {
    steps_array(plan).or_else(|| best_spelling(plan, |value| value.embedded_array().is_some()))
}

fn steps_array(plan: Json<'_>) -> Option<Member<'_>> {
    best_spelling(plan, |value| value.kind() == Kind::Array)
}

fn best_spelling<'a>(plan: Json<'a>, fits: impl Fn(Json<'a>) -> bool) -> Option<Member<'a>> {
    let spellings = plan.members().filter(|it| dialect::is_steps_key(it.name) && fits(it.value));
    spellings.min_by_key(|member| dialect::steps_rank(member.name))
}

/// The member of `{"plan": {"steps": …}, …}` that holds the plan itself.
pub(super) fn inner_plan(root: Json<'_>) -> Option<Member<'_>> {
    let holds_plan =
        |it: &Member<'_>| dialect::is_steps_key(it.name) && steps_array(it.value).is_some();
    root.members().find(holds_plan).filter(|_| steps_array(root).is_none())
}

/// The plan inside wrappers such as `{"answer": …}`, or `root` if it is no such wrapper.
pub(super) fn unwrapped(root: Json<'_>) -> Json<'_> {
    let mut value = root;
    for _ in 0..=MAX_WRAPPERS {
        if steps_member(value).is_some() || inner_plan(value).is_some() {
            return value;
        }
        let mut members = value.members();
        let (Some(only), None) = (members.next(), members.next()) else { break };
        let has_own_meaning = dialect::is_comment(only.name)
            || reasoning::is_name(only.name)
            || dialect::nearest_plan_key(only.name).is_some();
        if has_own_meaning && !dialect::is_steps_key(only.name) {
            break;
        }
        value = only.value.or_embedded();
        if value.elements().any(is_step) {
            return value;
        }
    }
    root
}

/// Whether there is a step anywhere in `value`.
pub(super) fn holds_steps(value: Json<'_>) -> bool {
    fn search(value: Json<'_>) -> bool {
        is_step(value) && has_arguments(value)
            || value.elements().any(|element| is_step(element) || search(element))
            || value.members().any(|member| search(member.value))
    }
    search(value.or_embedded())
}

/// Whether `value` names an action with a key that means nothing else, or is a tool call.
fn is_step(value: Json<'_>) -> bool {
    let is_tool_call =
        || ["args", "arguments"].iter().any(|key| dialect::member(value, key).is_some());
    action_keys(value).any(|key| !dialect::is_comment(key) || is_tool_call())
}

fn action_keys(step: Json<'_>) -> impl Iterator<Item = &str> {
    let texts = step.members().filter(|member| member.value.kind() == Kind::String);
    // Only a step with duplicate keys has more, and the bound keeps that one cheap.
    texts.map(|member| member.name).filter(|key| dialect::is_action_key(key)).take(8)
}

fn has_arguments(step: Json<'_>) -> bool {
    step.members().any(|member| matches!(StepKey::of(member.name), StepKey::Args(_)))
}

pub(super) fn confidence(root: Json<'_>, rules: ReplyRules) -> Option<Confidence> {
    let is_v1 = rules == ReplyRules::V1;
    let outer = if is_v1 { root } else { unwrapped(root) };
    if outer.kind() == Kind::Array && root.kind() == Kind::Object {
        return Some(Confidence::Likely);
    }
    let plan = inner_plan(outer).map_or(outer, |member| member.value);
    let member = if is_v1 { steps_array(plan) } else { steps_member(plan) };
    let written = member.map_or(plan, |member| member.value);
    let steps = match written.embedded_array() {
        None => written,
        Some(Ok(steps)) => steps,
        Some(Err(_)) => return written.as_str()?.contains('{').then_some(Confidence::Sure),
    };
    let mut found = None;
    for step in steps.elements() {
        match action_keys(step).map(|key| !dialect::is_comment(key)).max() {
            Some(plainly) if plainly || plan.kind() == Kind::Object || has_arguments(step) => {
                return Some(Confidence::Sure);
            }
            Some(_) => found = Some(Confidence::Possible),
            None => {}
        }
    }
    found
}
