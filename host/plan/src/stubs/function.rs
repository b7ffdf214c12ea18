//! One action as a Python function.

use super::annotations::{Annotator, Place, Side};
use super::spelling::{escaped, is_plain, scalar_literal, string_literal};
use crate::script::spelling;
use crate::text::one_line;
use crate::{ActionDef, Port, Value};

/// The keywords that a call takes beside its action's inputs.
const STEP_OPTIONS: [&str; 2] = ["_retry", "_timeout_ms"];

pub(super) struct Function<'a> {
    pub def: &'a ActionDef,
    /// Whether to declare [`STEP_OPTIONS`].
    pub takes_step_options: bool,
}

impl<'a> Function<'a> {
    /// `hidden` are the members of the class around it.
    pub fn write(&self, name: &str, hidden: &[&str], annotator: &mut Annotator<'a>) -> String {
        self.write_after(name, Vec::new(), hidden, annotator)
    }

    /// As one of the signatures of `call`.
    pub fn write_overload(&self, annotator: &mut Annotator<'a>) -> String {
        let action = format!("_Action: Literal[{}], /", string_literal(&self.def.name));
        format!("@overload\n{}", self.write_after("call", vec![action], &[], annotator))
    }

    fn write_after(
        &self,
        name: &str,
        mut parameters: Vec<String>,
        hidden: &[&str],
        annotator: &mut Annotator<'a>,
    ) -> String {
        let def = self.def;
        let mut notes = vec![format!("({}) {}", def.effect, one_line(&def.description, 400))];
        let (mut has_default, mut has_odd, mut is_keyword_only) = (false, false, false);
        for input in def.inputs.iter().filter(|input| !input.collects_others) {
            let title = format!("{} {}", def.name, input.name);
            let place = Place { side: Side::Input, title: &title, hidden, depth: 0 };
            let default = default(input);
            let annotation =
                annotator.input(&input.schema, default.as_deref() == Some("None"), place);
            let description = one_line(&input.description, 200);
            let Some(parameter) = parameter_name(def, input) else {
                let need = if input.required { "required" } else { "optional" };
                let key = string_literal(&input.name);
                notes.push(format!("**{{{key}: {annotation}}}, {need}: {description}"));
                has_odd = true;
                continue;
            };
            // Python has no positional parameter after a gap, nor a required one after a default.
            if !is_keyword_only && (has_odd || has_default && default.is_none()) {
                parameters.push("*".into());
                is_keyword_only = true;
            }
            has_default |= default.is_some();
            let default = default.map(|default| format!(" = {default}")).unwrap_or_default();
            parameters.push(format!("{parameter}: {annotation}{default}"));
            if !description.is_empty() {
                notes.push(format!("{parameter}: {description}"));
            }
        }
        if has_odd || def.takes_other_inputs() {
            parameters.push("**_: Any".into());
        } else if self.takes_step_options {
            parameters.push("**_: Unpack[_Step]".into());
        }
        let (parameters, result) = (parameters.join(", "), annotator.result(def));
        format!("def {name}({parameters}) -> {result}:\n    {}\n", docstring(&notes))
    }
}

/// `None` if a script can give the input only through `**`.
fn parameter_name(def: &ActionDef, input: &Port) -> Option<String> {
    let name = spelling(&input.name);
    let is_its_own = name == *input.name
        || def.inputs.iter().filter(|other| spelling(&other.name) == name).count() == 1;
    (is_its_own && is_plain(&name) && !STEP_OPTIONS.contains(&name.as_str())).then_some(name)
}

/// What stands after `=`, unless the input is required.
fn default(input: &Port) -> Option<String> {
    if input.required {
        return None;
    }
    let declared = input.schema.json().get("default").filter(|default| {
        let mut admitted = Value::from((*default).clone());
        input.schema.admit(&mut admitted).is_ok() && admitted.as_bytes().is_none()
    });
    Some(declared.and_then(scalar_literal).unwrap_or_else(|| "None".into()))
}

fn docstring(lines: &[String]) -> String {
    let line = |line: &String| {
        // A quote needs its backslash only where it could end the docstring.
        let line = escaped(line.trim_end());
        if line.ends_with('"') || line.contains(r#"\"\""#) {
            line
        } else {
            line.replace(r#"\""#, "\"")
        }
    };
    format!(r#""""{}""""#, lines.iter().map(line).collect::<Vec<_>>().join("\n    "))
}
