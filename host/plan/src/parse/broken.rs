//! Tells what text that does not parse was meant to be: prose, a plan with a typo, or a plan cut off.

use super::scan::skip_trivia;
use super::syntax_error::SyntaxError;
use super::{dialect, reasoning};
use crate::options::ReplyRules;

const FENCE: &str = "```";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unparsed {
    Prose,
    /// JSON that is no plan.
    OtherJson,
    Plan,
    CutOff,
}

/// Classifies the text at `start`, and returns where the search goes on: after all of it, so that
/// no part of a broken plan is taken for the plan.
pub(super) fn examine(
    text: &str,
    start: usize,
    error: SyntaxError,
    rules: ReplyRules,
) -> (Unparsed, usize) {
    let after = text[error.offset..].trim_start();
    let indent = text[..start].trim_end_matches([' ', '\t']);
    let starts_line = indent.is_empty() || indent.ends_with('\n');
    let stands_out = starts_line && (text[start..].starts_with('{') || after.is_empty());
    if !stands_out && !opens_like_json(text, start) {
        return (Unparsed::Prose, error.offset.max(start + 1));
    }
    let (end, is_closed) = end_of_broken(text, start, rules);
    let end = end.max(error.offset);
    let keys = || keys_in(&text[start..end]);
    let lists_steps =
        text[start..].starts_with('[') || keys().any(|(key, _)| dialect::is_steps_key(key));
    let names_action = || keys().any(|(key, holds_text)| holds_text && dialect::is_action_key(key));
    let breaks_off =
        || after.starts_with(FENCE) || !is_closed && !closes_anything(&text[error.offset..end]);
    let unparsed = match lists_steps {
        _ if after.is_empty() => Unparsed::CutOff,
        true if breaks_off() => Unparsed::CutOff,
        true if names_action() => Unparsed::Plan,
        _ => Unparsed::OtherJson,
    };
    (unparsed, end)
}

/// Whether more JSON follows a value that ended at `end`: a bracket too many closed it early.
pub(super) fn json_continues(text: &str, end: usize) -> bool {
    let rest =
        text[end..].trim_start_matches(|it: char| it.is_whitespace() || matches!(it, ']' | '}'));
    rest.strip_prefix(',').is_some_and(|next| next.trim_start().starts_with(['"', '\'', '{']))
}

/// Whether the text starts with brackets and a key, as prose hardly ever does.
fn opens_like_json(text: &str, mut at: usize) -> bool {
    while text[at..].starts_with('[') {
        at = skip_trivia(text, at + 1);
    }
    text[at..].starts_with('{') && {
        let key = &text[skip_trivia(text, at + 1)..];
        key.starts_with(['"', '\'', '“'])
            || key.trim_start_matches(is_word_character).starts_with(':')
    }
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// The words that stand before a colon, quoted or not, and whether quoted text follows.
fn keys_in(text: &str) -> impl Iterator<Item = (&str, bool)> {
    text.match_indices(':').map(|(colon, _)| {
        let key = text[..colon].trim_end().trim_end_matches(['"', '\'', '”']);
        let holds_text = text[colon + 1..].trim_start().starts_with(['"', '\'', '“']);
        (&key[key.trim_end_matches(is_word_character).len()..], holds_text)
    })
}

/// Whether `text` has a closing bracket that it did not open.
fn closes_anything(text: &str) -> bool {
    let nest = |depth: usize, byte| match byte {
        b'{' | b'[' => Some(depth + 1),
        b'}' | b']' => depth.checked_sub(1),
        _ => Some(depth),
    };
    text.bytes().try_fold(0, nest).is_none()
}

/// Where broken JSON ends, and whether a bracket closes it. If none does, it ends with its code
/// fence, its reasoning block or the text.
fn end_of_broken(text: &str, start: usize, rules: ReplyRules) -> (usize, bool) {
    let bytes = text.as_bytes();
    let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
    for at in start..bytes.len() {
        match bytes[at] {
            b'\n' => in_string = false,
            _ if escaped => {}
            b'"' => in_string = !in_string,
            _ if in_string => {}
            _ if bytes[at..].starts_with(FENCE.as_bytes())
                || reasoning::ends(&bytes[at..], rules) =>
            {
                return (at, false);
            }
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => return (at + 1, true),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        escaped = in_string && !escaped && bytes[at] == b'\\';
    }
    (bytes.len(), false)
}
