mod pattern;

/// Counts, splits, joins, searches and edits text.
#[planhost_sdk::plugin]
mod text {
    use planhost_sdk::{Outputs, Result};
    use regex::NoExpand;

    use crate::pattern;

    #[derive(Outputs)]
    struct Stats {
        /// How many pieces white space splits the text into.
        words: usize,
        /// How many lines it has. A line break at the end starts no new one.
        lines: usize,
        /// How many Unicode code points it has.
        chars: usize,
    }

    /// Counts words, lines and characters.
    #[action(pure, idempotent)]
    fn stats(
        /// The text to measure.
        text: &str,
    ) -> Stats {
        Stats {
            words: text.split_whitespace().count(),
            lines: text.lines().count(),
            chars: text.chars().count(),
        }
    }

    /// Splits text at each separator.
    #[action(pure, idempotent)]
    #[output(parts = "The pieces, empty ones too.")]
    fn split(
        /// The text to split.
        text: &str,
        /// Plain text. If it is empty, each character is a piece.
        separator: &str,
    ) -> Vec<String> {
        match separator {
            "" => text.chars().map(String::from).collect(),
            _ => text.split(separator).map(String::from).collect(),
        }
    }

    /// Splits text into lines, whether they end in LF or CRLF.
    #[action(pure, idempotent)]
    #[output(lines = "The lines, without their line breaks.")]
    fn lines(
        /// The text to split.
        text: &str,
    ) -> Vec<String> {
        text.lines().map(String::from).collect()
    }

    /// Joins pieces of text.
    #[action(pure, idempotent)]
    #[output(text = "The pieces as one text.")]
    fn join(
        /// The pieces.
        parts: Vec<String>,
        /// What goes between them.
        #[default("")]
        separator: &str,
    ) -> String {
        parts.join(separator)
    }

    /// Replaces every match of a regular expression.
    #[action(pure, idempotent)]
    #[output(text = "The text after the replacements.")]
    fn replace(
        /// The text to edit.
        text: &str,
        /// A regular expression, without look-around or backreferences.
        #[syntax("regex", unless = "literal")]
        pattern: &str,
        /// The replacement. `$1` or `${name}` is a group of the pattern, and `$$` a dollar sign.
        #[syntax("replacement")]
        with: &str,
        /// Whether `pattern` and `with` are plain text.
        #[default(false)]
        literal: bool,
    ) -> Result<String> {
        let regex = pattern::compile(pattern, literal)?;
        Ok(match literal {
            true => regex.replace_all(text, NoExpand(with)).into_owned(),
            false => regex.replace_all(text, pattern::replacement(with, &regex)).into_owned(),
        })
    }

    #[derive(Outputs)]
    struct Found {
        /// The text of each match, in order.
        matches: Vec<String>,
        /// Whether there is any match.
        found: bool,
    }

    /// Finds every match of a regular expression.
    #[action(pure, idempotent)]
    fn find(
        /// The text to search.
        text: &str,
        /// A regular expression, without look-around or backreferences.
        #[syntax("regex", unless = "literal")]
        pattern: &str,
        /// Whether `pattern` is plain text.
        #[default(false)]
        literal: bool,
    ) -> Result<Found> {
        let matches: Vec<_> = pattern::compile(pattern, literal)?
            .find_iter(text)
            .map(|m| m.as_str().into())
            .collect();
        Ok(Found { found: !matches.is_empty(), matches })
    }
}
