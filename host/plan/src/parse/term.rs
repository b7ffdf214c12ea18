//! What a JSON value in a plan stands for.

use smallvec::smallvec;

use super::ids::{Name, StepName, Target};
use super::json::{Json, Kind};
use super::plan::{Origin, Plan, Reference, Selector, Step, Term};
use super::{dialect, reference};
use crate::diagnostic::{Code, Log};
use crate::text::Quoted;
use crate::{Object, Value};

const SOURCE_KEYS: [&str; 3] = ["sourceStepId", "sourceStepNo", "sourceStep"];
const OUTPUT_KEYS: [&str; 2] = ["outputName", "outputKey"];
/// What those spellings write beside a reference or a value.
const REMARK_KEYS: [&str; 3] = ["valueType", "inputName", "description"];

impl<'a> Plan<'a> {
    /// A value at any depth.
    pub fn term(&self, json: Json<'a>, log: &mut Log) -> Term<'a> {
        if let Some(text) = json.as_str() {
            return reference::read_text(json, text, &self.ids, log);
        }
        let Some(operator) =
            json.members().find(|member| matches!(member.name, "$first" | "$literal"))
        else {
            return match json.kind() {
                Kind::Array => Term::Array(json),
                Kind::Object => Term::Object(json),
                _ => Term::Scalar(json),
            };
        };
        let (name, operand) = (operator.name, operator.value);
        if let Some(other) = json.members().find(|member| member.name != name) {
            log.error(
                Code::InvalidPlan,
                other.key.span(),
                format_args!("`{name}` must be the only key of its object"),
            );
        } else if name == "$literal" {
            return Term::Verbatim(operand);
        } else if operand.elements().next().is_some() {
            return Term::First(operand);
        } else {
            log.error(
                Code::InvalidPlan,
                operand.span(),
                "`$first` must be an array of one or more alternatives",
            );
        }
        Term::Faulty
    }

    /// A whole argument of `step`, which has more spellings, and the JSON that it comes down to.
    pub fn argument(&self, step: &Step<'a>, json: Json<'a>, log: &mut Log) -> (Term<'a>, Json<'a>) {
        if let Some(reference) = self.linked(step, json, log) {
            return (Term::Reference(reference), json);
        }
        let is_wrapper = step.args.wraps_literals
            && json.members().all(|it| it.name == "value" || is_remark(it.name, it.value));
        let inner = json
            .members()
            .find(|member| is_wrapper && member.name == "value")
            .map_or(json, |member| member.value);
        (self.term(inner, log), inner)
    }

    fn linked(&self, step: &Step<'a>, json: Json<'a>, log: &mut Log) -> Option<Reference<'a>> {
        let (source, output) = link(json)?;
        let output = output?;
        let name = output.as_str()?;
        let source = match source {
            Some(source) => self.ids.mention(source, log),
            None => {
                let sources = step.control.as_ref().map_or(&[][..], |control| &control.sources);
                match sources.binary_search_by_key(&name, |(output, _)| output) {
                    Ok(index) => StepName { is_repeat: true, ..sources[index].1 },
                    // Without `dependencies` or a verb, nothing says that this is not data.
                    Err(_) if sources.is_empty() && !step.args.wraps_literals => return None,
                    Err(_) => {
                        let message = format_args!(
                            "`dependencies` does not say which step gives {}",
                            Quoted(name)
                        );
                        log.error(Code::UnknownStep, output.span(), message)
                            .candidates(name, || sources.iter().map(|(output, _)| *output));
                        StepName::new(Name { text: name, span: output.span() }, Target::Reported)
                    }
                }
            }
        };
        let path = smallvec![(Selector::Quoted(name.into()), output.span())];
        Some(Reference {
            span: json.span(),
            origin: Origin::Step(source),
            path,
            needs_output: false,
        })
    }
}

fn is_remark(name: &str, value: Json<'_>) -> bool {
    dialect::canonical(&REMARK_KEYS, name).is_some()
        || value.kind() == Kind::Null && name != "value"
}

/// The step and the output in an object that holds nothing else.
pub(super) fn link(json: Json<'_>) -> Option<(Option<Json<'_>>, Option<Json<'_>>)> {
    let is_link_key = |name| SOURCE_KEYS.contains(&name) || OUTPUT_KEYS.contains(&name);
    let only_links = json.members().all(|it| {
        is_link_key(it.name) || is_remark(it.name, it.value) || it.value.kind() == Kind::Null
    });
    let first_of = |keys: &[&str]| {
        let given =
            |key: &&str| json.members().find(|it| it.name == *key && it.value.kind() != Kind::Null);
        keys.iter().find_map(given).map(|member| member.value)
    };
    (json.kind() == Kind::Object && only_links)
        .then(|| (first_of(&SOURCE_KEYS), first_of(&OUTPUT_KEYS)))
}

/// The value as plain data; `None` if it holds a number that cannot be kept, which is reported.
pub(crate) fn verbatim(json: Json<'_>, log: &mut Log) -> Option<Value> {
    Some(match json.kind() {
        Kind::Null => Value::Null,
        Kind::True | Kind::False => Value::Bool(json.kind() == Kind::True),
        Kind::String => json.as_str()?.into(),
        Kind::Number => Value::Number(json.as_number().or_else(|| {
            let message = format_args!(
                "the number {} is too large to keep exactly; pass it as text",
                Quoted(json.written())
            );
            log.error(Code::InvalidValue, json.span(), message);
            None
        })?),
        Kind::Array => json
            .elements()
            .map(|element| verbatim(element, log))
            .collect::<Option<Vec<_>>>()?
            .into(),
        Kind::Object => json
            .members()
            .map(|it| Some((it.name, verbatim(it.value, log)?)))
            .collect::<Option<Object>>()?
            .into(),
    })
}
