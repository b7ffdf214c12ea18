//! Draws a diagnostic for a terminal.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use super::{Diagnostic, Severity};
use crate::Source;
use crate::text::{Clipped, is_harmful};

/// The characters shown before, under and after the caret: a plan may be one line of megabytes.
const WINDOW: usize = 80;

pub(super) fn render(diagnostic: &Diagnostic, source: &Source, styled: bool) -> String {
    let harmless = |text: &str| Clipped(text, usize::MAX).to_string();
    let (line, caret) = excerpt(source.text(), place(diagnostic, source.text()));
    let level = if diagnostic.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let name = harmless(source.name());
    let origin = |column: usize| format!("{name}:{}:{column}", diagnostic.line);
    let excerpt_column = line[..caret.start].chars().count() + 1;
    let annotation = AnnotationKind::Primary.span(caret).label(diagnostic.suggestion());
    let note =
        diagnostic.layout.note.as_deref().map(String::from).or_else(|| diagnostic.alternatives());
    let group = level
        .primary_title(harmless(&diagnostic.message))
        .id(harmless(&diagnostic.code))
        .element(
            Snippet::source(line).path(&name).line_start(diagnostic.line).annotation(annotation),
        )
        .elements(note.map(|note| Level::NOTE.no_name().message(note)));
    let renderer = if styled { Renderer::styled() } else { Renderer::plain() };
    // The renderer counts columns from the start of the excerpt, not of the line.
    renderer.render(&[group]).replacen(&origin(excerpt_column), &origin(diagnostic.column), 1)
}

/// The bytes that the diagnostic is about; one that came through JSON knows only its line and column.
fn place(diagnostic: &Diagnostic, text: &str) -> Range<usize> {
    if let Some(span) = diagnostic.layout.span {
        return text.floor_char_boundary(span.start())
            ..text.floor_char_boundary(span.end().max(span.start()));
    }
    let line: usize =
        text.split_inclusive('\n').take(diagnostic.line.saturating_sub(1)).map(str::len).sum();
    let column: usize =
        text[line..].chars().take(diagnostic.column.saturating_sub(1)).map(char::len_utf8).sum();
    line + column..line + column
}

/// The part of the line around `place`, and where `place` lies in it.
fn excerpt(text: &str, place: Range<usize>) -> (String, Range<usize>) {
    let in_line = |character: &char| !matches!(character, '\n' | '\r');
    let shown = |character: char| {
        if is_harmful(character) && character != '\t' { '\u{fffd}' } else { character }
    };
    let mut before: Vec<char> =
        text[..place.start].chars().rev().take_while(in_line).take(WINDOW + 1).collect();
    if let Some(farthest) = before.get_mut(WINDOW) {
        *farthest = '…';
    }
    let mut line: String = before.into_iter().rev().map(shown).collect();
    let mut caret = line.len()..line.len();
    for (count, (offset, character)) in
        text[place.start..].char_indices().take_while(|(_, it)| in_line(it)).enumerate()
    {
        if count == 2 * WINDOW {
            line.push('…');
            break;
        }
        line.push(shown(character));
        if offset < place.len() && count < WINDOW {
            caret.end = line.len();
        }
    }
    (line, caret)
}
