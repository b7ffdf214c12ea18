//! A script's own inputs, from the parameters of `main`, and its description.

use ruff_python_ast::{Expr, ParameterWithDefault, Stmt};
use ruff_text_size::Ranged;
use serde_json::{Value as Json, json};

use super::analysis::{Analysis, Meaning};
use super::hints::{Hints, or_null, word};
use super::literal::{constant, text};
use super::report::Report;
use crate::diagnostic::Code;
use crate::ir::PlanInput;
use crate::text::Quoted;
use crate::{Port, Schema, Value};

/// How many parts of one default are followed: variables may name each other.
const MAX_PARTS: usize = 100;

/// The docstring of the script, or else of `main`.
pub(super) fn description(analysis: &Analysis<'_>) -> Option<String> {
    let docstring = |body: &[Stmt]| Some(text(&body.first()?.as_expr_stmt()?.value)?.trim().into());
    docstring(analysis.body).or_else(|| docstring(&analysis.main.as_ref()?.def.body))
}

pub(super) fn of_main(analysis: &Analysis<'_>, report: &mut Report<'_>) -> Vec<PlanInput> {
    let Some(main) = analysis.main.as_ref().filter(|main| !main.is_called) else {
        return Vec::new();
    };
    let mut hints = Hints::new(analysis.body);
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
    // Any other default would not come back from JSON as it is, so Python supplies it.
    let written = parameter.default().filter(|it| is_json(analysis, it, &mut { MAX_PARTS }));
    let mut default = written.and_then(|default| constant(analysis, default));
    let mut json = match (parameter.annotation(), &default) {
        (Some(hint), _) => match hints.schema(hint) {
            Ok(schema) if matches!(default, Some(Value::Null)) => or_null(schema),
            Ok(schema) => schema,
            Err(unfit) => {
                let advice = unfit.advice(name);
                let message = format_args!("input {} arrives as JSON: {advice}", Quoted(name));
                report.unsupported(hint.range(), message);
                json!({})
            }
        },
        (None, Some(default)) => schema_like(default),
        (None, None) => {
            if let (Some(default), None) = (parameter.default(), written) {
                let message = format_args!(
                    "input {} arrives as JSON, which this default may not be; give it a hint such as `str` or `list`, and convert the value in `main`",
                    Quoted(name)
                );
                report.unsupported(default.range(), message);
            }
            json!({})
        }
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

/// Whether `expr` plainly gives a value of one of JSON's types.
fn is_json(analysis: &Analysis<'_>, expr: &Expr, budget: &mut usize) -> bool {
    if !expr.is_literal_expr() {
        let Some(left) = budget.checked_sub(1) else { return false };
        *budget = left;
    }
    let mut fits = |part: &Expr| is_json(analysis, part, budget);
    match expr {
        Expr::List(list) => list.iter().all(fits),
        Expr::Dict(dict) => {
            dict.iter().all(|it| it.key.as_ref().and_then(text).is_some() && fits(&it.value))
        }
        Expr::UnaryOp(unary) => fits(&unary.operand),
        Expr::BinOp(binary) => fits(&binary.left) && fits(&binary.right),
        Expr::Name(_) => {
            analysis.variable(expr).and_then(|it| analysis.variables[it].value).is_some_and(fits)
        }
        Expr::Call(call) => match analysis.meaning(&call.func) {
            Some(Meaning::Builtin(name)) => matches!(*name, "str" | "int" | "float" | "len"),
            Some(Meaning::Library(path)) => &**path == "time.time",
            _ => matches!(word(&call.func), "isoformat" | "strftime"),
        },
        _ => expr.is_literal_expr() || expr.is_f_string_expr(),
    }
}
