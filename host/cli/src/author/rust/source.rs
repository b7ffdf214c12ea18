//! Writes a plugin's Rust source from a spec.

use planhost::Port;
use serde_json::Value as Json;

use crate::author::kit::Spec;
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
        let (rust_type, keywords) = (rust_type(port.schema.json()), keywords(port.schema.json()));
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

fn rust_type(schema: &Json) -> String {
    match schema["type"].as_str() {
        Some("string") if schema["contentEncoding"] == "base64" => "sdk::Bytes".into(),
        Some("string") => "String".into(),
        Some("integer") => "i64".into(),
        Some("number") => "f64".into(),
        Some("boolean") => "bool".into(),
        Some("array") if schema.get("prefixItems").is_none() => {
            format!("Vec<{}>", rust_type(&schema["items"]))
        }
        Some("object") => "sdk::Object".into(),
        _ => "sdk::Json".into(),
    }
}

/// What the schema says beyond the Rust type. An attribute cannot spell `$defs`, so what refers to those is left out.
fn keywords(schema: &Json) -> Vec<String> {
    let is_implied = |keyword: &str, value: &Json| match keyword {
        "type" => value.is_string() && rust_type(schema) != "sdk::Json",
        "contentEncoding" => rust_type(schema) == "sdk::Bytes",
        "items" => keywords(value).is_empty(),
        _ => ["description", "title"].contains(&keyword),
    };
    let is_word = |keyword: &str| keyword.chars().all(|c| c.is_ascii_alphabetic());
    let is_usable = |keyword: &str| {
        !keyword.is_empty()
            && is_word(keyword)
            && !["crate", "self", "Self", "super"].contains(&keyword)
    };
    let all = schema.as_object().into_iter().flatten();
    let kept = all.filter(|(keyword, value)| {
        is_usable(keyword) && !is_implied(keyword, value) && !value.to_string().contains("\"$ref\"")
    });
    let written = kept.map(|(keyword, value)| match value {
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
