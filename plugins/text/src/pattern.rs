//! Regular expressions and their replacements.

use planhost_sdk::{Error, Result};
use regex::Regex;

pub fn compile(pattern: &str, literal: bool) -> Result<Regex> {
    let compiled = if literal { Regex::new(&regex::escape(pattern)) } else { Regex::new(pattern) };
    compiled.map_err(|error| Error::new("invalid-pattern", shared::pattern::fault(pattern, &error)))
}

/// Rewrites `with` so that a `$` which names no group stays text. The regex crate would drop `$5` and `$1st`.
pub fn replacement(with: &str, regex: &Regex) -> String {
    let (mut rewritten, mut rest) = (String::new(), with);
    while let Some((text, after)) = rest.split_once('$') {
        rewritten += text;
        match group_name(after).filter(|(name, _)| has_group(regex, name)) {
            Some((name, tail)) => (rewritten, rest) = (rewritten + "${" + name + "}", tail),
            None => {
                (rewritten, rest) = (rewritten + "$$", after.strip_prefix('$').unwrap_or(after))
            }
        }
    }
    rewritten + rest
}

/// The name at the start of `text`, and what follows it.
fn group_name(text: &str) -> Option<(&str, &str)> {
    if let Some(braced) = text.strip_prefix('{') {
        return braced.split_once('}');
    }
    let numbered = text.starts_with(|c: char| c.is_ascii_digit());
    let end = text.find(|c: char| {
        !(c.is_ascii_digit() || !numbered && (c.is_ascii_alphabetic() || c == '_'))
    });
    Some(text.split_at(end.unwrap_or(text.len())))
}

fn has_group(regex: &Regex, name: &str) -> bool {
    name.parse().is_ok_and(|index: usize| index < regex.captures_len())
        || regex.capture_names().any(|group| group == Some(name))
}
