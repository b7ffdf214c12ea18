//! Writes a plugin's Rust source from a spec.

use planhost::Port;
use serde_json::Value as Json;

use crate::author::project::Spec;
use crate::author::shape::{Kind, Shape};
use crate::render;

const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum extern false final fn for \
    gen if impl in let loop macro match mod move mut override priv pub ref return static struct trait true try type typeof \
    unsafe unsized use virtual where while yield";

pub fn write(name: &str, spec: &Spec) -> String {
    let (returned, outputs) = match spec.outputs.as_slice() {
        [] => ("()", String::new()),
        ports => (
            "Outputs",
            format!(
                "    #[derive(sdk::Outputs)]\n    struct Outputs {{\n{}    }}\n\n",
                fields(ports)
            ),
        ),
    };
    let names: Vec<_> = spec.inputs.iter().map(|port| identifier(&port.name)).collect();
    let unused = match names.as_slice() {
        [] => String::new(),
        [name] => format!("        let _ = {name};\n"),
        names => format!("        let _ = ({});\n", names.join(", ")),
    };
    let parameters =
        if names.is_empty() { String::new() } else { format!("\n{}    ", fields(&spec.inputs)) };
    let (plugin_doc, action_doc) = (doc(&spec.description, ""), doc(&spec.description, "    "));
    format!(
        r#"{plugin_doc}#[planhost_sdk::plugin(name = "{name}")]
mod plugin {{
    use planhost_sdk as sdk;

{outputs}{action_doc}    // If it changes nothing, make it `read`; if it needs no files and no network either, `pure`.
    #[action(write)]
    fn run({parameters}) -> sdk::Result<{returned}> {{
{unused}        Err(sdk::Error::new("not-implemented", "this action is not written yet"))
    }}
}}
"#
    )
}

/// Parameters and the fields of a struct are written alike.
fn fields(ports: &[Port]) -> String {
    const INDENT: &str = "        ";
    let field = |port: &Port| {
        let (rust_type, keywords) =
            (rust_type(&Shape::of(port.schema.json()).kind), keywords(port.schema.json()));
        let rust_type = if port.required { rust_type } else { format!("Option<{rust_type}>") };
        let attribute = if keywords.is_empty() {
            String::new()
        } else {
            format!("{INDENT}#[schema({})]\n", keywords.join(", "))
        };
        format!(
            "{}{attribute}{INDENT}{}: {rust_type},\n",
            doc(&port.description, INDENT),
            identifier(&port.name)
        )
    };
    ports.iter().map(field).collect()
}

fn rust_type(kind: &Kind) -> String {
    match kind {
        Kind::Bytes => "sdk::Bytes".into(),
        Kind::Text => "String".into(),
        Kind::Integer => "i64".into(),
        Kind::Number => "f64".into(),
        Kind::Boolean => "bool".into(),
        Kind::List(item) => format!("Vec<{}>", rust_type(&item.kind)),
        Kind::Object => "sdk::Object".into(),
        Kind::Any => "sdk::Json".into(),
    }
}

fn is_implied(shape: &Shape) -> bool {
    shape.keywords.is_empty() && !matches!(&shape.kind, Kind::List(item) if !is_implied(item))
}

/// What `schema` says beyond the Rust type. An attribute cannot spell `$defs`, so what refers to those is left out.
fn keywords(schema: &Json) -> Vec<String> {
    let Shape { kind, mut keywords } = Shape::of(schema);
    if matches!(kind, Kind::List(item) if !is_implied(&item)) {
        keywords.insert("items".into(), schema["items"].clone());
    }
    keywords.retain(|keyword, value| {
        let is_word = !keyword.is_empty() && keyword.chars().all(|c| c.is_ascii_alphabetic());
        is_word
            && !super::UNUSABLE.contains(&keyword.as_str())
            && !value.to_string().contains("\"$ref\"")
    });
    let written = keywords.iter().map(|(keyword, value)| match value {
        Json::Null | Json::Array(_) | Json::Object(_) => {
            format!("{} = sdk::json!({})", identifier(keyword), literal(value))
        }
        scalar => format!("{} = {}", identifier(keyword), literal(scalar)),
    });
    written.collect()
}

/// JSON as the `json!` macro reads it, which is with Rust's escapes and Rust's integer types.
fn literal(value: &Json) -> String {
    match value {
        Json::String(text) => format!("{text:?}"),
        Json::Number(number)
            if number.is_f64() || number.as_i64().is_some_and(|n| i32::try_from(n).is_ok()) =>
        {
            number.to_string()
        }
        Json::Number(number) => format!("{number}_{}64", if number.is_i64() { 'i' } else { 'u' }),
        Json::Array(items) => {
            format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", "))
        }
        Json::Object(fields) => {
            let fields: Vec<_> =
                fields.iter().map(|(key, value)| format!("{key:?}: {}", literal(value))).collect();
            format!("{{{}}}", fields.join(", "))
        }
        Json::Null | Json::Bool(_) => value.to_string(),
    }
}

fn identifier(name: &str) -> String {
    if KEYWORDS.split(' ').any(|keyword| keyword == name) {
        format!("r#{name}")
    } else {
        name.to_owned()
    }
}

/// Each line stays inside its comment, whatever a model wrote there.
fn doc(text: &str, indent: &str) -> String {
    text.lines()
        .map(|line| {
            format!("{indent}/// {}", render::one_line(line.trim())).trim_end().to_owned() + "\n"
        })
        .collect()
}
