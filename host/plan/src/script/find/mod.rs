//! Finds the script in a text, among prose, code fences and reasoning, and parses it.

mod blocks;
mod limits;
mod looks;
mod parse;
mod rules;

use std::ops::Range;

use ruff_python_ast::Stmt;
use ruff_python_ast::comparable::ComparableStmt;

use self::blocks::{Block, Layout};
pub(super) use self::looks::is_data;
use self::parse::{Fault, Parsed};
use crate::Source;
use crate::diagnostic::Code;
use crate::source::Span;

/// The script of a text, or why it cannot be read.
pub(crate) struct Found {
    pub(super) parsed: Result<Parsed, Fault>,
    /// The parts of the text that are code.
    places: Vec<Range<usize>>,
}

/// `None` if the text holds no script. If `is_forced`, that is only so where it is no text at all.
pub(crate) fn find(source: &Source, is_forced: bool) -> Option<Found> {
    if source.unreadable().is_some() {
        return None;
    }
    let text = source.text();
    let is_file = source.name().ends_with(".py");
    let is_declared = is_forced || is_file;
    let whole = Block { place: 0..text.len(), line: 1, is_closed: true };
    if text.len() > limits::MAX_BYTES {
        let message = format!("the script is larger than {} MiB", limits::MAX_BYTES >> 20);
        let is_script = is_declared || looks::opens_as_python(text) || has_early_fence(text);
        return is_script.then(|| Found::fault(Code::TooLarge, 0, message, vec![whole.place]));
    }
    // Fences and markers in a text that parses are inside its strings.
    let as_a_whole = match unfenced(text, &whole, is_declared) {
        Some(found) if found.parsed.is_ok() => return Some(found),
        other => other,
    };
    let Layout { python, plain, answer } = match blocks::layout(text) {
        Ok(layout) => layout,
        Err(_) if is_file || looks::opens_as_python(text) => return as_a_whole,
        Err(offset) => {
            let message = "the reply is cut off inside its reasoning";
            return is_forced.then(|| Found::fault(Code::Truncated, offset, message, Vec::new()));
        }
    };
    // A fence in a broken script may be part of a string, and must not be run in its place.
    if answer.place.start == 0 && looks::opens_as_python(text) {
        return as_a_whole;
    }
    let mut found: Vec<Found> = python.iter().map(|block| Found::at(text, block)).collect();
    if found.is_empty() {
        found.extend(plain.iter().filter_map(|block| unfenced(text, block, false)));
    }
    match only_one(found) {
        Some(found) => Some(found),
        None if answer.place.start == 0 || is_file && looks::opens_as_python(text) => as_a_whole,
        None => unfenced(text, &answer, is_declared),
    }
}

/// Whether the text around `json` has anything like a call. Without one it is no script that
/// calls an action.
pub(crate) fn may_call_outside(source: &Source, json: Span) -> bool {
    let text = source.text();
    [text.get(..json.start()), text.get(json.end()..)].into_iter().flatten().any(looks::has_call)
}

fn has_early_fence(text: &str) -> bool {
    text[..text.floor_char_boundary(64 << 10)].contains("```py")
}

/// The script in a block that nothing but `is_declared` marks as Python.
fn unfenced(text: &str, block: &Block, is_declared: bool) -> Option<Found> {
    let written = &text[block.place.clone()];
    let is_sure = is_declared || looks::opens_as_python(written);
    if !is_sure && looks::opens_as_prose(written) {
        return None;
    }
    let found = Found::at(text, block);
    let is_code = |parsed: &Parsed| looks::is_code(&parsed.body);
    (is_sure || found.parsed.as_ref().is_ok_and(is_code)).then_some(found)
}

fn only_one(mut all: Vec<Found>) -> Option<Found> {
    let places: Vec<_> = all.iter().flat_map(|found| found.places.clone()).collect();
    // A reply may show a script's result in a fence of its own.
    let is_data = |found: &Found| found.body().is_some_and(looks::is_data);
    if !all.iter().all(is_data) {
        all.retain(|found| !is_data(found));
    }
    if let Some(broken) = all.iter().position(|found| found.parsed.is_err()) {
        return Some(Found { places, ..all.swap_remove(broken) });
    }
    let mut all = all.into_iter();
    let first = all.next()?;
    let Some(second) = all.find(|other| !first.comparable().eq(other.comparable())) else {
        return Some(Found { places, ..first });
    };
    let offset = second.places.first().map_or(0, |place| place.start);
    let message = "a second, different script begins here; give exactly one";
    Some(Found::fault(Code::MultiplePlans, offset, message, places))
}

impl Found {
    fn at(text: &str, block: &Block) -> Self {
        let places = vec![block.place.clone()];
        if !block.is_closed {
            let end = block.place.start + text[block.place.clone()].trim_end().len();
            return Self::fault(Code::Truncated, end, parse::CUT_OFF, places);
        }
        Self { parsed: parse::parse(text, block.place.clone(), block.line), places }
    }

    fn fault(code: Code, at: usize, message: impl Into<String>, places: Vec<Range<usize>>) -> Self {
        Self {
            parsed: Err(Fault { code, span: Span::new(at, at), message: message.into() }),
            places,
        }
    }

    fn body(&self) -> Option<&[Stmt]> {
        self.parsed.as_ref().ok().map(|parsed| &parsed.body[..])
    }

    fn comparable(&self) -> impl Iterator<Item = ComparableStmt<'_>> {
        self.body().into_iter().flatten().map(ComparableStmt::from)
    }

    pub fn contains(&self, span: Span) -> bool {
        self.places.iter().any(|place| place.start <= span.start() && span.start() <= place.end)
    }

    /// Whether the code only spells out values, one of which is at `json`. Code that does not parse
    /// counts as that, unless it seems to call a name that `matters`.
    pub fn is_only_data(
        &self,
        source: &Source,
        json: Span,
        matters: impl Fn(&str) -> bool,
    ) -> bool {
        let text = source.text();
        let may_call = |place: &Range<usize>| {
            let before = text.get(place.start..json.start().min(place.end));
            let after = text.get(json.end().max(place.start)..place.end);
            [before, after].into_iter().flatten().flat_map(looks::callees).any(&matters)
        };
        self.body().map_or_else(|| !self.places.iter().any(may_call), looks::is_data)
    }

    pub fn defines_main(&self) -> bool {
        let mut functions =
            self.body().into_iter().flatten().filter_map(Stmt::as_function_def_stmt);
        functions.any(|function| function.name.as_str() == "main")
    }
}
