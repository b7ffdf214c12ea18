//! Finds the plan in a text, and converts every accepted spelling into one [`Plan`].

mod broken;
mod control;
mod dialect;
mod duplicates;
mod extract;
mod ids;
mod inputs;
mod json;
mod plan;
pub(crate) mod reasoning;
mod reference;
mod scan;
mod shape;
mod step;
mod syntax_error;
mod term;

pub(crate) use self::extract::{extract, values};
pub(crate) use self::ids::{Name, StepName, Target, is_id_character};
pub(crate) use self::json::{Document, Json, Kind, Member, exact_number};
pub(crate) use self::plan::{
    Callee, Control, Guard, Origin, Part, Plan, Reference, Selector, Step, Term,
};
pub(crate) use self::term::verbatim;
use crate::diagnostic::{Code, Log};
use crate::text::Quoted;

/// The plan, as far as it can be read; `None` if it has no steps to go on with.
pub(crate) fn read<'a>(document: &'a Document, log: &mut Log) -> Option<Plan<'a>> {
    let mut top = shape::unwrapped(document.root());
    if let Some(inner) = shape::inner_plan(top) {
        duplicates::report_own(top, Code::Syntax, log);
        for other in top.members().filter(|other| other.name != inner.name) {
            report_unused(other, log);
        }
        top = inner.value;
    }
    let steps_member = shape::steps_member(top);
    let steps = match steps_member {
        Some(member) => read_steps(member, log)?,
        None if top.kind() == Kind::Array => top,
        None => {
            match top.members().find(|member| dialect::is_steps_key(member.name)) {
                Some(member) => wrong_type(member, "an array of steps", log),
                None => {
                    log.error(Code::NoPlan, top.span(), dialect::NO_PLAN);
                }
            }
            return None;
        }
    };
    duplicates::report_keys(top, log);

    let (mut name, mut description) = (None, None);
    let (mut finally, mut outputs) = (None, None);
    let mut inputs = Vec::new();
    for member in top.members().filter(|member| member.value.kind() != Kind::Null) {
        let value = member.value;
        match (dialect::canonical(&dialect::PLAN_KEYS, member.name), value.kind()) {
            _ if steps_member.is_some_and(|steps| steps.name.eq_ignore_ascii_case(member.name)) => {
            }
            (Some("name"), _) => name = value.as_str(),
            (Some("description"), _) => description = value.as_str(),
            (Some("version"), _)
                if matches!(value.as_str().unwrap_or(value.written()), "1" | "1.0") => {}
            (Some("version"), _) => wrong_type(member, "1, the only version there is", log),
            (Some("inputs"), _) => inputs = inputs::read(member, log),
            (Some("finally"), _) => finally = read_steps(member, log),
            (Some("outputs"), Kind::Object) => outputs = Some(value),
            (Some("outputs"), _) if value.is_empty_container() => {}
            (Some("outputs"), _) => wrong_type(member, "an object of names and values", log),
            _ if dialect::is_steps_key(member.name) && value.same_as(steps) => {}
            _ => report_unused(member, log),
        }
    }
    if let Some(outputs) = outputs {
        duplicates::report_own(outputs, Code::DuplicateOutput, log);
        outputs.members().for_each(|output| duplicates::report_all(output.value, log));
    }
    let (steps, first_finally, ids) = step::read_all(steps, finally, log)?;
    Some(Plan { name, description, inputs, steps, first_finally, outputs, ids })
}

/// The array under `steps` or `finally`, which may be written inside a string.
fn read_steps<'a>(member: Member<'a>, log: &mut Log) -> Option<Json<'a>> {
    match member.value.embedded_array().unwrap_or(Ok(member.value)) {
        Ok(steps) if steps.kind() == Kind::Array => return Some(steps),
        Ok(_) => wrong_type(member, "an array of steps", log),
        Err((span, error)) => {
            log.error(error.code(), span, format_args!("in the JSON inside this string: {error}"));
        }
    }
    None
}

/// Reports a key at the top of a plan that has no effect: as an error, if it was meant to have one.
fn report_unused(member: Member<'_>, log: &mut Log) {
    if dialect::is_comment(member.name) || member.name == "$schema" {
        return;
    }
    let (name, span) = (Quoted(member.name), member.key.span());
    let is_empty = member.value.kind() == Kind::Null || member.value.is_empty_container();
    let fault = match dialect::nearest_plan_key(member.name) {
        Some(key) if !key.eq_ignore_ascii_case(member.name) => Some("is misspelt"),
        Some("inputs" | "finally" | "outputs") if !is_empty => Some("must stand beside the steps"),
        _ if shape::holds_steps(member.value) => Some("holds steps that would never run"),
        _ => None,
    };
    let entry = match fault {
        Some(fault) => log.error_unless_started(
            Code::UnknownKey,
            span,
            format_args!("the plan's key {name} {fault}"),
        ),
        None => {
            log.warning(Code::UnknownKey, span, format_args!("the plan's key {name} is ignored"))
        }
    };
    entry.candidates(member.name, || dialect::PLAN_KEYS);
}

fn wrong_type(member: Member<'_>, expected: &str, log: &mut Log) {
    log.error(
        Code::InvalidPlan,
        member.value.span(),
        format_args!("{} must be {expected}", Quoted(member.name)),
    );
}
