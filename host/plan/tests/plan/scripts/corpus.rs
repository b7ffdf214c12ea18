//! The public plans, each turned into a script, get the verdicts that they get as JSON.

use std::collections::BTreeSet;

use planhost_plan::{Catalog, Diagnostic, Severity};
use serde_json::Value as Json;

use super::file;
use crate::support::diagnostics_of;

/// A script may assign a variable twice, and has no steps to name.
const ONLY_IN_JSON: &str = "duplicate-step";

#[test]
fn a_plan_and_its_script_have_the_same_faults() {
    let Some(cases) = crate::corpus::cases() else { return };
    let wrong: Vec<String> = cases.iter().filter_map(difference).collect();
    assert!(wrong.is_empty(), "{} of {}:\n{}", wrong.len(), cases.len(), wrong.join("\n"));
}

fn difference(case: &Json) -> Option<String> {
    let catalog = Catalog::from_json(case["catalog"].to_string()).unwrap();
    let script = script(&case["plan"]);
    let as_json = diagnostics_of(catalog.check(&case["plan"]));
    let as_script = diagnostics_of(catalog.check(file(&script)));
    let (mut expected, mut found) = (errors(&as_json), errors(&as_script));
    if expected.remove(ONLY_IN_JSON) {
        // Which of the two steps a reference means is then not defined.
        return (!found.contains("unknown-name")).then(|| format!("{}: {found:?}", case["id"]));
    }
    if expected.remove("unknown-step") {
        expected.insert("unknown-name");
    }
    // Python converts no literal, and picks no output of a whole result.
    for (leniency, code) in [
        ("coerced-literal", "invalid-value"),
        ("narrowed-reference", "type-mismatch"),
        ("ambiguous-reference", "type-mismatch"),
    ] {
        if as_json.iter().any(|it| it.code == leniency) {
            expected.remove(leniency);
            expected.remove(code);
            found.remove(code);
        }
    }
    // A list with a reference in it is a literal to one syntax, and has a type in the other.
    for codes in [&mut expected, &mut found] {
        if codes.remove("invalid-value") {
            codes.insert("type-mismatch");
        }
    }
    (expected != found).then(|| format!("{}: {expected:?}, not {found:?}\n{script}", case["id"]))
}

fn errors(diagnostics: &[Diagnostic]) -> BTreeSet<&str> {
    diagnostics.iter().filter(|it| it.severity == Severity::Error).map(|it| &*it.code).collect()
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(char::is_alphabetic)
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
        && !["from", "class", "in", "is", "as", "return", "lambda", "global"].contains(&name)
}

fn script(plan: &Json) -> String {
    let mut script = String::new();
    for step in plan["steps"].as_array().unwrap() {
        let (action, args) = (step["action"].as_str().unwrap(), step["args"].as_object().unwrap());
        let callee = if action.split('.').all(is_identifier) {
            format!("{action}(")
        } else {
            format!("call({}, ", step["action"])
        };
        let args = if args.keys().all(|name| is_identifier(name)) {
            args.iter().map(|(name, value)| format!("{name}={}, ", python(value))).collect()
        } else {
            format!("**{}", python(&step["args"]))
        };
        script += &format!("{} = {callee}{args})\n", step["id"].as_str().unwrap());
    }
    script + "return " + &python(&plan["outputs"])
}

fn python(value: &Json) -> String {
    match value {
        Json::Null => "None".into(),
        Json::Bool(flag) => if *flag { "True" } else { "False" }.into(),
        Json::Number(number) => number.to_string(),
        Json::String(text) if text.starts_with("ref:") => text["ref:".len()..].into(),
        Json::String(text) if text.contains("{{ref:") => {
            let parts = text.split("{{ref:").skip(1).map(|part| part.split_once("}}").unwrap().0);
            format!("'{{}}'.format({})", parts.collect::<Vec<_>>().join(", "))
        }
        Json::String(_) => value.to_string(),
        Json::Array(items) => {
            format!("[{}]", items.iter().map(python).collect::<Vec<_>>().join(", "))
        }
        Json::Object(fields) => {
            let field =
                |(name, value): (&String, _)| format!("{}: {}", Json::from(&**name), python(value));
            format!("{{{}}}", fields.iter().map(field).collect::<Vec<_>>().join(", "))
        }
    }
}
