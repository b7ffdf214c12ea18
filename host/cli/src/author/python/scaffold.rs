//! Writes the Python source of a plugin from its spec.

use planhost::Port;
use serde_json::Value as Json;

use crate::author::project::Spec;
use crate::author::shape::{self, Kind, Shape};

const KEYWORDS: &str = "and as assert async await break class continue def del elif else except finally for from global \
    if import in is lambda nonlocal not or pass raise return try while with yield";

pub fn source(name: &str, spec: &Spec) -> String {
    let parameters: String =
        spec.inputs.iter().map(|port| format!("    {},\n", declaration(port, true))).collect();
    let parameters =
        if parameters.is_empty() { parameters } else { format!("\n    *,\n{parameters}") };
    let fields: String =
        spec.outputs.iter().map(|port| format!("    {}\n", declaration(port, false))).collect();
    let (returned, outputs) = if fields.is_empty() {
        ("None", fields)
    } else {
        let doc = docstring("What `run` gives.", "Attributes", &spec.outputs);
        ("Outputs", format!("@dataclass\nclass Outputs:\n{doc}\n\n{fields}\n\n"))
    };
    let (description, doc) =
        (Json::from(spec.description.as_str()), docstring(&spec.description, "Args", &spec.inputs));
    format!(
        r#""""The actions of {name}."""

from dataclasses import dataclass
from typing import Annotated, Any

from planhost import Failure, Plugin, Schema

plugin = Plugin("{name}", version="0.1.0", description={description})


{outputs}# If it changes nothing, make it "read"; if it needs no files and no network either, "pure".
@plugin.action("write")
def run({parameters}) -> {returned}:
{doc}
    raise Failure("not-implemented", "this action is not written yet")
"#
    )
}

fn declaration(port: &Port, is_input: bool) -> String {
    let mut shape = Shape::of(port.schema.json());
    let default = if is_input && !port.required { shape.take_default() } else { None };
    let rest = match default {
        Some(default) => format!(" = {}", shape::literal(&default, scalar)),
        None if port.required => String::new(),
        None => if is_input { " | None = None" } else { " | None" }.into(),
    };
    format!("{}: {}{rest}", identifier(&port.name), hint(shape))
}

fn hint(Shape { kind, keywords }: Shape) -> String {
    let hint = match kind {
        Kind::Text => "str".into(),
        Kind::Bytes => "bytes".into(),
        Kind::Integer => "int".into(),
        Kind::Number => "float".into(),
        Kind::Boolean => "bool".into(),
        Kind::List(item) => format!("list[{}]", hint(*item)),
        Kind::Object => "dict[str, Any]".into(),
        Kind::Any => String::from("Any"),
    };
    if keywords.is_empty() {
        return hint;
    }
    let argument = |(keyword, value): (String, Json)| {
        if !keyword.is_empty()
            && keyword.bytes().all(|byte| byte.is_ascii_alphabetic())
            && identifier(&keyword) == keyword
        {
            format!("{keyword}={}", shape::literal(&value, scalar))
        } else {
            format!("**{}", shape::literal(&Json::from_iter([(keyword, value)]), scalar))
        }
    };
    format!(
        "Annotated[{hint}, Schema({})]",
        keywords.into_iter().map(argument).collect::<Vec<_>>().join(", ")
    )
}

fn scalar(value: &Json) -> String {
    match value {
        Json::Null => "None".into(),
        Json::Bool(flag) => if *flag { "True" } else { "False" }.into(),
        other => other.to_string(),
    }
}

fn identifier(name: &str) -> String {
    if KEYWORDS.split(' ').any(|keyword| keyword == name) {
        format!("{name}_")
    } else {
        name.to_owned()
    }
}

/// Each description stays on its line and inside the quotes, whatever a model wrote there.
fn docstring(summary: &str, heading: &str, ports: &[Port]) -> String {
    let escaped = |text: &str| {
        let quoted = Json::from(text.split_whitespace().collect::<Vec<_>>().join(" ")).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let entry = |port: &Port| {
        format!("        {}: {}\n", identifier(&port.name), escaped(&port.description))
    };
    let entries: String = ports.iter().map(entry).collect();
    let section =
        if ports.is_empty() { entries } else { format!("\n\n    {heading}:\n{entries}    ") };
    format!("    \"\"\"{}{section}\"\"\"", escaped(summary))
}
