//! A script's own inputs, from the parameters of `main`, and its description.

use ruff_python_ast::{Expr, Operator, ParameterWithDefault, Stmt, StmtClassDef};
use ruff_text_size::Ranged;
use serde_json::{Map, Value as Json, json};

use super::analysis::Analysis;
use super::literal::{constant, literal, text};
use super::report::Report;
use crate::diagnostic::Code;
use crate::ir::PlanInput;
use crate::text::Quoted;
use crate::{Port, Schema, Value};

/// How many parts of one hint are read, and how deeply: a `TypedDict` may name itself.
const MAX_PARTS: usize = 200;
const MAX_DEPTH: usize = 8;

/// The docstring of the script, or else of `main`.
pub(super) fn description(analysis: &Analysis<'_>) -> Option<String> {
    let docstring = |body: &[Stmt]| Some(text(&body.first()?.as_expr_stmt()?.value)?.trim().into());
    docstring(analysis.body).or_else(|| docstring(&analysis.main.as_ref()?.def.body))
}

pub(super) fn of_main(analysis: &Analysis<'_>, report: &mut Report<'_>) -> Vec<PlanInput> {
    let Some(main) = analysis.main.as_ref().filter(|main| !main.is_called) else {
        return Vec::new();
    };
    let classes = analysis.body.iter().filter_map(Stmt::as_class_def_stmt);
    let typed_dicts =
        classes.filter(|class| class.bases().iter().any(|it| word(it) == "TypedDict"));
    let mut hints = Hints { typed_dicts: typed_dicts.take(MAX_PARTS).collect(), budget: 0 };
    let parameters = main.def.parameters.iter_non_variadic_params();
    parameters.map(|parameter| input(analysis, parameter, &mut hints, report)).collect()
}

fn input(
    analysis: &Analysis<'_>,
    parameter: &ParameterWithDefault,
    hints: &mut Hints<'_>,
    report: &mut Report<'_>,
) -> PlanInput {
    let name = parameter.name().as_str();
    // A tuple would come back as a list, so Python supplies that default.
    let written = parameter.default().filter(|default| !default.is_tuple_expr());
    let mut default = written.and_then(|default| constant(analysis, default));
    hints.budget = MAX_PARTS;
    let mut json = match (parameter.annotation(), &default) {
        (Some(hint), Some(Value::Null)) => or_null(hints.schema(hint, 0)),
        (Some(hint), _) => hints.schema(hint, 0),
        (None, Some(default)) => schema_like(default),
        (None, None) => json!({}),
    };
    if let Some(default) = &default {
        json["default"] = default.to_json();
    }
    let description = json["description"].as_str().unwrap_or_default().to_owned();
    let schema = Schema::new(json).unwrap_or_else(|_| Schema::any());
    if let (Some(value), Some(written)) = (&mut default, written)
        && let Err(error) = schema.admit(value)
    {
        let message = format_args!("the default of input {}: {error}", Quoted(name));
        report.error(Code::InvalidValue, written.range(), message);
    }
    let required = parameter.default.is_none();
    PlanInput { port: Port { description, required, ..Port::new(name, schema) }, default }
}

fn schema_like(default: &Value) -> Json {
    match default {
        Value::Null => json!({}),
        Value::Bool(_) => json!({"type": "boolean"}),
        Value::Number(number) if number.is_f64() => json!({"type": "number"}),
        Value::Number(_) => json!({"type": "integer"}),
        Value::Text(_) => json!({"type": "string"}),
        Value::Bytes(_) => json!({"type": "string", "contentEncoding": "base64"}),
        Value::Array(_) => json!({"type": "array"}),
        Value::Object(_) => json!({"type": "object"}),
    }
}

fn or_null(schema: Json) -> Json {
    let none = json!({"type": "null"});
    let is_nullable = schema == json!({})
        || schema["anyOf"].as_array().is_some_and(|choices| choices.contains(&none));
    if is_nullable { schema } else { json!({"anyOf": [schema, none]}) }
}

/// The last word of a name such as `typing.Optional`. A hint is never evaluated, so it needs no import.
fn word(expr: &Expr) -> &str {
    match expr {
        Expr::Name(name) => name.id.as_str(),
        Expr::Attribute(attribute) => attribute.attr.as_str(),
        _ => text(expr).unwrap_or_default(),
    }
}

/// A hint such as `dict[str, int]`, as its word and its arguments.
fn parts(hint: &Expr) -> (&str, &[Expr]) {
    let Expr::Subscript(generic) = hint else { return (word(hint), &[]) };
    match &*generic.slice {
        Expr::Tuple(arguments) => (word(&generic.value), &arguments.elts),
        argument => (word(&generic.value), std::slice::from_ref(argument)),
    }
}

struct Hints<'a> {
    typed_dicts: Vec<&'a StmtClassDef>,
    budget: usize,
}

impl Hints<'_> {
    /// Always an object. A hint that says nothing about JSON allows any value.
    fn schema(&mut self, hint: &Expr, depth: usize) -> Json {
        if self.budget == 0 || depth > MAX_DEPTH {
            return json!({});
        }
        self.budget -= 1;
        let mut of = |part: &Expr| self.schema(part, depth + 1);
        match hint {
            Expr::NoneLiteral(_) => return json!({"type": "null"}),
            Expr::BinOp(union) if union.op == Operator::BitOr => {
                return json!({"anyOf": [of(&union.left), of(&union.right)]});
            }
            _ => {}
        }
        match parts(hint) {
            ("str", _) => json!({"type": "string"}),
            ("int", _) => json!({"type": "integer"}),
            ("float", _) => json!({"type": "number"}),
            ("bool", _) => json!({"type": "boolean"}),
            ("bytes", _) => json!({"type": "string", "contentEncoding": "base64"}),
            ("list" | "List" | "Sequence" | "Iterable", [items]) => {
                json!({"type": "array", "items": of(items)})
            }
            ("list" | "List" | "Sequence" | "Iterable" | "tuple" | "Tuple" | "set" | "Set", _) => {
                json!({"type": "array"})
            }
            ("dict" | "Dict" | "Mapping", [_, values]) => {
                json!({"type": "object", "additionalProperties": of(values)})
            }
            ("dict" | "Dict" | "Mapping", _) => json!({"type": "object"}),
            ("Optional", [inner]) => or_null(of(inner)),
            ("Required" | "NotRequired", [inner]) => of(inner),
            ("Union", [_, ..]) => json!({"anyOf": parts(hint).1.iter().map(of).collect::<Json>()}),
            ("Literal", choices) => {
                let values = choices.iter().map(|choice| Some(literal(choice)?.to_json()));
                values.collect::<Option<Json>>().map_or(json!({}), |values| json!({"enum": values}))
            }
            ("Annotated", [inner, notes @ ..]) => {
                let mut schema = of(inner);
                if let Some(description) = notes.iter().find_map(text) {
                    schema["description"] = description.into();
                }
                schema
            }
            (name, _) => self.typed_dict(name, depth).unwrap_or(json!({})),
        }
    }

    fn typed_dict(&mut self, name: &str, depth: usize) -> Option<Json> {
        let class = *self.typed_dicts.iter().find(|class| class.name.as_str() == name)?;
        let is_total = class.keywords().iter().all(|it| literal(&it.value) != Some(false.into()));
        let (mut properties, mut required) = (Map::new(), Vec::new());
        for field in class.body.iter().filter_map(Stmt::as_ann_assign_stmt).take(MAX_PARTS) {
            let (name, marker) = (word(&field.target), parts(&field.annotation).0);
            properties.insert(name.into(), self.schema(&field.annotation, depth + 1));
            if marker == "Required" || is_total && marker != "NotRequired" {
                required.push(name);
            }
        }
        Some(json!({"type": "object", "properties": properties, "required": required}))
    }
}
