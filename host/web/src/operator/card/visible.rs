//! Text as markup in which every character can be seen.
//!
//! What would be invisible or reorder its neighbours becomes a `<mark>`, which no text can imitate.

use std::borrow::Cow;
use std::fmt;

use askama::filters::{Escaper as _, Html, HtmlSafe};
use icu_properties::props::{DefaultIgnorableCodePoint, GeneralCategory};
use icu_properties::{CodePointMapData, CodePointSetData};

/// A longer run could pass for the end of a text that has several lines.
const MOST_SPACES: usize = 40;
const MOST_TABS: usize = 8;
const MOST_LINE_BREAKS: usize = 3;

pub struct Visible<'a>(Cow<'a, str>);

impl<'a> Visible<'a> {
    pub fn new(text: impl Into<Cow<'a, str>>) -> Self {
        Self(text.into())
    }

    /// Its first `most_bytes`, with `…` after them if there is more.
    pub fn shortened(&self, most_bytes: usize) -> Visible<'static> {
        Visible::new(planhost_plan::text::shorten(&self.0, most_bytes))
    }

    /// The length of the markup.
    pub fn bytes(&self) -> usize {
        struct Counter(usize);
        impl fmt::Write for Counter {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                self.0 += text.len();
                Ok(())
            }
        }
        let mut counter = Counter(0);
        self.write(&mut counter).map_or(usize::MAX, |()| counter.0)
    }

    fn write(&self, out: &mut impl fmt::Write) -> fmt::Result {
        let has_lines = self.0.contains('\n');
        let mut rest = &*self.0;
        while let Some((start, character)) =
            rest.char_indices().find(|&(_, it)| it == ' ' || is_invisible(it))
        {
            let (before, from_run) = rest.split_at(start);
            let after = from_run.trim_start_matches(character);
            let count = (from_run.len() - after.len()) / character.len_utf8();
            let at_edge = from_run.len() == self.0.len() || after.is_empty();
            Html.write_escaped_str(&mut *out, before)?;
            match character {
                ' ' if !at_edge && count <= if has_lines { MOST_SPACES } else { 1 } => {
                    repeat(out, " ", count)?;
                }
                '\t' if !at_edge && has_lines && count <= MOST_TABS => repeat(out, "\t", count)?,
                // The style sheet draws an arrow in the element.
                '\n' if count <= MOST_LINE_BREAKS => repeat(out, "<i></i>\n", count)?,
                _ => mark(out, character, count)?,
            }
            rest = after;
        }
        Html.write_escaped_str(out, rest)
    }
}

impl fmt::Display for Visible<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f)
    }
}

impl HtmlSafe for Visible<'_> {}

fn repeat(out: &mut impl fmt::Write, markup: &str, count: usize) -> fmt::Result {
    (0..count).try_for_each(|_| out.write_str(markup))
}

fn mark(out: &mut impl fmt::Write, character: char, count: usize) -> fmt::Result {
    out.write_str("<mark>")?;
    match character {
        ' ' => out.write_str("space")?,
        '\t' => out.write_str("tab")?,
        '\n' => out.write_str("line break")?,
        '\r' => out.write_str("CR")?,
        _ => write!(out, "U+{:04X}", u32::from(character))?,
    }
    if count > 1 {
        write!(out, " ×{count}")?;
    }
    out.write_str(if character == '\n' { "</mark>\n" } else { "</mark>" })
}

fn is_invisible(character: char) -> bool {
    use GeneralCategory as Category;
    if character.is_ascii() {
        return character.is_ascii_control();
    }
    // Symbols that fonts draw blank: Braille's empty cell, an object's place, a null note head.
    matches!(character, '\u{2800}' | '\u{fffc}' | '\u{1d159}')
        || CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(character)
        || matches!(
            CodePointMapData::<Category>::new().get(character),
            Category::Control
                | Category::Format
                | Category::PrivateUse
                | Category::Unassigned
                | Category::SpaceSeparator
                | Category::LineSeparator
                | Category::ParagraphSeparator
        )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn markup(text: &str) -> String {
        let visible = Visible::new(text);
        assert_eq!(visible.bytes(), visible.to_string().len());
        visible.to_string()
    }

    #[test]
    fn what_cannot_be_seen_is_named() {
        for hidden in
            "\0\x1b\u{a0}\u{ad}\u{200b}\u{202e}\u{2066}\u{2800}\u{3164}\u{fe0f}\u{e0041}".chars()
        {
            let expected = format!("a<mark>U+{:04X}</mark>b", u32::from(hidden));
            assert_eq!(markup(&format!("a{hidden}b")), expected);
        }
        assert_eq!(markup("Grüße, 世界 שלום"), "Grüße, 世界 שלום");
    }

    #[test]
    fn white_space_is_named_where_it_could_be_missed() {
        assert_eq!(markup(" a b   c"), "<mark>space</mark>a b<mark>space ×3</mark>c");
        assert_eq!(markup("if a:\n    b\n"), "if a:<i></i>\n    b<i></i>\n");
        assert_eq!(markup(&format!("a{}b", "\n".repeat(99))), "a<mark>line break ×99</mark>\nb");
    }

    #[test]
    fn text_cannot_imitate_a_mark() {
        assert!(!markup("<mark>space</mark>").contains('<'));
    }
}
