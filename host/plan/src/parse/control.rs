//! The keys that say whether, when and how often a step runs.

use foldhash::HashSet;

use super::dialect::{self, StepKey};
use super::ids::{Name, StepIds, StepName, Target};
use super::json::{Json, Kind, Member};
use super::plan::{Control, Guard, Step};
use super::{duplicates, wrong_type};
use crate::diagnostic::{Code, Log};
use crate::ir::Retry;
use crate::text::Quoted;

const GUARD_KEYS: [&str; 3] = ["succeeded", "failed", "not"];
const RETRY_KEYS: [&str; 3] = ["attempts", "initial_ms", "max_ms"];
const CONDITIONAL_KEYS: [&str; 3] = ["condition_step", "on_success", "on_failure"];

pub(super) fn is_previous(member: Member<'_>) -> bool {
    member.name.eq_ignore_ascii_case("input")
        && member.value.as_str().is_some_and(|it| it.eq_ignore_ascii_case("previous"))
}

pub(super) fn read<'a>(entry: Json<'a>, ids: &StepIds<'a>, log: &mut Log) -> Control<'a> {
    let mut control = Control::default();
    for member in entry.members().filter(|member| member.value.kind() != Kind::Null) {
        let key = StepKey::of(member.name);
        let is_read_apart = matches!(key, StepKey::Other("outputs" | "undo"));
        if matches!(key, StepKey::After | StepKey::Other(_)) && !is_read_apart {
            duplicates::report_all(member.value, log);
        }
        match key {
            StepKey::After => read_after(member, &mut control, ids, log),
            StepKey::Other("outputs") => control.expected_outputs = expected_outputs(member, log),
            StepKey::Other("when") => control.when = Vec::from_iter(guard(member.value, ids, log)),
            StepKey::Other("for_each") => control.for_each = Some(member.value),
            StepKey::Other("concurrency") => {
                control.concurrency = count(member, 1, log).map(saturated)
            }
            StepKey::Other("retry") => control.retry = retry(member, log),
            StepKey::Other("timeout_ms") => control.timeout_ms = count(member, 1, log),
            StepKey::Other("fuel") => control.fuel = count(member, 1, log),
            StepKey::Other("async") => control.background = flag(member, log),
            StepKey::Other("continue_on_error") => control.continue_on_error = flag(member, log),
            _ if is_previous(member) => control.previous = Some(member.value.span()),
            _ => {}
        }
    }
    control.sources.sort_by_key(|(output, _)| *output);
    control
}

fn flag(member: Member<'_>, log: &mut Log) -> bool {
    member.value.as_bool().unwrap_or_else(|| {
        wrong_type(member, "true or false", log);
        false
    })
}

fn count(member: Member<'_>, least: u64, log: &mut Log) -> Option<u64> {
    let count = member.value.as_count().filter(|count| *count >= least);
    if count.is_none() {
        wrong_type(
            member,
            if least == 0 { "a whole number, 0 or more" } else { "a whole number, 1 or more" },
            log,
        );
    }
    count
}

fn saturated(count: u64) -> u32 {
    count.try_into().unwrap_or(u32::MAX)
}

fn retry(member: Member<'_>, log: &mut Log) -> Option<Retry> {
    if member.value.kind() != Kind::Object {
        wrong_type(member, r#"an object such as {"attempts": 3}"#, log);
        return None;
    }
    let (mut attempts, mut initial_ms, mut max_ms) = (None, None, None);
    for setting in member.value.members() {
        match known_key(setting, &RETRY_KEYS, "`retry`", log) {
            Some("attempts") => attempts = count(setting, 1, log).map(saturated),
            Some("initial_ms") => initial_ms = count(setting, 0, log).map(saturated),
            Some(_) => max_ms = count(setting, 0, log).map(saturated),
            None => {}
        }
    }
    Some(Retry::new(attempts, initial_ms, max_ms))
}

fn known_key(
    member: Member<'_>,
    keys: &[&'static str],
    owner: &str,
    log: &mut Log,
) -> Option<&'static str> {
    let known = dialect::canonical(keys, member.name);
    if known.is_none() && !dialect::is_comment(member.name) {
        log.error(
            Code::UnknownKey,
            member.key.span(),
            format_args!("{owner} has no key {}", Quoted(member.name)),
        )
        .candidates(member.name, || keys.iter().copied());
    }
    known
}

/// Reads step ids, or a map from an output's name to the step that gives it.
fn read_after<'a>(member: Member<'a>, control: &mut Control<'a>, ids: &StepIds<'a>, log: &mut Log) {
    for entry in member.value.one_or_many() {
        if let Some((Some(step), _)) = super::term::link(entry) {
            control.after.push(ids.mention(step, log));
        } else if entry.kind() == Kind::Object {
            for source in entry.members() {
                let step = ids.mention(source.value, log);
                control.after.push(step);
                control.sources.push((source.name, step));
            }
        } else {
            control.after.push(ids.mention(entry, log));
        }
    }
}

fn expected_outputs<'a>(member: Member<'a>, log: &mut Log) -> Vec<Name<'a>> {
    let mut written: Vec<Json<'a>> = member.value.members().map(|output| output.key).collect();
    if member.value.kind() != Kind::Object {
        let named = |output| dialect::member(output, "name").map_or(output, |name| name.value);
        written.extend(member.value.one_or_many().map(named));
    }
    let (mut names, mut seen) = (Vec::with_capacity(written.len()), HashSet::default());
    for output in written {
        let span = output.span();
        match output.as_str() {
            Some(text) if seen.insert(text) => names.push(Name { text, span }),
            Some(text) => {
                let message = format_args!("duplicate output {}; keep only one", Quoted(text));
                log.error(Code::DuplicateOutput, span, message);
            }
            None => {
                log.error(Code::InvalidPlan, span, r#"expected an output's name, or {"name": …}"#);
            }
        }
    }
    names
}

fn guard<'a>(json: Json<'a>, ids: &StepIds<'a>, log: &mut Log) -> Option<Guard<'a>> {
    let is_value = json.members().any(|member| member.name.starts_with('$'));
    let mut all: Vec<Guard<'a>> = match json.kind() {
        Kind::Array => json.elements().filter_map(|element| guard(element, ids, log)).collect(),
        Kind::Object if !is_value && !json.is_empty_container() => {
            json.members().filter_map(|member| keyed_guard(member, ids, log)).collect()
        }
        _ => return Some(Guard::Holds(json)),
    };
    if all.len() == 1 { all.pop() } else { Some(Guard::All(all)) }
}

fn keyed_guard<'a>(member: Member<'a>, ids: &StepIds<'a>, log: &mut Log) -> Option<Guard<'a>> {
    // No key is a comment here: `{"type": "failed"}` must not pass for a condition that always holds.
    Some(match dialect::canonical(&GUARD_KEYS, member.name) {
        Some("succeeded") => Guard::Succeeded(ids.mention(member.value, log)),
        Some("failed") => Guard::Failed(ids.mention(member.value, log)),
        Some(_) => Guard::Not(Box::new(guard(member.value, ids, log)?)),
        None => {
            log.error(
                Code::UnknownKey,
                member.key.span(),
                format_args!("`when` has no key {}", Quoted(member.name)),
            )
            .candidates(member.name, || GUARD_KEYS);
            return None;
        }
    })
}

/// Turns a `conditional` entry into `when` on the steps that it names.
pub(super) fn apply_conditional<'a>(
    entry: Json<'a>,
    steps: &mut [Step<'a>],
    ids: &StepIds<'a>,
    log: &mut Log,
) {
    duplicates::report_keys(entry, log);
    let errors = log.errors();
    let is_label = |member: &Member<'_>| {
        matches!(StepKey::of(member.name), StepKey::Id(_) | StepKey::Number(_))
    };
    let members =
        entry.members().filter(|member| !is_label(member) && member.value.kind() != Kind::Null);
    let known: Vec<_> = members
        .filter_map(|member| {
            Some((known_key(member, &CONDITIONAL_KEYS, "a conditional", log)?, member.value))
        })
        .collect();
    let Some((_, condition)) = known.iter().find(|(key, _)| *key == "condition_step") else {
        if log.errors() == errors {
            log.error(Code::InvalidPlan, entry.span(), "a conditional needs a `condition_step`");
        }
        return;
    };
    let mut condition = ids.mention(*condition, log);
    condition.target = known_step(condition, steps, log);
    for (key, branch) in known.iter().filter(|(key, _)| *key != "condition_step") {
        for named in branch.one_or_many() {
            let Target::Step(index) = known_step(ids.mention(named, log), steps, log) else {
                continue;
            };
            // If the branch comes before the condition step, the error points at the branch.
            let mut condition = condition;
            condition.name.span = named.span();
            let guard = if *key == "on_success" {
                Guard::Succeeded(condition)
            } else {
                Guard::Failed(condition)
            };
            steps[index].control.get_or_insert_default().when.push(guard);
        }
    }
}

fn known_step(step: StepName<'_>, steps: &[Step<'_>], log: &mut Log) -> Target {
    if step.target != Target::Unknown {
        return step.target;
    }
    step.report_unknown(steps.iter().map(|step| &*step.id), log);
    Target::Reported
}
