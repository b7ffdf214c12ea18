//! String literals and f-strings.

use std::fmt::Write;

use ruff_python_ast::{
    ConversionFlag, ExprFString, FStringPart, InterpolatedElement, InterpolatedStringElement,
    InterpolatedStringElements,
};

use super::lowering::Lowering;

pub(super) fn string(text: &str) -> String {
    let mut literal = String::with_capacity(text.len() + 2);
    literal.push('"');
    escape(text.chars(), false, &mut literal);
    literal.push('"');
    literal
}

pub(super) fn bytes(bytes: impl Iterator<Item = u8>) -> String {
    let escaped: String = bytes.flat_map(std::ascii::escape_default).map(char::from).collect();
    format!("b\"{escaped}\"")
}

fn escape(text: impl Iterator<Item = char>, is_in_f_string: bool, out: &mut String) {
    for c in text {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            // Writing to a string cannot fail.
            _ if c.is_control() || is_in_f_string && matches!(c, '{' | '}') => {
                let _ = write!(out, "\\x{:02x}", u32::from(c));
            }
            _ => out.push(c),
        }
    }
}

impl<'a> Lowering<'a> {
    pub fn f_string(&mut self, expr: &'a ExprFString) -> String {
        let mut out = String::from("f\"");
        for part in &expr.value {
            match part {
                FStringPart::Literal(literal) => escape(literal.value.chars(), true, &mut out),
                FStringPart::FString(it) => self.elements(&it.elements, &mut out),
            }
        }
        out + "\""
    }

    fn elements(&mut self, elements: &'a InterpolatedStringElements, out: &mut String) {
        for element in elements {
            match element {
                InterpolatedStringElement::Literal(literal) => {
                    escape(literal.value.chars(), true, out)
                }
                InterpolatedStringElement::Interpolation(field) => self.field(field, out),
            }
        }
    }

    fn field(&mut self, field: &'a InterpolatedElement, out: &mut String) {
        let mut conversion = field.conversion;
        if let Some(text) = &field.debug_text {
            escape(text.as_str().chars(), true, out);
            if conversion == ConversionFlag::None && field.format_spec.is_none() {
                conversion = ConversionFlag::Repr;
            }
        }
        let mut value = self.expr(&field.expression);
        if self.facts.has_mixed_enum
            && field.format_spec.is_some()
            && conversion == ConversionFlag::None
        {
            value = format!("_ph_formatted({value})");
        }
        out.extend(["{(", &value, ")"]);
        out.extend(conversion.to_char().into_iter().flat_map(|letter| ['!', letter]));
        if let Some(spec) = &field.format_spec {
            out.push(':');
            self.elements(&spec.elements, out);
        }
        out.push('}');
    }
}
