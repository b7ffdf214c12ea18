//! Text that refers to a step, an element or an input in some other tool's notation.

use std::ops::Range;

use super::Checker;
use crate::diagnostic::Code;
use crate::parse::{Json, Target, is_id_character};
use crate::syntax::Syntax;
use crate::text::{Clipped, Quoted};

#[derive(Clone, Copy, PartialEq)]
enum Notation {
    /// `${a}`, `{{a}}` or `${{a}}`.
    Template,
    /// `{a}`.
    Braces,
    /// `$a`.
    Dollar,
    /// `ref:a`, after other text.
    Prefix,
}

const OPENERS: [(&str, Notation); 5] = [
    ("${{", Notation::Template),
    ("${", Notation::Template),
    ("{{", Notation::Template),
    ("$", Notation::Dollar),
    ("{", Notation::Braces),
];

struct Lookalike<'t> {
    range: Range<usize>,
    notation: Notation,
    /// Such as `read.text`.
    path: &'t str,
    /// Whether braces stand right around the path, as in a placeholder and rarely in code.
    is_tight: bool,
    /// Whether the string holds nothing else.
    is_whole: bool,
}

impl<'t> Lookalike<'t> {
    /// Reads what stands around the `$`, `{` or `:` at `offset`.
    fn read(text: &'t str, offset: usize, whole_length: usize) -> Option<Self> {
        let rest = &text[offset..];
        let (start, notation, opened) = match OPENERS.iter().find(|(it, _)| rest.starts_with(it)) {
            Some((opener, notation)) => (offset, *notation, &rest[opener.len()..]),
            None => (text[..offset].strip_suffix("ref")?.len(), Notation::Prefix, &rest[1..]),
        };
        let is_braced = matches!(notation, Notation::Template | Notation::Braces);
        let inside = if is_braced { opened.trim_start_matches(' ') } else { opened };
        let inside =
            ["ref:", "steps."].iter().find_map(|it| inside.strip_prefix(it)).unwrap_or(inside);
        let length = inside.find(|it| !is_id_character(it) && it != '.').unwrap_or(inside.len());
        let path = inside[..length].trim_end_matches('.');
        if path.is_empty() {
            return None;
        }
        let mut after = &inside[path.len()..];
        let is_tight = !opened.starts_with(' ') && after.starts_with(['}', '[']);
        if is_braced {
            after = after.trim_start_matches(' ').trim_start_matches('}');
        }
        let range = start..text.len() - after.len();
        Some(Self { is_whole: range.len() == whole_length, range, notation, path, is_tight })
    }

    /// The first name of the path, and the second unless that is a number.
    fn names(&self) -> (&'t str, Option<&'t str>) {
        let mut names = self.path.split('.');
        (names.next().unwrap_or_default(), names.next().filter(|field| !is_number(field)))
    }

    /// Whether the notation is surely meant as a reference, if what it names exists. `$1` is a
    /// price, `$name` a shell's variable and `{1}` a repetition far more often than that.
    fn is_deliberate(&self) -> bool {
        let (name, field) = self.names();
        let is_fraction = is_number(name) && name != self.path;
        match self.notation {
            _ if field.is_some() => true,
            _ if is_fraction => false,
            Notation::Template => true,
            Notation::Braces => self.is_tight && (self.is_whole || !is_number(name)),
            Notation::Dollar => self.is_whole && !is_number(name),
            Notation::Prefix => false,
        }
    }
}

fn is_number(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_digit())
}

impl Checker<'_> {
    /// Reports the first look-alike in `text`, which stands at `offset` of the string `json`.
    /// Returns whether that was an error.
    pub(super) fn report_lookalike(&mut self, json: Json<'_>, text: &str, offset: usize) -> bool {
        if self.syntax.is_some_and(Syntax::may_resemble_references) {
            return false;
        }
        let marks = text.bytes().enumerate().filter(|(_, byte)| matches!(byte, b'$' | b'{' | b':'));
        for (at, _) in marks {
            let whole_length = json.as_str().map_or(0, str::len);
            let Some(found) = Lookalike::read(text, at, whole_length) else { continue };
            let Some(meant) = self.meaning_of(&found) else { continue };
            let (written, meant) = (Quoted(&text[found.range.clone()]), Clipped(&meant, 100));
            let (open, close) = if found.is_whole { ("", "") } else { ("{{", "}}") };
            let way_out = if text.len() == whole_length {
                r#", or keep the text with {"$literal": …}"#
            } else {
                ""
            };
            let message = format_args!(
                "{written} is plain text; write `{open}ref:{meant}{close}` to use the value{way_out}"
            );
            let span = json.span_of(offset + found.range.start..offset + found.range.end);
            self.log.error_unless_started(Code::LooksLikeReference, span, message);
            return !self.options.already_started;
        }
        false
    }

    /// What follows `ref:` in the reference that was meant, if what the text names exists.
    fn meaning_of(&self, found: &Lookalike<'_>) -> Option<String> {
        if found.notation == Notation::Braces && self.syntax == Some(Syntax::Glob) {
            return None;
        }
        let ((name, field), path) = (found.names(), found.path);
        let is_element = self.item.is_some() && matches!(name, "item" | "index");
        if is_element && (found.is_deliberate() || found.notation == Notation::Dollar) {
            return Some(format!("${path}"));
        }
        if !found.is_deliberate() {
            return None;
        }
        if self.names_step(found) {
            // As in GitHub's `steps.ID.outputs.NAME`.
            if let Some(output) = path[name.len()..].strip_prefix(".outputs.") {
                return Some(format!("{name}.{output}"));
            }
            return Some(if field.is_some() { path.into() } else { format!("{name}.OUTPUT") });
        }
        let path = path.strip_prefix("inputs.").or(path.strip_prefix("input.")).unwrap_or(path);
        let is_input = self.input_places.contains_key(path.split('.').next()?);
        is_input.then(|| format!("$inputs.{path}"))
    }

    fn names_step(&self, found: &Lookalike<'_>) -> bool {
        let (name, field) = found.names();
        let (Target::Step(step) | Target::Duplicate(step, _)) = self.plan.ids.find(name) else {
            return false;
        };
        // Among other text, `${1}` means no step that has a name of its own.
        if !found.is_whole && !self.plan.ids.contains(name) {
            return false;
        }
        let current = self.steps.len();
        match field {
            // `$1.txt` is a file name, unless step 1 has such an output.
            Some(field) if found.notation == Notation::Dollar && is_number(name) => {
                let action = self.steps.get(step).and_then(|step| self.callables.get(step.action));
                action.is_some_and(|action| action.outputs.find(field).is_some())
            }
            Some(_) => true,
            None if is_number(name) => step < current,
            None => step != current,
        }
    }
}
