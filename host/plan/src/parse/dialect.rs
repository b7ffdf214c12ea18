//! The many spellings of a plan's keys.

use super::json::{Json, Member};
use crate::diagnostic::is_typo_of;

pub(super) const NO_PLAN: &str = r#"found no plan; expected JSON such as {"steps": [{"action": "…", "args": {…}}]}, or a script in a `python` code fence"#;

/// The canonical keys, which diagnostics offer.
pub(super) const PLAN_KEYS: [&str; 7] =
    ["steps", "inputs", "finally", "outputs", "name", "description", "version"];
pub(super) const STEP_KEYS: [&str; 15] = [
    "id",
    "action",
    "args",
    "outputs",
    "when",
    "after",
    "for_each",
    "concurrency",
    "retry",
    "timeout_ms",
    "fuel",
    "async",
    "input",
    "continue_on_error",
    "undo",
];
pub(super) const UNDO_KEYS: [&str; 2] = ["action", "args"];

/// Spellings of one key, the preferred first.
const STEPS: [&str; 5] = ["steps", "actions", "action_list", "operations", "plan"];
const ID: [&str; 4] = ["id", "action_id", "stepId", "step_id"];
const NUMBER: [&str; 2] = ["number", "stepNo"];
const ACTION: [&str; 7] = ["action", "operation", "tool", "verb", "actionVerb", "name", "type"];
const ARGS: [&str; 6] = ["args", "inputs", "with", "parameters", "arguments", "input"];
const AFTER: [&str; 3] = ["after", "depends_on", "dependencies"];
const COMMENTS: [&str; 6] = ["reasoning", "thought", "description", "comment", "name", "type"];

/// What a step's key is a spelling of. A number ranks the spellings, 0 being the canonical one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum StepKey {
    Id(usize),
    Number(usize),
    Action(usize),
    Args(usize),
    After,
    Plugin,
    /// A key that has one spelling, in its canonical case.
    Other(&'static str),
    Comment,
    Unknown,
}

impl StepKey {
    pub fn of(name: &str) -> Self {
        let other = || rank(&STEP_KEYS, name).map(|index| Self::Other(STEP_KEYS[index]));
        (rank(&ID, name).map(Self::Id))
            .or_else(|| rank(&ACTION, name).map(Self::Action))
            .or_else(|| rank(&ARGS, name).map(Self::Args))
            .or_else(|| rank(&NUMBER, name).map(Self::Number))
            .or_else(|| rank(&AFTER, name).map(|_| Self::After))
            .or_else(other)
            .or_else(|| name.eq_ignore_ascii_case("plugin").then_some(Self::Plugin))
            .unwrap_or_else(|| if is_comment(name) { Self::Comment } else { Self::Unknown })
    }
}

fn rank(spellings: &[&str], name: &str) -> Option<usize> {
    spellings.iter().position(|spelling| spelling.eq_ignore_ascii_case(name))
}

/// The one of `keys` that `name` is, whatever its case.
pub(super) fn canonical(keys: &[&'static str], name: &str) -> Option<&'static str> {
    rank(keys, name).map(|index| keys[index])
}

pub(super) fn is_comment(name: &str) -> bool {
    rank(&COMMENTS, name).is_some() || name.starts_with("x-") || name.starts_with("X-")
}

/// Which spelling of `steps` this is, 0 being the preferred one.
pub(super) fn steps_rank(name: &str) -> Option<usize> {
    rank(&STEPS, name)
}

pub(super) fn is_steps_key(name: &str) -> bool {
    steps_rank(name).is_some()
}

/// The key of a plan that `name` is, or nearly is.
pub(super) fn nearest_plan_key(name: &str) -> Option<&'static str> {
    PLAN_KEYS.into_iter().find(|key| is_typo_of(name, key))
}

pub(super) fn is_action_key(name: &str) -> bool {
    matches!(StepKey::of(name), StepKey::Action(_) | StepKey::Plugin)
}

/// Whether steps with this key wrap their literals in `{"value": …}`.
pub(super) fn wraps_literals(name: &str) -> bool {
    rank(&["verb", "actionVerb"], name).is_some()
}

pub(super) fn member<'a>(object: Json<'a>, key: &str) -> Option<Member<'a>> {
    object.members().find(|member| member.name.eq_ignore_ascii_case(key))
}

pub(super) fn is_conditional(entry: Json<'_>) -> bool {
    let kind = member(entry, "type").and_then(|kind| kind.value.as_str());
    kind.is_some_and(|kind| kind.eq_ignore_ascii_case("conditional"))
        && !entry.members().any(|member| is_action_key(member.name) && !is_comment(member.name))
}
