//! Values that the plan spells out.

use std::fmt::Display;

use super::{Checker, Typed, Wanted};
use crate::Value;
use crate::diagnostic::Code;
use crate::ir::Expr;
use crate::parse::{self, Json};
use crate::schema::{Kinds, Type};
use crate::source::Span;
use crate::text::Preview;

impl<'a> Checker<'a> {
    pub(super) fn scalar(&mut self, json: Json<'a>, wanted: Wanted<'a>) -> Typed {
        let Some(mut value) = parse::verbatim(json, self.log) else { return Typed::faulty() };
        if !self.types.allows(wanted.ty, &value)
            && !self.types.kinds(wanted.ty).meets(Kinds::BYTES)
            && let Some(other) =
                coerced(&value, json).filter(|other| self.types.allows(wanted.ty, other))
        {
            let takes = self.types.describe(wanted.ty);
            let message = format_args!(
                "{} takes {takes}, so {} is read as {}",
                wanted.place,
                Preview(&value),
                Preview(&other)
            );
            self.log.warning(Code::CoercedLiteral, json.span(), message);
            value = other;
        }
        // `5.0` is an integer to JSON Schema, but not to a plugin's own parser.
        if !self.types.kinds(wanted.ty).meets(Kinds::FRACTION)
            && Kinds::of(&value) == Kinds::INTEGER
        {
            value = value
                .as_f64()
                .filter(|whole| whole.abs() < 9e15)
                .map_or(value, |whole| (whole as i64).into());
        }
        self.literal(value, json, wanted)
    }

    pub(super) fn verbatim(&mut self, json: Json<'a>, wanted: Wanted<'a>) -> Typed {
        parse::verbatim(json, self.log)
            .map_or_else(Typed::faulty, |value| self.literal(value, json, wanted))
    }

    fn literal(&mut self, value: Value, json: Json<'a>, wanted: Wanted<'a>) -> Typed {
        if self.types.allows(wanted.ty, &value) {
            return Typed { ty: Type::of(Kinds::of(&value)), expr: Expr::Literal(value) };
        }
        self.report_invalid(
            json.span(),
            wanted,
            Preview(&value),
            value.as_str().unwrap_or_default(),
        );
        Typed::faulty()
    }

    pub(super) fn report_invalid(
        &mut self,
        span: Span,
        wanted: Wanted<'a>,
        given: impl Display,
        text: &str,
    ) {
        let takes = self.types.describe(wanted.ty);
        self.log
            .error(
                Code::InvalidValue,
                span,
                format_args!("{} takes {takes}, not {given}", wanted.place),
            )
            .candidates(text, || self.types.choices(wanted.ty));
    }
}

/// The same datum as another type, where nothing is lost on the way.
fn coerced(value: &Value, json: Json<'_>) -> Option<Value> {
    match value {
        Value::Text(text) => match text.as_str() {
            "true" | "True" => Some(true.into()),
            "false" | "False" => Some(false.into()),
            number => parse::exact_number(number)
                .filter(|exact| keeps_digits(exact, number))
                .map(Value::Number),
        },
        Value::Number(_) => Some(json.written().into()),
        Value::Bool(flag) => Some(flag.to_string().into()),
        _ => None,
    }
}

fn keeps_digits(number: &serde_json::Number, text: &str) -> bool {
    let significant = |written: &str| {
        let digits: String = written
            .chars()
            .take_while(|it| !matches!(it, 'e' | 'E'))
            .filter(char::is_ascii_digit)
            .collect();
        digits.trim_matches('0').to_owned()
    };
    !number.is_f64() || significant(&number.to_string()) == significant(text)
}
