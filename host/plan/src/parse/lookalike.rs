//! Text that names a step in some other tool's notation.

use std::ops::Range;

use super::ids::{StepIds, is_id_character};
use super::json::Json;
use crate::diagnostic::{Code, Log};

use crate::text::{Clipped, Quoted};

/// Warns of the first look-alike in a `range` of the string's `text`.
pub(super) fn report(
    json: Json<'_>,
    text: &str,
    range: Range<usize>,
    ids: &StepIds<'_>,
    log: &mut Log,
) {
    let part = &text[range.clone()];
    let mut marks = part.bytes().enumerate().filter(|(_, byte)| matches!(byte, b'$' | b'{' | b':'));
    let Some((whole, path)) = marks.find_map(|(offset, _)| lookalike(part, offset, ids)) else {
        return;
    };
    let (written, path) = (Quoted(&part[whole.clone()]), Clipped(path, 100));
    let span = json.span_of(range.start + whole.start..range.start + whole.end);
    let (open, close) = if whole.len() == text.len() { ("", "") } else { ("{{", "}}") };
    let message =
        format_args!("{written} is plain text; to use the value, write `{open}ref:{path}{close}`");
    log.warning(Code::LooksLikeReference, span, message);
}

/// The look-alike around the mark at `offset`, and its `step.output`.
fn lookalike<'t>(
    text: &'t str,
    offset: usize,
    ids: &StepIds<'_>,
) -> Option<(Range<usize>, &'t str)> {
    let rest = &text[offset..];
    let (start, opener) =
        match ["${{", "${", "{{", "$", "{"].into_iter().find(|opener| rest.starts_with(opener)) {
            Some(opener) => (offset, opener),
            None => (text[..offset].strip_suffix("ref")?.len(), ":"),
        };
    let braced = opener.ends_with('{');
    let inside =
        if braced { rest[opener.len()..].trim_start_matches(' ') } else { &rest[opener.len()..] };
    let inside =
        ["ref:", "steps."].iter().find_map(|prefix| inside.strip_prefix(prefix)).unwrap_or(inside);
    let after = inside.trim_start_matches(|it| is_id_character(it) || it == '.');
    let path = inside[..inside.len() - after.len()].trim_end_matches('.');
    let (id, output) = path.split_once('.').unwrap_or((path, ""));
    let after = &inside[path.len()..];
    let end = text.len()
        - if braced {
            after.trim_start_matches(' ').trim_start_matches('}').len()
        } else {
            after.len()
        };
    let names_output = output.starts_with(|first: char| !first.is_ascii_digit());
    // `$1` is a price or a group of a pattern, and `{a}` a placeholder, far more often than a step.
    let plainly_meant = !id.starts_with(|first: char| first.is_ascii_digit())
        && (opener.len() > 1 || opener == "$" && (start, end) == (0, text.len()));

    ((names_output || plainly_meant) && ids.contains(id)).then_some((start..end, path))
}
