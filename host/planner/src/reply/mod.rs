//! Telling which kind of answer a reply is.

pub(crate) mod phases;
pub(crate) mod spec;

use planhost_plan::reply::{called_actions, json_values, script};
use planhost_plan::text::one_line;
use planhost_plan::{Catalog, CheckOptions, PlanSyntax, Rejected, Source};
use serde_json::Value;

use self::phases::{Outline, text_of};
use crate::{Ending, Error, ErrorCode, PluginSpec, Reply};

pub(crate) const QUESTIONS: &str = "USER_FEEDBACK_REQUIRED";
pub(crate) const NEW_PLUGIN: &str = "new_plugin_required";
pub(crate) const PHASES: &str = "phases";

const CUT_OFF: &str = "the reply was cut off at the token limit";

pub(crate) enum Answer {
    /// Not checked yet.
    Plan(Value),
    /// Not checked yet.
    Script(String),
    Outline(Outline),
    Questions(Vec<String>),
    NewPlugin(PluginSpec),
}

/// As [`read`], where a script was asked for. Questions and a missing plugin still come as JSON.
pub(crate) fn read_script(reply: &Reply, catalog: &Catalog) -> Result<Answer, Error> {
    match (script(&Source::from(&reply.text)), reply.ending) {
        (Some(code), Ending::Complete) => return Ok(Answer::Script(code)),
        // What there is of it may well be valid Python.
        (Some(_), Ending::CutOff) => return Err(Error::malformed(CUT_OFF)),
        _ => {}
    }
    match read(reply, catalog) {
        Ok(Answer::Plan(_) | Answer::Outline(_)) => {
            Err(Error::malformed("the reply is JSON, and not a Python script"))
        }
        // A script that does not parse gets Python's errors, and not JSON's.
        Err(fault) if reply.ending == Ending::Complete => Err(match catalog.check(&reply.text) {
            Err(rejected) if rejected.diagnostics().iter().all(|it| it.code != "no-plan") => {
                rejected.into()
            }
            _ => fault,
        }),
        other => other,
    }
}

/// The one answer in `reply`, which may stand among prose.
pub(crate) fn read(reply: &Reply, catalog: &Catalog) -> Result<Answer, Error> {
    let source = Source::from(&reply.text);
    let mut options = CheckOptions::default();
    options.syntax = Some(PlanSyntax::Json);
    let rejected = catalog.check_with(source.clone(), options).err();
    let found = |code: &str| {
        rejected.iter().flat_map(Rejected::diagnostics).any(|fault| fault.code == code)
    };
    let (unreadable, prose) = (found("truncated") || found("multiple-plans"), found("no-plan"));
    match reply.ending {
        Ending::Refused => return Err(no_plan("the model refused", reply)),
        Ending::CutOff => {
            return Err(Error::malformed(CUT_OFF).with_rejected(rejected));
        }
        Ending::Complete if reply.text.trim().is_empty() => {
            return Err(no_plan("the reply is empty", reply));
        }
        Ending::Complete => {}
    }

    let values = json_values(&source);
    let mut others = values.iter().filter_map(|value| Some((kind(value)?, value)));
    // Sample data among prose can look like a plan too: take the value that the checker read.
    let calls = called_actions(&source);
    let is_the_plan = |value: &&Value| kind(value).is_none() && called_by(value) == calls;
    let plan = values.iter().find(is_the_plan).filter(|_| !calls.is_empty());
    match (others.next(), plan, rejected) {
        (_, _, Some(rejected)) if unreadable => Err(rejected.into()),
        (Some((kind, value)), None, _) if others.all(|(_, other)| other == value) => match kind {
            QUESTIONS => questions(value).map(Answer::Questions),
            PHASES => Outline::read(&value[PHASES]).map(Answer::Outline),
            _ => PluginSpec::from_json(value)
                .map(Answer::NewPlugin)
                .map_err(|e| Error::malformed(e.to_string())),
        },
        (Some(_), ..) => {
            Err(Error::new(ErrorCode::OutputUnclear, "the reply holds more than one answer"))
        }
        (None, Some(plan), _) => Ok(Answer::Plan(plan.clone())),
        (None, None, Some(rejected)) if !prose => Err(rejected.into()),
        (None, None, _) => Err(no_plan("the reply holds no plan", reply)),
    }
}

fn no_plan(why: &str, reply: &Reply) -> Error {
    let said = one_line(&reply.text, 200);
    Error::new(
        ErrorCode::NoPlanGenerated,
        if said.is_empty() { why.into() } else { format!("{why}: {said}") },
    )
}

/// Which of the answers that are not plans `value` is.
fn kind(value: &Value) -> Option<&'static str> {
    let declared = value["type"].as_str().unwrap_or_default();
    let by_type = [QUESTIONS, NEW_PLUGIN, PHASES]
        .into_iter()
        .find(|kind| kind.eq_ignore_ascii_case(declared));
    let by_key = [("questions", QUESTIONS), (PHASES, PHASES)]
        .into_iter()
        .find(|(key, _)| value[key].is_array());
    by_type.or(by_key.filter(|_| called_by(value).is_empty()).map(|(_, kind)| kind))
}

fn called_by(value: &Value) -> Vec<String> {
    called_actions(&value.into())
}

fn questions(answer: &Value) -> Result<Vec<String>, Error> {
    let listed = answer.get("questions").unwrap_or(&answer["question"]);
    let listed = listed.as_array().map_or(std::slice::from_ref(listed), Vec::as_slice);
    let questions: Option<Vec<_>> =
        listed.iter().map(|question| text_of(question, &["question", "text"])).collect();
    questions
        .filter(|questions| !questions.is_empty())
        .ok_or_else(|| Error::malformed("`questions` must be an array of one or more strings"))
}
