//! Where in a plan's text a place of its graph lies.

use std::cell::OnceCell;

use crate::diagnostic::Log;
use crate::flow::graph::Place;
use crate::ir::Program;
use crate::parse;
use crate::source::Span;

/// A line and a column are noted for every so many bytes, since a plan may be one long line.
const STRIDE: usize = 128;

pub(super) struct Places<'p> {
    program: &'p Program,
    positions: Vec<(usize, usize)>,
    /// For each step of a JSON plan: its call, and its `undo`.
    steps: OnceCell<Vec<[CallSpans; 2]>>,
}

#[derive(Default)]
struct CallSpans {
    action: Span,
    arguments: Vec<(Box<str>, Span)>,
}

impl<'p> Places<'p> {
    pub fn new(program: &'p Program) -> Self {
        let strides = program.source.text().as_bytes().chunks(STRIDE);
        let ends = strides.scan((1, 1), |position, bytes| {
            *position = advance(*position, bytes);
            Some(*position)
        });
        Self {
            program,
            positions: [(1, 1)].into_iter().chain(ends).collect(),
            steps: OnceCell::new(),
        }
    }

    /// In a JSON plan, that of the value of `argument` if the step spells it out.
    pub fn span(&self, place: Place, argument: Option<&str>) -> Span {
        let (step, is_undo) = match place {
            Place::Text(span) => return span,
            Place::Step(step) => (step, false),
            Place::Undo(step) => (step, true),
        };
        let steps = self.steps.get_or_init(|| read_steps(self.program).unwrap_or_default());
        let Some(calls) = steps.get(step as usize) else { return Span::default() };
        let call = &calls[usize::from(is_undo)];
        let written = call.arguments.iter().find(|(name, _)| Some(&**name) == argument);
        written.map_or(call.action, |(_, span)| *span)
    }

    /// From 1, in characters.
    pub fn line_and_column(&self, span: Span) -> (usize, usize) {
        let bytes = self.program.source.text().as_bytes();
        let offset = span.start().min(bytes.len());
        advance(self.positions[offset / STRIDE], &bytes[offset - offset % STRIDE..offset])
    }

    pub fn text(&self, span: Span) -> &'p str {
        self.program.source.text().get(span.start()..span.end()).unwrap_or_default()
    }
}

fn advance(start: (usize, usize), bytes: &[u8]) -> (usize, usize) {
    bytes.iter().fold(start, |(line, column), byte| match byte {
        b'\n' => (line + 1, 1),
        // These continue a character.
        0x80..0xc0 => (line, column),
        _ => (line, column + 1),
    })
}

fn read_steps(program: &Program) -> Option<Vec<[CallSpans; 2]>> {
    let log = &mut Log::default();
    let document = parse::extract(&program.source, program.options.reply_rules(), log)?;
    let spans = |step: &parse::Step<'_>| CallSpans {
        action: step.callee.map(parse::Callee::span).unwrap_or_default(),
        arguments: (step.args.object.into_iter().flat_map(parse::Json::members))
            .map(|member| (member.name.into(), member.value.span()))
            .collect(),
    };
    let plan = parse::read(&document, log)?;
    Some(
        plan.steps.iter().map(|it| [spans(it), it.undo().map(spans).unwrap_or_default()]).collect(),
    )
}
