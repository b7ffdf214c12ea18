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

/// Each hop of a flow at its line. One in another text, or far into a long line, is only named.
fn way<'a>(hops: &[Hop], text: &str) -> Group<'a> {
    let is_drawn = |(hop, _): &(&Hop, usize)| hop.within.is_none() && hop.column <= WINDOW;
    let (drawn, named): (Vec<_>, Vec<_>) = hops.iter().zip(1..).partition(is_drawn);
    let numbers = || drawn.iter().map(|(hop, _)| hop.line.max(1));
    let (first, last) = (numbers().min().unwrap_or(1), numbers().max().unwrap_or(0));
    let (mut lines, mut annotations) = (String::new(), Vec::new());
    for (line, number) in text.split('\n').zip(1..=last).skip(first - 1) {
        let (line, _) = excerpt(line, 0..0);
        for (hop, step) in drawn.iter().filter(|(hop, _)| hop.line == number) {
            let start = offset_of(1, hop.column, &line);
            let is_in_name = |it: char| it.is_alphanumeric() || "_-.:\"".contains(it);
            let length = line[start..].find(|it| !is_in_name(it)).unwrap_or(line.len() - start);
            let span = lines.len() + start..lines.len() + start + length;
            let label = format!("{step}. {}", Clipped(&hop.what, 300));
            annotations.push(AnnotationKind::Context.span(span).label(label));
        }
        lines += &line;
        lines.push('\n');
    }
    let is_shown = !annotations.is_empty();
    let snippet = Snippet::source(lines).line_start(first).annotations(annotations);
    let named = named
        .into_iter()
        .map(|(hop, step)| Level::NOTE.no_name().message(format!("{step}. {hop}")));
    Group::with_title(Level::NOTE.secondary_title("the data gets there like this"))
        .elements(is_shown.then_some(snippet))
        .elements(named)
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
