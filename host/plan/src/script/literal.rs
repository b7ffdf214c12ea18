//! The values that a script spells out.

use ruff_python_ast::{Expr, Number, UnaryOp};

use super::analysis::Analysis;
use crate::{Object, Value};

/// The value of `expr`, if it names nothing and JSON can hold it.
pub(super) fn literal(expr: &Expr) -> Option<Value> {
    literal_with(expr, &mut |_| None)
}

/// As [`literal`], or else a variable that is only ever given one text, number or constant.
pub(super) fn constant(analysis: &Analysis<'_>, expr: &Expr) -> Option<Value> {
    literal_with(expr, &mut |name| {
        let value = analysis.variables[analysis.variable(name)?].value?;
        // A list or a dict may be changed later.
        (!matches!(value, Expr::List(_) | Expr::Tuple(_) | Expr::Dict(_)))
            .then(|| literal(value))?
    })
}

/// As [`literal`], with `named` giving the values of names.
pub(super) fn literal_with<'e>(
    expr: &'e Expr,
    named: &mut dyn FnMut(&'e Expr) -> Option<Value>,
) -> Option<Value> {
    let mut array = |elements: &'e [Expr]| {
        elements.iter().map(|element| literal_with(element, named)).collect::<Option<Vec<_>>>()
    };
    Some(match expr {
        Expr::NoneLiteral(_) => Value::Null,
        Expr::BooleanLiteral(flag) => flag.value.into(),
        Expr::StringLiteral(text) => text.value.to_str().into(),
        Expr::BytesLiteral(bytes) => Value::bytes(bytes.value.bytes().collect::<Vec<u8>>()),
        Expr::NumberLiteral(literal) => number(&literal.value, false)?,
        Expr::UnaryOp(unary) if unary.op == UnaryOp::USub => {
            number(&unary.operand.as_number_literal_expr()?.value, true)?
        }
        Expr::List(list) => array(&list.elts)?.into(),
        Expr::Tuple(tuple) => array(&tuple.elts)?.into(),
        Expr::Dict(dict) => {
            let mut fields = Object::default();
            for item in &dict.items {
                fields.insert(text(item.key.as_ref()?)?, literal_with(&item.value, named)?);
            }
            fields.into()
        }
        Expr::Name(_) => named(expr)?,
        _ => return None,
    })
}

/// The text of a string literal.
pub(super) fn text(expr: &Expr) -> Option<&str> {
    Some(expr.as_string_literal_expr()?.value.to_str())
}

fn number(number: &Number, is_negated: bool) -> Option<Value> {
    match number {
        Number::Int(integer) if is_negated => {
            i64::try_from(-i128::from(integer.as_u64()?)).ok().map(Value::from)
        }
        Number::Int(integer) => integer.as_u64().map(Value::from),
        Number::Float(float) if float.is_finite() => {
            Some(if is_negated { -float } else { *float }.into())
        }
        _ => None,
    }
}
