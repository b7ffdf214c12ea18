//! Finds the plan in a text, and converts every accepted spelling into one [`Plan`].

mod broken;
mod control;
mod dialect;
mod duplicates;
mod extract;
mod ids;
mod inputs;
mod json;
mod lookalike;
mod plan;
mod reference;
mod scan;
mod step;
mod syntax_error;
mod term;

pub(crate) use self::extract::{extract, values};
pub(crate) use self::ids::{Name, StepName, Target};
pub(crate) use self::json::{Document, Json, Kind, Member, exact_number};
pub(crate) use self::plan::{
    Callee, Control, Guard, Origin, Part, Plan, Reference, Selector, Step, Term,
};
pub(crate) use self::term::verbatim;
use crate::diagnostic::{Code, Log};
use crate::text::Quoted;

/// The plan, as far as it can be read; `None` if it has no steps to go on with.
pub(crate) fn read<'a>(document: &'a Document, log: &mut Log) -> Option<Plan<'a>> {
    let mut top = document.root();
    if let Some(inner) = dialect::wrapped_plan(top) {
        duplicates::report_own(top, Code::Syntax, log);
        top.members().filter(|other| other.name != inner.name).for_each(|other| ignore(other, log));
        top = inner.value;
    }
    let steps_member = dialect::steps_member(top);
    let steps = steps_member.map_or(top, |member| member.value);
    if steps.kind() != Kind::Array {
        match top.members().find(|member| dialect::is_steps_key(member.name)) {
            Some(member) => wrong_type(member, "an array of steps", log),
            None => drop(log.error(Code::NoPlan, top.span(), dialect::NO_PLAN)),
        }
        return None;
    }
    duplicates::report_keys(top, log);

    let (mut name, mut description, mut inputs, mut finally, mut outputs) =
        (None, None, Vec::new(), None, None);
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
            (Some("finally"), Kind::Array) => finally = Some(value),
            (Some("finally"), _) => wrong_type(member, "an array of steps", log),
            (Some("outputs"), Kind::Object) => outputs = Some(value),
            (Some("outputs"), _) if value.is_empty_container() => {}
            (Some("outputs"), _) => wrong_type(member, "an object of names and values", log),
            _ => ignore(member, log),
        }
    }
    if let Some(outputs) = outputs {
        duplicates::report_own(outputs, Code::DuplicateOutput, log);
        outputs.members().for_each(|output| duplicates::report_all(output.value, log));
    }
    let (steps, first_finally, ids) = step::read_all(steps, finally, log)?;
    Some(Plan { name, description, inputs, steps, first_finally, outputs, ids })
}

fn ignore(member: Member<'_>, log: &mut Log) {
    if !dialect::is_comment(member.name) && member.name != "$schema" {
        log.warning(
            Code::UnknownKey,
            member.key.span(),
            format_args!("the plan's key {} is ignored", Quoted(member.name)),
        )
        .candidates(member.name, || dialect::PLAN_KEYS);
    }
}

fn wrong_type(member: Member<'_>, expected: &str, log: &mut Log) {
    log.error(
        Code::InvalidPlan,
        member.value.span(),
        format_args!("{} must be {expected}", Quoted(member.name)),
    );
}
