//! Draws a diagnostic for a terminal.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::{Diagnostic, Severity};
use crate::Source;
use crate::flow::Hop;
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
    let flow = diagnostic.flow.as_deref();
    let group = level
        .primary_title(harmless(
            &flow.map_or_else(|| diagnostic.message.clone(), |it| it.summary()),
        ))
        .id(harmless(&diagnostic.code))
        .element(
            Snippet::source(line).path(&name).line_start(diagnostic.line).annotation(annotation),
        )
        .elements(note.map(|note| Level::NOTE.no_name().message(note)));
    let renderer = if styled { Renderer::styled() } else { Renderer::plain() };
    // The renderer counts columns from the start of the excerpt, not of the line.
    let groups: Vec<_> =
        [group].into_iter().chain(flow.map(|it| way(&it.hops, source.text()))).collect();
    renderer.render(&groups).replacen(&origin(excerpt_column), &origin(diagnostic.column), 1)
}

/// Each hop of a flow at its line. One in another text is only named.
fn way<'a>(hops: &[Hop], text: &str) -> Group<'a> {
    let start = Group::with_title(Level::NOTE.secondary_title("the data gets there like this"));
    hops.iter().zip(1..).fold(start, |group, (hop, number)| {
        if hop.within.is_some() {
            return group.element(Level::NOTE.no_name().message(format!("{number}. {hop}")));
        }
        let offset = offset_of(hop.line, hop.column, text);
        let is_in_name = |it: char| it.is_alphanumeric() || "_-.\"".contains(it);
        let name = text[offset..].chars().take(WINDOW).take_while(|it| is_in_name(*it));
        let (line, caret) = excerpt(text, offset..offset + name.map(char::len_utf8).sum::<usize>());
        let label = format!("{number}. {}", Clipped(&hop.what, 300));
        let annotation = AnnotationKind::Context.span(caret).label(label);
        group.element(Snippet::source(line).line_start(hop.line).annotation(annotation))
    })
}

/// The bytes that the diagnostic is about; one that came through JSON knows only its line and column.
fn place(diagnostic: &Diagnostic, text: &str) -> Range<usize> {
    if let Some(span) = diagnostic.layout.span {
        return text.floor_char_boundary(span.start())
            ..text.floor_char_boundary(span.end().max(span.start()));
    }
    let offset = offset_of(diagnostic.line, diagnostic.column, text);
    offset..offset
}

fn offset_of(line: usize, column: usize, text: &str) -> usize {
    let line: usize = text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
    line + text[line..].chars().take(column.saturating_sub(1)).map(char::len_utf8).sum::<usize>()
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
