//! Finds the plan in a reply, among prose, code fences and reasoning. Where that takes a guess, it refuses.

use super::broken::{self, REASONING_TAGS, Unparsed};
use super::dialect::{self, Confidence};
use super::json::{Document, Json};
use super::scan;
use super::syntax_error::SyntaxError;
use super::{duplicates, verbatim};
use crate::Source;
use crate::diagnostic::{Code, Log};
use crate::source::{Span, Unreadable};

pub(crate) fn extract(source: &Source, log: &mut Log) -> Option<Document> {
    let refusal = match source.unreadable() {
        Some(Unreadable::TooLarge) => Refusal::new(
            Code::TooLarge,
            0,
            format!("the plan is larger than {} MiB", Source::MAX_BYTES >> 20),
        ),
        Some(Unreadable::Encoding { offset, message }) => {
            Refusal::new(Code::Syntax, *offset, message)
        }
        None => match Search::new(source).find_plan() {
            Ok(document) => return Some(document),
            Err(refusal) => refusal,
        },
    };
    log.error(refusal.code, Span::new(refusal.offset, refusal.offset), refusal.message);
    None
}

/// Every whole object or array outside reasoning, a plan or not, that has no duplicate key.
pub(crate) fn values(source: &Source) -> Vec<serde_json::Value> {
    let mut search = Search { keeps_values: true, ..Search::new(source) };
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
    /// Where the text's first token stands.
    first: usize,
    scratch: Document,
    findings: Findings,
    keeps_values: bool,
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
            keeps_values: false,
        }
    }

    fn find_plan(mut self) -> Result<Document, Refusal> {
        self.run()?;
        self.findings.verdict()
    }

    fn run(&mut self) -> Result<(), Refusal> {
        let bytes = self.text.as_bytes();
        let mut at = if self.text[self.first..].starts_with(['{', '[']) { self.first } else { 0 };
        while let Some(found) =
            bytes[at..].iter().position(|byte| matches!(byte, b'{' | b'[' | b'<'))
        {
            let start = at + found;
            at = if bytes[start] == b'<' { self.skip_reasoning(start)? } else { self.read(start)? };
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
        if let Some(confidence) = dialect::confidence(self.scratch.root()) {
            if confidence == Confidence::Sure && broken::json_continues(self.text, end) {
                let expected = "the plan to go on; a bracket too many closes it here";
                self.findings.broken.get_or_insert(SyntaxError::new(end - 1, expected));
            }
            self.consider(start, confidence);
        }
        Ok(end)
    }

    fn skip_reasoning(&mut self, start: usize) -> Result<usize, Refusal> {
        let rest = &self.text[start + 1..];
        if broken::closes_reasoning(&self.text.as_bytes()[start..]) {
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

    fn skip_broken(&mut self, start: usize, error: SyntaxError) -> usize {
        let (unparsed, end) = broken::examine(self.text, start, error);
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
