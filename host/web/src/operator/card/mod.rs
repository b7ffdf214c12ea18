//! The card of a call that waits: what it will do, and the forms that decide it.

mod answer;
mod inputs;
mod visible;

use askama::Template;
use planhost::journal::RunRecord;
use planhost::{Pending, PendingKind};

use self::answer::{Control, Field};
pub use self::answer::{Typed, read_answer};
use self::inputs::Members;
use self::visible::Visible;
use super::paging::address;
use crate::{facts, text};

/// How much markup the inputs of a card in a list may take. A larger call is decided on its own page.
const BRIEF_BYTES: usize = 8 << 10;
/// For a name or a line of a script, which say where a call is from and not what it does.
const MOST_LABEL_BYTES: usize = 200;

#[derive(Template)]
#[template(path = "operator/card.html", whitespace = "minimize")]
pub struct Card<'a> {
    run: &'a RunRecord,
    pending: &'a Pending,
    is_question: bool,
    /// Its number and its text.
    line: Option<(u32, &'a str)>,
    inputs: Members<'a>,
    /// The address of the call's own page, if only that shows all of it.
    review: Option<String>,
    question: &'a str,
    fields: Vec<Field>,
    complaint: Option<&'a str>,
    /// The inbox that a decision returns to, by its tenant.
    back: Option<&'a str>,
}

impl<'a> Card<'a> {
    /// For a list. It offers to approve or answer only if it shows all of the call.
    pub fn brief(run: &'a RunRecord, pending: &'a Pending, back: Option<&'a str>) -> Self {
        let (inputs, is_whole) = Members::within(&pending.inputs, BRIEF_BYTES);
        let path = format!("/runs/{}/pending", run.summary.run_id);
        let review = (!is_whole).then(|| address(&path, &[("id", &pending.id)]));
        Self { review, back, ..Self::new(run, pending, inputs, &Typed::default()) }
    }

    /// With every input whole. `misfit` is an answer that was refused, and why.
    pub fn whole(
        run: &'a RunRecord,
        pending: &'a Pending,
        misfit: Option<(&Typed, &'a str)>,
    ) -> Self {
        let (typed, complaint) = misfit.unzip();
        let (inputs, _) = Members::within(&pending.inputs, usize::MAX);
        Self { complaint, ..Self::new(run, pending, inputs, typed.unwrap_or(&Typed::default())) }
    }

    fn new(run: &'a RunRecord, pending: &'a Pending, inputs: Members<'a>, typed: &Typed) -> Self {
        let is_question = pending.kind == PendingKind::Question;
        // Inside a task or a loop, the line is that of the outermost call.
        let site = pending.step.split(['/', '[']).next().unwrap_or_default();
        let line = run.steps.iter().find(|step| &*step.id == site).and_then(|step| step.line);
        Self {
            run,
            pending,
            is_question,
            line: line.map(|line| (line, facts::line_text(&run.plan, line).unwrap_or_default())),
            inputs,
            review: None,
            question: pending.inputs["question"].as_str().unwrap_or_default(),
            fields: if is_question { answer::fields(pending, typed) } else { Vec::new() },
            complaint: None,
            back: None,
        }
    }

    fn label(&self, text: impl AsRef<str>) -> Visible<'static> {
        Visible::new(text.as_ref()).shortened(MOST_LABEL_BYTES)
    }

    fn visible<'t>(&self, text: &'t str) -> Visible<'t> {
        Visible::new(text)
    }

    fn started(&self) -> String {
        text::date(self.run.summary.started_at)
    }
}
