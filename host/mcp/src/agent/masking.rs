//! Takes the data out of a message.
//!
//! A message may quote anything that its action was given or has read. So only what is known to be
//! no data is kept: the words of the plan's own text, and the fixed phrases of `phrases.txt`.

use std::cell::OnceCell;
use std::collections::HashSet;

use planhost::{Failure, FailureSource};
use planhost_plan::call::code;
use planhost_plan::text::{cut, one_line};

/// Stands for what was taken out.
pub const MASK: char = '…';
const PHRASES: &str = include_str!("phrases.txt");
const MAX_CHARS: usize = 400;
/// Of the punctuation between two words. More than that could be data too.
const MAX_PUNCTUATION: usize = 4;

/// The host's messages for these name limits and actions, and quote nothing else.
const QUOTE_NO_DATA: [&str; 5] =
    [code::CANCELLED, code::DISABLED, code::LIMIT_EXCEEDED, code::OUT_OF_FUEL, code::TIMEOUT];
/// Tells the sandbox's `denied`, which quotes a path or an address, from a person's refusal.
const DENIED_BY_SANDBOX: &str = "(the plugin then failed with ";

/// Masks the messages of one plan's run.
pub struct Masker<'a> {
    plan: &'a str,
    words: OnceCell<HashSet<&'a str>>,
}

impl<'a> Masker<'a> {
    pub fn new(plan: &'a str) -> Self {
        Self { plan, words: OnceCell::new() }
    }

    /// The failure's message, as far as it is no data.
    pub fn failure(&self, failure: &Failure) -> String {
        let is_refusal =
            failure.code == code::DENIED && !failure.message.contains(DENIED_BY_SANDBOX);
        let is_fixed = is_refusal || QUOTE_NO_DATA.contains(&failure.code.as_str());
        if failure.source == FailureSource::Host && is_fixed {
            return one_line(&failure.message, MAX_CHARS);
        }
        self.mask(failure.message.split(DENIED_BY_SANDBOX).next().unwrap_or_default().trim_end())
    }

    /// Whether the plan's text has this text in it.
    pub fn spells(&self, text: &str) -> bool {
        if text.contains(is_separator) {
            let quoted = serde_json::Value::from(text).to_string();
            return self.plan.contains(text) || self.plan.contains(&quoted);
        }
        text.is_empty() || self.words().contains(text)
    }

    /// `message` on one line, with one [`MASK`] for each run of words that may be data.
    pub fn mask(&self, message: &str) -> String {
        let line = one_line(cut(message, 2 * MAX_CHARS).0, MAX_CHARS);
        let (mut masked, mut rest) = (String::new(), line.as_str());
        loop {
            let (punctuation, words) = split_before(rest, |it| !is_separator(it));
            let punctuation = cut(punctuation, MAX_PUNCTUATION).0;
            let (word, after_word) = split_before(words, is_separator);
            if word.is_empty() {
                return masked + punctuation;
            }
            let known = longest_phrase(words).or_else(|| self.spells(word).then_some(word));
            if let Some(known) = known {
                masked.extend([punctuation, known]);
                rest = words.strip_prefix(known).unwrap_or_default();
                continue;
            }
            if !masked.ends_with(MASK) {
                masked += punctuation;
                masked.push(MASK);
            }
            rest = after_word;
        }
    }

    /// `row.name` gives `row` and `name` too.
    fn words(&self) -> &HashSet<&'a str> {
        self.words.get_or_init(|| {
            let plan = self.plan;
            let whole = plan.split(is_separator);
            whole.chain(plan.split(|it| is_separator(it) || it == '.')).collect()
        })
    }
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || "'\"`()[]{},:;=".contains(character)
}

fn split_before(text: &str, is_start: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(is_start).unwrap_or(text.len()))
}

/// The longest start of `text` that is a phrase.
fn longest_phrase(text: &str) -> Option<&str> {
    let lines = PHRASES.lines().filter(|line| !line.is_empty() && !line.starts_with("//"));
    let phrases = lines.flat_map(|line| line.split(" | "));
    let rests = phrases.filter_map(|phrase| strip_phrase(text, phrase));
    text.strip_suffix(rests.min_by_key(|rest| rest.len())?)
}

/// What follows `phrase` in `text`. A `#` in the phrase stands for digits.
fn strip_phrase<'t>(text: &'t str, phrase: &str) -> Option<&'t str> {
    let mut parts = phrase.split('#');
    let mut rest = text.strip_prefix(parts.next()?)?;
    for part in parts {
        let (digits, after) = split_before(rest, |it| !it.is_ascii_digit());
        rest = after.strip_prefix(part).filter(|_| !digits.is_empty())?;
    }
    (!rest.starts_with(|it: char| it.is_alphanumeric() || it == '_')).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::Masker;

    #[test]
    fn only_phrases_and_the_plans_own_words_are_kept() {
        let masker = Masker::new(r#"raise ValueError(f"bad row {row.name} in notes/a.csv")"#);
        for (message, masked) in [
            ("line 3: ValueError: bad row Ada Lovelace", "line 3: ValueError: bad row …"),
            ("KeyError: 'name'", "KeyError: 'name'"),
            ("notes/a.csv: {'pay': [91234, 'é']}", "notes/a.csv: {'…']}"),
            (
                "invalid literal for int() with base 10: '9x'",
                "invalid literal for int() with base 10: '…'",
            ),
            ("line 12b, lines, KeyErrors", "…"),
            ("row ;;;;;;;;;;;;", "row ;;;"),
            ("", ""),
        ] {
            assert_eq!(masker.mask(message), masked);
        }
    }
}
