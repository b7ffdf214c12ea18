//! References and templates inside text.

use std::borrow::Cow;

use super::ids::{Name, StepIds, StepName, Target, is_id_character};
use super::json::Json;
use super::plan::{Origin, Part, Reference, Selector, Term};
use crate::diagnostic::{Code, Log};
use crate::text::Quoted;

/// Where a reference goes wrong, and what should stand there.
struct Malformed(usize, &'static str);

pub(super) fn read_text<'a>(
    json: Json<'a>,
    text: &'a str,
    ids: &StepIds<'a>,
    log: &mut Log,
) -> Term<'a> {
    let mut reader = Reader { json, text, ids, at: 0 };
    let term = reader.whole().transpose().unwrap_or_else(|| reader.template());
    term.unwrap_or_else(|Malformed(offset, expected)| {
        let message =
            format_args!("the reference in {} is malformed: expected {expected}", Quoted(text));
        log.error(Code::Syntax, json.span_of(offset..text.len()), message);
        Term::Faulty
    })
}

struct Reader<'a, 'i> {
    json: Json<'a>,
    text: &'a str,
    ids: &'i StepIds<'a>,
    at: usize,
}

impl<'a> Reader<'a, '_> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        self.at += if found { prefix.len() } else { 0 };
        found
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|character| !test(character)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    /// The text as one reference, if it starts as one.
    fn whole(&mut self) -> Result<Option<Term<'a>>, Malformed> {
        Ok(self.reference("")?.map(Term::Reference))
    }

    fn template(&mut self) -> Result<Term<'a>, Malformed> {
        let (mut parts, mut plain_from) = (Vec::new(), 0);
        self.at = 0;
        while let Some(found) = self.rest().find('{') {
            let open = self.at + found;
            self.at = open + 1;
            if self.eat("{") {
                self.take_while(char::is_whitespace);
                if let Some(reference) = self.reference("}}")? {
                    self.push_plain(plain_from..open, &mut parts);
                    parts.push(Part::Reference(reference));
                    plain_from = self.at;
                } else {
                    self.at = open + 1;
                }
            }
        }
        if parts.is_empty() {
            return Ok(Term::Scalar(self.json));
        }
        self.push_plain(plain_from..self.text.len(), &mut parts);
        Ok(Term::Template(parts))
    }

    fn push_plain(&self, range: std::ops::Range<usize>, parts: &mut Vec<Part<'a>>) {
        if !range.is_empty() {
            parts.push(Part::Text(&self.text[range.clone()], range.start));
        }
    }

    /// Reads a reference up to and with `closer`, or to the text's end; `None` where this is plain text.
    fn reference(&mut self, closer: &str) -> Result<Option<Reference<'a>>, Malformed> {
        let start = self.at;
        let needs_output = self.eat("steps.");
        if !needs_output && !self.eat("ref:") {
            return Ok(None);
        }
        let spaced = !needs_output && !self.take_while(char::is_whitespace).is_empty();
        let id_start = self.at;
        self.eat("$");
        self.take_while(is_id_character);
        let name = Name {
            text: &self.text[id_start..self.at],
            span: self.json.span_of(id_start..self.at),
        };
        let origin = match name.text {
            "$inputs" => Origin::Inputs,
            "$item" => Origin::Item,
            "$index" => Origin::Index,
            id => Origin::Step(StepName::new(name, self.ids.find(id))),
        };
        let mut reference =
            Reference { span: name.span, origin, path: Default::default(), needs_output };
        let outcome = self.path(&mut reference).and_then(|()| {
            reference.span = self.json.span_of(start..self.at);
            self.close(closer)
        });
        let is_known = !matches!(origin, Origin::Step(StepName { target: Target::Unknown, .. }));
        let is_text = match (needs_output, is_known) {
            (true, true) => outcome.is_err() && reference.path.is_empty() && closer.is_empty(),
            (true, false) => outcome.is_err() || reference.path.is_empty() || name.text.is_empty(),
            (false, true) => false,
            (false, false) => spaced || id_start == self.text.len(),
        };
        match outcome {
            _ if is_text => Ok(None),
            _ if name.text.is_empty() => Err(Malformed(id_start, "a step's id")),
            // The unknown step is the first thing wrong.
            Err(_) if !is_known && closer.is_empty() => Ok(Some(reference)),
            outcome => outcome.map(|()| Some(reference)),
        }
    }

    fn close(&mut self, closer: &str) -> Result<(), Malformed> {
        let end = self.at;
        self.take_while(char::is_whitespace);
        match closer {
            "" if self.rest().is_empty() => Ok(()),
            "" => {
                Err(Malformed(end, "its end; inside other text, write it as {{ref:step.output}}"))
            }
            _ if self.eat(closer) => Ok(()),
            _ => Err(Malformed(end, "`}}`; a template holds one reference and nothing else")),
        }
    }

    fn path(&mut self, reference: &mut Reference<'a>) -> Result<(), Malformed> {
        loop {
            let start = self.at;
            let (selector, start) = if self.eat(".") {
                let name = self.take_while(|it| {
                    !it.is_whitespace() && !matches!(it, '.' | '[' | ']' | '{' | '}' | ',' | '|')
                });
                if name.is_empty() {
                    return Err(Malformed(start, "a name after `.`"));
                }
                (Selector::Name(name), start + 1)
            } else if self.eat("[") {
                let selector = self.bracketed().filter(|_| self.eat("]"));
                (selector.ok_or(Malformed(start, r#"[0], ["name"] or [$index]"#))?, start)
            } else {
                return Ok(());
            };
            reference.path.push((selector, self.json.span_of(start..self.at)));
        }
    }

    fn bracketed(&mut self) -> Option<Selector<'a>> {
        if self.eat("$index") {
            return Some(Selector::CurrentIndex);
        }
        let start = self.at;
        if self.eat("'") {
            let name = self.take_while(|it| it != '\'');
            return self.eat("'").then_some(Selector::Quoted(name.into()));
        }
        if !self.eat("\"") {
            return self.take_while(|it| it.is_ascii_digit()).parse().ok().map(Selector::Index);
        }
        loop {
            self.take_while(|it| !matches!(it, '"' | '\\'));
            if !(self.eat("\\\"") || self.eat("\\\\") || self.eat("\\")) {
                break;
            }
        }
        let quoted = self.eat("\"").then(|| &self.text[start..self.at])?;
        let name = &quoted[1..quoted.len() - 1];
        Some(Selector::Quoted(if name.contains('\\') {
            Cow::Owned(serde_json::from_str(quoted).ok()?)
        } else {
            name.into()
        }))
    }
}
