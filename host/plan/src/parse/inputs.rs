//! A plan's own inputs.

use super::json::{Kind, Member};
use super::{duplicates, verbatim, wrong_type};
use crate::diagnostic::{Code, Log};
use crate::ir::PlanInput;
use crate::text::Quoted;
use crate::{Port, Schema};

/// A compiled pattern can take megabytes.
const MAX_PATTERNS: usize = 64;

/// Each input, and whether its declaration is valid.
pub(super) fn read(inputs: Member<'_>, log: &mut Log) -> Vec<(PlanInput, bool)> {
    if inputs.value.kind() != Kind::Object && !inputs.value.is_empty_container() {
        wrong_type(inputs, "an object of names and JSON Schemas", log);
        let names = inputs.value.elements().filter_map(|element| element.as_str());
        return names.map(|name| (placeholder(name), false)).collect();
    }
    duplicates::report_all(inputs.value, log);
    let mut patterns = 0;
    let read = |member: Member<'_>| {
        let input = (patterns <= MAX_PATTERNS).then(|| read_one(member, log)).flatten();
        patterns += input.as_ref().map_or(0, |input| input.port.schema.patterns());
        input.map_or_else(|| (placeholder(member.name), false), |input| (input, true))
    };
    let all = inputs.value.members().map(read).collect();
    if patterns > MAX_PATTERNS {
        log.error(
            Code::TooLarge,
            inputs.key.span(),
            format_args!("the inputs have more than {MAX_PATTERNS} patterns"),
        );
    }
    all
}

/// Stands for an input whose declaration is faulty, so that references to it cause no second report.
fn placeholder(name: &str) -> PlanInput {
    PlanInput { port: Port::new(name, Schema::any()), default: None }
}

fn read_one(input: Member<'_>, log: &mut Log) -> Option<PlanInput> {
    let name = Quoted(input.name);
    if !matches!(input.value.kind(), Kind::Object | Kind::True) {
        wrong_type(input, r#"a JSON Schema, such as {"type": "string"}"#, log);
        return None;
    }
    let json = verbatim(input.value, log)?.to_json();
    let description = json["description"].as_str().unwrap_or_default().to_owned();
    let schema = Schema::new(json)
        .inspect_err(|error| {
            log.error(Code::InvalidPlan, input.value.span(), format_args!("input {name}: {error}"));
        })
        .ok()?;
    let mut default = None;
    if let Some(Member { value: written, .. }) =
        input.value.members().find(|member| member.name == "default")
    {
        let value = default.insert(verbatim(written, log)?);
        if let Err(error) = schema.admit(value) {
            log.error(
                Code::InvalidValue,
                written.span(),
                format_args!("the default of input {name}: {error}"),
            );
        }
    }
    Some(PlanInput {
        port: Port { description, required: default.is_none(), ..Port::new(input.name, schema) },
        default,
    })
}
