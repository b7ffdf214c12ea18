//! Finds the plan in a reply, among prose, code fences and reasoning. Where that takes a guess, it refuses.

use super::dialect::{self, Likeness};
use super::json::Document;
use super::scan::{self, Failure};
use crate::Source;
use crate::diagnostic::{Code, Log};
use crate::source::{Flaw, Span};

const REASONING_TAGS: [&str; 4] = ["think>", "thinking>", "reasoning>", "thought>"];

pub(crate) fn extract(source: &Source, log: &mut Log) -> Option<Document> {
    let refusal = match source.flaw() {
        Some(Flaw::TooLarge) => Refusal::new(
            Code::TooLarge,
            0,
            format!("the plan is larger than {} MiB", Source::MAX_BYTES >> 20),
        ),
        Some(Flaw::Encoding(offset)) => Refusal::new(
            Code::Syntax,
            offset,
            "these bytes are neither UTF-8 nor UTF-16; save the plan as UTF-8",
        ),
        None => match Search::new(source).run() {
            Ok(document) => return Some(document),
            Err(refusal) => refusal,
        },
    };
    log.error(refusal.code, Span::new(refusal.offset, refusal.offset), refusal.message);
    None
}

struct Refusal {
    code: Code,
    offset: usize,
    message: String,
}

impl Refusal {
    fn new(code: Code, offset: usize, message: impl ToString) -> Self {
        Self { code, offset, message: message.to_string() }
    }

    fn of(failure: Failure) -> Self {
        Self::new(failure.code(), failure.offset, failure)
    }
}

#[derive(Default)]
struct Findings {
    best: Option<(Likeness, Document)>,
    /// Where a different plan begins that is as likely as the best.
    rival: Option<usize>,
    /// A candidate that cannot be read: it may be the plan that was meant.
    broken: Option<Failure>,
    cut_off: Option<usize>,
    /// Broken JSON that names no action, and matters only if nothing else is found.
    stray: Option<Failure>,
}

struct Search<'a> {
    source: &'a Source,
    text: &'a str,
    /// Where the text's first token stands.
    first: usize,
    scratch: Document,
    findings: Findings,
}

impl<'a> Search<'a> {
    fn new(source: &'a Source) -> Self {
        let (text, scratch) = (source.text(), Document::new(source.shared_text()));
        Self {
            source,
            text,
            first: scan::skip_trivia(text, 0),
            scratch,
            findings: Findings::default(),
        }
    }

    fn run(mut self) -> Result<Document, Refusal> {
        let mut at = if self.text[self.first..].starts_with(['{', '[']) { self.first } else { 0 };
        while let Some(found) =
            self.text.as_bytes()[at..].iter().position(|byte| matches!(byte, b'{' | b'[' | b'<'))
        {
            let start = at + found;
            if self.text.as_bytes()[start] == b'<' {
                at = self.skip_reasoning(start)?;
                continue;
            }
            at = match scan::value(&mut self.scratch, self.text, start) {
                Ok(end)
                    if start == self.first
                        && scan::skip_trivia(self.text, end) == self.text.len() =>
                {
                    return Ok(self.scratch);
                }
                Ok(end) => {
                    self.weigh(start);
                    end
                }
                Err(failure) if failure.code() == Code::TooLarge => {
                    return Err(Refusal::of(failure));
                }
                Err(failure) => self.skip_broken(start, failure),
            };
        }
        self.findings.verdict()
    }

    fn skip_reasoning(&mut self, start: usize) -> Result<usize, Refusal> {
        let rest = &self.text[start + 1..];
        if closes_reasoning(&self.text.as_bytes()[start..]) {
            // Some servers leave the opening tag out: all before this was a draft.
            self.findings = Findings::default();
        } else if let Some(tag) = REASONING_TAGS.iter().find(|tag| rest.starts_with(**tag)) {
            let unclosed = || {
                Refusal::new(Code::Truncated, start, "the reply is cut off inside its reasoning")
            };
            return rest.find(&format!("</{tag}")).map(|end| start + end + 2).ok_or_else(unclosed);
        }
        Ok(start + 1)
    }

    fn weigh(&mut self, start: usize) {
        let Some(likeness) = dialect::likeness(self.scratch.root()) else { return };
        match &self.findings.best {
            Some((best, _)) if *best > likeness => {}
            Some((best, plan)) if *best == likeness => {
                if self.findings.rival.is_none() && !plan.root().same_as(self.scratch.root()) {
                    self.findings.rival = Some(start);
                }
            }
            _ => {
                let plan =
                    std::mem::replace(&mut self.scratch, Document::new(self.source.shared_text()));
                (self.findings.best, self.findings.rival) = (Some((likeness, plan)), None);
            }
        }
    }

    /// Notes a value that cannot be read, and says where to go on: past all of it, lest a part pass for the plan.
    fn skip_broken(&mut self, start: usize, failure: Failure) -> usize {
        let after = self.text[failure.offset..].trim_start();
        let starts_line = self.text[..start]
            .trim_end_matches([' ', '\t'])
            .chars()
            .next_back()
            .is_none_or(|it| it == '\n');
        let opens_object = starts_line && self.text[start..].starts_with('{');
        if !(opens_object
            || opens_like_json(&self.text[start..])
            || starts_line && after.is_empty())
        {
            if start == self.first {
                self.findings.stray = Some(failure);
            }
            return failure.offset.max(start + 1);
        }
        let end = loose_end(self.text, start).max(failure.offset);
        let mentions = |test: fn(&str) -> bool| keys_in(&self.text[start..end]).any(test);
        let names_action = mentions(dialect::is_action_key);
        if after.is_empty()
            || after.starts_with("```") && (names_action || mentions(dialect::is_steps_key))
        {
            self.findings.cut_off.get_or_insert(failure.offset);
        } else if names_action {
            self.findings.broken.get_or_insert(failure);
        } else {
            self.findings.stray.get_or_insert(failure);
        }
        end
    }
}

impl Findings {
    fn verdict(self) -> Result<Document, Refusal> {
        Err(match self {
            Self { cut_off: Some(offset), .. } => Refusal::new(
                Code::Truncated,
                offset,
                "the plan is cut off here; send it again, whole",
            ),
            Self { broken: Some(failure), .. } | Self { best: None, stray: Some(failure), .. } => {
                Refusal::of(failure)
            }
            Self { rival: Some(offset), .. } => Refusal::new(
                Code::MultiplePlans,
                offset,
                "a second, different plan begins here; give exactly one",
            ),
            Self { best: Some((_, plan)), .. } => return Ok(plan),
            _ => Refusal::new(Code::NoPlan, 0, dialect::NO_PLAN),
        })
    }
}

fn closes_reasoning(text: &[u8]) -> bool {
    text.strip_prefix(b"</")
        .is_some_and(|rest| REASONING_TAGS.iter().any(|tag| rest.starts_with(tag.as_bytes())))
}

/// Whether brackets and a key come first, which in prose they hardly do.
fn opens_like_json(text: &str) -> bool {
    let Some(inside) =
        text.trim_start_matches(|it: char| it == '[' || it.is_whitespace()).strip_prefix('{')
    else {
        return false;
    };
    let key = inside.trim_start();
    key.starts_with(['"', '\'', '“', '/', '#'])
        || key.trim_start_matches(is_word_character).starts_with(':')
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// The words that stand before a colon, quoted or not.
fn keys_in(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(':').filter_map(|piece| {
        let key = piece.strip_suffix(':')?.trim_end().trim_end_matches(['"', '\'', '”']);
        Some(&key[key.trim_end_matches(is_word_character).len()..])
    })
}

/// Where broken JSON ends: at its closing bracket, or else where its code fence or its reasoning does.
fn loose_end(text: &str, start: usize) -> usize {
    let bytes = text.as_bytes();
    let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
    for at in start..bytes.len() {
        match bytes[at] {
            b'\n' => in_string = false,
            _ if escaped => {}
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => return at + 1,
            b'}' | b']' => depth -= 1,
            _ if bytes[at..].starts_with(b"```") || closes_reasoning(&bytes[at..]) => return at,
            _ => {}
        }
        escaped = in_string && !escaped && bytes[at] == b'\\';
    }
    bytes.len()
}
