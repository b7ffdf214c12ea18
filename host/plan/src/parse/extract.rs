//! Finds the plan in a reply, among prose, code fences and reasoning. Where that takes a guess, it refuses.

use super::broken::{self, Unparsed};
use super::dialect;
use super::json::{Document, Json};
use super::reasoning::{self, Marker};
use super::scan;
use super::shape::{self, Confidence};
use super::syntax_error::SyntaxError;
use super::{duplicates, verbatim};
use crate::Source;
use crate::diagnostic::{Code, Log};
use crate::options::ReplyRules;
use crate::source::{Span, Unreadable};

pub(crate) fn extract(source: &Source, rules: ReplyRules, log: &mut Log) -> Option<Document> {
    let refusal = match source.unreadable() {
        Some(Unreadable::TooLarge) => Refusal::new(
            Code::TooLarge,
            0,
            format!("the plan is larger than {} MiB", Source::MAX_BYTES >> 20),
        ),
        Some(Unreadable::Encoding { offset, message }) => {
            Refusal::new(Code::Syntax, *offset, message)
        }
        None => match Search::new(source, rules).find_plan() {
            Ok(document) => return Some(document),
            Err(refusal) => refusal,
        },
    };
    log.error(refusal.code, Span::new(refusal.offset, refusal.offset), refusal.message);
    None
}

/// Every whole object or array outside reasoning, a plan or not, that has no duplicate key.
pub(crate) fn values(source: &Source) -> Vec<serde_json::Value> {
    let mut search = Search { keeps_values: true, ..Search::new(source, ReplyRules::default()) };
    if source.unreadable().is_none() && search.run().is_ok() {
        search.findings.values
    } else {
        Vec::new()
    }
}

fn unambiguous(json: Json<'_>) -> Option<serde_json::Value> {
    let mut log = Log::default();
    duplicates::report_all(json, &mut log);
    verbatim(json, &mut log).filter(|_| log.errors() == 0).map(|value| value.to_json())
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

    fn of(error: SyntaxError) -> Self {
        Self::new(error.code(), error.offset, error)
    }
}

#[derive(Default)]
struct Findings {
    best: Option<(Confidence, Document)>,
    /// Where a different plan begins that is as likely as the best.
    second_plan: Option<usize>,
    /// A candidate that cannot be read: it may be the plan that was meant.
    broken: Option<SyntaxError>,
    cut_off: Option<SyntaxError>,
    /// Broken JSON that names no action, and matters only if nothing else is found.
    other_json: Option<SyntaxError>,
    /// Every whole value, where the caller asks for them.
    values: Vec<serde_json::Value>,
}

struct Search<'a> {
    source: &'a Source,
    text: &'a str,
    rules: ReplyRules,
    /// Where the text's first token stands.
    first: usize,
    scratch: Document,
    findings: Findings,
    keeps_values: bool,
}

impl<'a> Search<'a> {
    fn new(source: &'a Source, rules: ReplyRules) -> Self {
        let (text, scratch) = (source.text(), Document::new(source.shared_text()));
        Self {
            source,
            text,
            rules,
            first: scan::skip_trivia(text, 0),
            scratch,
            findings: Findings::default(),
            keeps_values: false,
        }
    }

    fn find_plan(mut self) -> Result<Document, Refusal> {
        self.run()?;
        self.findings.verdict()
    }

    fn run(&mut self) -> Result<(), Refusal> {
        let bytes = self.text.as_bytes();
        let unclosed = |start| {
            Refusal::new(Code::Truncated, start, "the reply is cut off inside its reasoning")
        };
        let mut at = match reasoning::leading(self.text, self.rules) {
            Some(Marker::Block(length)) => length,
            Some(Marker::Unclosed) => return Err(unclosed(0)),
            _ if self.text[self.first..].starts_with(['{', '[']) => self.first,
            _ => 0,
        };
        let may_matter = |byte: &u8| matches!(byte, b'{' | b'[') || reasoning::may_start(*byte);
        while let Some(found) = bytes[at..].iter().position(may_matter) {
            let start = at + found;
            at = match reasoning::marker(&bytes[start..], self.rules) {
                Some(Marker::Block(length)) => start + length,
                Some(Marker::Unclosed) => return Err(unclosed(start)),
                Some(Marker::End) => {
                    self.findings = Findings::default();
                    start + 1
                }
                None if matches!(bytes[start], b'{' | b'[') => self.read(start)?,
                None => start + 1,
            };
        }
        Ok(())
    }

    /// Reads the value at `start`, and says where to go on.
    fn read(&mut self, start: usize) -> Result<usize, Refusal> {
        let end = match scan::value(&mut self.scratch, self.text, start) {
            Ok(end) => end,
            Err(error) if error.code() == Code::TooLarge => return Err(Refusal::of(error)),
            Err(error) => return Ok(self.skip_broken(start, error)),
        };
        if self.keeps_values {
            self.findings.values.extend(unambiguous(self.scratch.root()));
        }
        // A value that stands alone is the plan, and its faults are a plan's.
        if start == self.first && scan::skip_trivia(self.text, end) == self.text.len() {
            self.consider(start, Confidence::Sure);
            return Ok(self.text.len());
        }
        if let Some(confidence) = shape::confidence(self.scratch.root(), self.rules) {
            if confidence == Confidence::Sure && broken::json_continues(self.text, end) {
                let expected = "the plan to go on; a bracket too many closes it here";
                self.findings.broken.get_or_insert(SyntaxError::new(end - 1, expected));
            }
            self.consider(start, confidence);
        }
        Ok(end)
    }

    fn consider(&mut self, start: usize, confidence: Confidence) {
        match &self.findings.best {
            Some((best, _)) if *best > confidence => {}
            Some((best, plan)) if *best == confidence => {
                if self.findings.second_plan.is_none() && !plan.root().same_as(self.scratch.root())
                {
                    self.findings.second_plan = Some(start);
                }
            }
            _ => {
                let plan =
                    std::mem::replace(&mut self.scratch, Document::new(self.source.shared_text()));
                (self.findings.best, self.findings.second_plan) = (Some((confidence, plan)), None);
            }
        }
    }

    fn skip_broken(&mut self, start: usize, mut error: SyntaxError) -> usize {
        // A broken draft takes the bracket of a following `[/THINK]` for the start of an array.
        if error.offset > start + 1
            && reasoning::ends(&self.text.as_bytes()[error.offset - 1..], self.rules)
        {
            error.offset -= 1;
        }
        let (unparsed, end) = broken::examine(self.text, start, error, self.rules);
        let finding = match unparsed {
            Unparsed::Prose if start != self.first => return end,
            Unparsed::Prose | Unparsed::OtherJson => &mut self.findings.other_json,
            Unparsed::Plan => &mut self.findings.broken,
            Unparsed::CutOff => &mut self.findings.cut_off,
        };
        finding.get_or_insert(error);
        end
    }
}

impl Findings {
    fn verdict(self) -> Result<Document, Refusal> {
        Err(match self {
            Self { cut_off: Some(error), .. } => Refusal::new(
                Code::Truncated,
                error.offset,
                "the plan is cut off here; send it again, whole",
            ),
            Self { broken: Some(error), .. } | Self { best: None, other_json: Some(error), .. } => {
                Refusal::of(error)
            }
            Self { second_plan: Some(offset), .. } => Refusal::new(
                Code::MultiplePlans,
                offset,
                "a second, different plan begins here; give exactly one",
            ),
            Self { best: Some((_, plan)), .. } => return Ok(plan),
            _ => Refusal::new(Code::NoPlan, 0, dialect::NO_PLAN),
        })
    }
}
