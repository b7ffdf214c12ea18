//! A script's lines, each with the call sites on it.

use planhost::journal::RunRecord;

use crate::facts;
use crate::text::plain;

/// So that a generated script still makes a page that opens.
const MOST_LINES: usize = 10_000;
const MOST_CHARS: usize = 1000;

pub struct Listing {
    pub lines: Vec<Line>,
    pub left_out: usize,
}

pub struct Line {
    pub text: String,
    /// Indices into the run's steps.
    pub sites: Vec<usize>,
    /// Whether the run failed here.
    pub failed: bool,
}

impl Listing {
    /// `None` unless the run's plan is a script.
    pub fn new(run: &RunRecord) -> Option<Self> {
        if !facts::is_script(run) {
            return None;
        }
        let line_of = |id: &str| run.steps.iter().find(|step| &*step.id == id)?.line;
        let failed = run.error.as_ref().and_then(|error| facts::failed_line(error, line_of));
        let mut texts = run.plan.lines();
        let mut lines = Vec::new();
        for (text, number) in texts.by_ref().take(MOST_LINES).zip(1..) {
            let text = plain(&planhost_plan::text::shorten(text, MOST_CHARS)).into_owned();
            lines.push(Line { text, sites: Vec::new(), failed: failed == Some(number) });
        }
        for (index, step) in run.steps.iter().enumerate() {
            let place = step.line.and_then(|line| (line as usize).checked_sub(1));
            if let Some(line) = place.and_then(|place| lines.get_mut(place)) {
                line.sites.push(index);
            }
        }
        Some(Self { lines, left_out: texts.count() })
    }
}
