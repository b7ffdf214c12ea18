//! Parses a script, within the limits.

use std::ops::Range;

use ruff_python_ast::Suite;
use ruff_python_parser::{
    InterpolatedStringErrorType, LexicalErrorType, ParseError, ParseErrorType, parse_module,
};
use ruff_text_size::{TextLen, TextRange};

use super::{limits, rules};
use crate::diagnostic::Code;
use crate::script::text::ScriptText;
use crate::source::Span;
use crate::text::Clipped;

pub(super) const CUT_OFF: &str = "the script is cut off here; send it again, whole";

pub(in crate::script) struct Parsed {
    pub text: ScriptText,
    pub body: Suite,
}

/// Why a script cannot be read.
pub(in crate::script) struct Fault {
    pub code: Code,
    pub span: Span,
    pub message: String,
}

pub(super) fn parse(text: &str, place: Range<usize>, line: usize) -> Result<Parsed, Fault> {
    let text = ScriptText::new(text, place, line);
    let fault = |code, range, message: &str| {
        Err(Fault { code, span: text.span(range), message: Clipped(message, 300).to_string() })
    };
    if let Some(range) = limits::too_deep_to_parse(text.code()) {
        return fault(Code::TooLarge, range, limits::TOO_DEEP);
    }
    let body = match parse_module(text.code()) {
        Ok(parsed) => parsed.into_suite(),
        Err(error) if is_cut_off(text.code(), &error) => {
            let end = TextRange::empty(text.code().trim_end().text_len());
            return fault(Code::Truncated, end, CUT_OFF);
        }
        Err(error) => return fault(Code::Syntax, error.location, &message(&error.error)),
    };
    if let Some((range, message)) = limits::exceeded(&body) {
        return fault(Code::TooLarge, range, message);
    }
    if let Some(error) = rules::first_broken(text.code(), &body) {
        return fault(Code::Syntax, error.range, &lowered(&error));
    }
    Ok(Parsed { text, body })
}

/// Whether the parser wanted more where the code ends.
fn is_cut_off(code: &str, error: &ParseError) -> bool {
    use InterpolatedStringErrorType::{UnterminatedString, UnterminatedTripleQuotedString};
    let end = code.trim_end().text_len();
    match &error.error {
        ParseErrorType::Lexical(
            LexicalErrorType::UnclosedStringError
            | LexicalErrorType::FStringError(UnterminatedString | UnterminatedTripleQuotedString),
        ) => error.location.end() == code.text_len(),
        ParseErrorType::Lexical(LexicalErrorType::Eof) => true,
        _ => error.location.start() >= end,
    }
}

fn message(error: &ParseErrorType) -> String {
    match error {
        // It may be invisible, as a no-break space is.
        ParseErrorType::Lexical(LexicalErrorType::UnrecognizedToken { tok }) if !tok.is_ascii() => {
            let fix =
                if tok.is_whitespace() { "a plain space" } else { "it in ASCII, or in quotes" };
            format!("the character U+{:04X} is not Python; write {fix}", u32::from(*tok))
        }
        other => lowered(other),
    }
}

/// The parser's message, starting in lower case as all others do.
fn lowered(error: &impl ToString) -> String {
    let mut message = error.to_string();
    if let Some(first) = message.get_mut(..1) {
        first.make_ascii_lowercase();
    }
    message
}
