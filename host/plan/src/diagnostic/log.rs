//! Collects diagnostics, in time linear in their number.

use std::fmt;

use super::{Code, Diagnostic, Layout, Severity, suggest};
use crate::flow::Flow;
use crate::source::Span;
use crate::text::Clipped;

/// How many errors, and how many warnings, get valid names and a note: finding those takes a search.
const MAX_DETAILED: usize = 100;
/// Further diagnostics are only counted, to bound memory.
const MAX_LISTED: usize = 500_000;
/// The most of a step's id that a diagnostic repeats.
const MAX_ID_BYTES: usize = 256;

#[derive(Default)]
pub(crate) struct Log {
    diagnostics: Vec<Diagnostic>,
    errors: usize,
    warnings: usize,
    /// The id of the step being read or checked; empty outside any.
    step: String,
    scratch: String,
    already_started: bool,
}

/// The diagnostic just logged, unless it is past those that get details.
pub(crate) struct Entry<'l>(Option<&'l mut Diagnostic>);

impl Log {
    pub fn new(already_started: bool) -> Self {
        Self { already_started, ..Self::default() }
    }

    pub fn enter_step(&mut self, id: &str) {
        self.step.clear();
        self.step.push_str(&id[..id.floor_char_boundary(MAX_ID_BYTES)]);
    }

    pub fn leave_step(&mut self) {
        self.step.clear();
    }

    pub fn errors(&self) -> usize {
        self.errors
    }

    /// The code and the offset of the first diagnostic.
    pub fn first(&self) -> Option<(&str, usize)> {
        let first = self.diagnostics.first()?;
        Some((&first.code, first.layout.span.map_or(0, Span::start)))
    }

    /// Whether the next error gets valid names and a note.
    pub fn is_detailed(&self) -> bool {
        self.errors < MAX_DETAILED
    }

    /// Whether errors are no longer listed.
    pub fn has_overflowed(&self) -> bool {
        self.errors > MAX_LISTED
    }

    pub fn error(&mut self, code: Code, span: Span, message: impl fmt::Display) -> Entry<'_> {
        self.errors += 1;
        if self.errors == MAX_LISTED + 1 {
            let message =
                format_args!("the plan has more than {MAX_LISTED} faults; the rest are not listed");
            self.push(Severity::Error, Code::TooLarge, span, &message, MAX_LISTED);
        }
        self.push(Severity::Error, code, span, &message, self.errors)
    }

    pub fn warning(&mut self, code: Code, span: Span, message: impl fmt::Display) -> Entry<'_> {
        self.warnings += 1;
        self.push(Severity::Warning, code, span, &message, self.warnings)
    }

    /// A fault that a plan could run with, though not as its author meant. It refuses a new run,
    /// and is a warning for one that has begun.
    pub fn error_unless_started(
        &mut self,
        code: Code,
        span: Span,
        message: impl fmt::Display,
    ) -> Entry<'_> {
        if self.already_started {
            self.warning(code, span, message)
        } else {
            self.error(code, span, message)
        }
    }

    fn push(
        &mut self,
        severity: Severity,
        code: Code,
        span: Span,
        message: &dyn fmt::Display,
        nth: usize,
    ) -> Entry<'_> {
        if nth > MAX_LISTED {
            return Entry(None);
        }
        self.scratch.clear();
        // Writing to a string cannot fail.
        let _ = fmt::write(&mut self.scratch, format_args!("{message}"));
        self.diagnostics.push(Diagnostic {
            severity,
            code: code.name().into(),
            message: self.scratch.clone(),
            step: (!self.step.is_empty()).then(|| self.step.clone()),
            line: 1,
            column: 1,
            candidates: Vec::new(),
            flow: None,
            layout: Layout { span: Some(span), ..Layout::default() },
        });
        Entry(self.diagnostics.last_mut().filter(|_| nth <= MAX_DETAILED))
    }

    /// The diagnostics in the order of `text`, with lines and columns from one sweep over it.
    pub fn finish(mut self, text: &str) -> Vec<Diagnostic> {
        let start = |diagnostic: &Diagnostic| diagnostic.layout.span.map_or(0, Span::start);
        if !self.diagnostics.is_sorted_by_key(start) {
            self.diagnostics.sort_by_cached_key(start);
        }
        let (mut swept, mut line, mut column) = (0, 1, 1);
        for diagnostic in &mut self.diagnostics {
            let offset = text.floor_char_boundary(start(diagnostic));
            let mut between = &text[swept..offset];
            if let Some((lines, last)) = between.rsplit_once('\n') {
                line += lines.bytes().filter(|byte| *byte == b'\n').count() + 1;
                (between, column) = (last, 1);
            }
            column += between.chars().count();
            (diagnostic.line, diagnostic.column, swept) = (line, column, offset);
        }
        self.diagnostics
    }
}

impl Entry<'_> {
    /// Offers the valid names nearest to what was `written`.
    pub fn candidates<'n, I: IntoIterator<Item = &'n str>>(
        mut self,
        written: &str,
        names: impl FnOnce() -> I,
    ) -> Self {
        if let Some(diagnostic) = &mut self.0 {
            diagnostic.candidates = suggest::nearest(written, names());
            let nearest = diagnostic.candidates.first();
            diagnostic.layout.suggests =
                nearest.is_some_and(|nearest| suggest::resembles(written, nearest));
        }
        self
    }

    pub fn flow(mut self, flow: &Flow) -> Self {
        if let Some(diagnostic) = &mut self.0 {
            diagnostic.flow = Some(Box::new(flow.clone()));
        }
        self
    }

    pub fn note(self, note: impl FnOnce() -> String) {
        if let Some(diagnostic) = self.0 {
            diagnostic.layout.note = Some(Clipped(&note(), 600).to_string().into());
        }
    }
}
