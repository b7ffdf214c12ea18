//! The short report, cut to its budget.

use std::sync::Arc;

use planhost::Report;
use planhost::journal::RunRecord;
use planhost_plan::text::shorten;
use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use super::budget::Budget;
use super::facts::Facts;

const MAX_DIAGNOSTICS: usize = 10;
/// How much is shown of a message or a question that does not fit whole.
const SHORT_BYTES: usize = 80;

/// The short report of a run of `plan`, which is the plan's text: `run_id`, `status`, `outputs`,
/// `error`, `pending`, `diagnostics` and `writes`; and if there are any, `in_doubt`, `warnings`,
/// `cleanup_failed` and `cut`, which says what was left out.
pub fn report(report: &Report, plan: &str, budget: Budget) -> Json {
    fitted(&Facts::of_report(report, plan), budget)
}

/// As [`report`], for a run in the journal.
pub fn recorded_report(record: &RunRecord, budget: Budget) -> Json {
    fitted(&Facts::of_record(record), budget)
}

/// The `diagnostics` and `error` of a plan that has not run, and the `status` `ok` or `rejected`.
pub fn verdict(unstarted: &Report, budget: Budget) -> Json {
    let mut verdict = report(unstarted, "", budget);
    if let Some(fields) = verdict.as_object_mut() {
        fields.retain(|key, _| matches!(key.as_str(), "status" | "error" | "diagnostics" | "cut"));
    }
    if unstarted.succeeded() {
        verdict["status"] = "ok".into();
    }
    verdict
}

/// The keys and the notes on what is cut take room too, so the parts get less until all of it fits.
fn fitted(facts: &Facts<'_>, budget: Budget) -> Json {
    let mut left = budget.bytes();
    let mut step = 256;
    loop {
        let mut room = Room { budget, left, cut: Vec::new() };
        let mut reply = fill(facts, &mut room);
        if budget.fits(&reply) {
            return reply;
        }
        if left == 0 {
            reply["cut"] = json!(["most of it: raise reply_kb"]);
            if let Some(error) = reply.get_mut("error") {
                *error = json!({"code": error["code"], "message": "…"});
            }
            return reply;
        }
        left = left.saturating_sub(step);
        step *= 2;
    }
}

/// Takes the parts in the order of their importance.
fn fill(facts: &Facts<'_>, room: &mut Room) -> Json {
    let error = facts.error.as_ref().map(|error| room.error(error));
    let pending = room.pending(&facts.pending);
    let in_doubt = room.first(&Vec::from_iter(&facts.in_doubt), usize::MAX, "in_doubt");
    let writes = room.first(&Vec::from_iter(&facts.writes), usize::MAX, "writes");
    let diagnostics = room.first(&facts.diagnostics, MAX_DIAGNOSTICS, "diagnostics");
    let warnings = room.first(&facts.warnings, usize::MAX, "warnings");
    let outputs = room.outputs(facts);

    let mut reply = json!({"run_id": facts.run_id, "status": facts.status, "outputs": outputs});
    if let Some(error) = error {
        reply["error"] = error;
    }
    reply["pending"] = pending.into();
    reply["diagnostics"] = json!(diagnostics);
    reply["writes"] = by_action(&writes);
    if !in_doubt.is_empty() {
        reply["in_doubt"] = by_action(&in_doubt);
    }
    if !warnings.is_empty() {
        reply["warnings"] = warnings.into();
    }
    if facts.cleanup_failed {
        reply["cleanup_failed"] = true.into();
    }
    if facts.is_masked {
        room.cut.push("data between steps: return what you need to see".to_owned());
    }
    if !room.cut.is_empty() {
        reply["cut"] = json!(room.cut);
    }
    reply
}

fn by_action(counts: &[(&Arc<str>, &u64)]) -> Json {
    counts.iter().map(|(action, count)| (action.to_string(), **count)).collect()
}

struct Room {
    budget: Budget,
    left: usize,
    cut: Vec<String>,
}

impl Room {
    fn take(&mut self, part: &impl Serialize) -> bool {
        let left = self.left.checked_sub(self.budget.cost(part));
        self.left = left.unwrap_or(self.left);
        left.is_some()
    }

    /// The first parts that fit, and no more than `most`.
    fn first<T: Clone + Serialize>(&mut self, parts: &[T], most: usize, name: &str) -> Vec<T> {
        let kept: Vec<T> =
            parts.iter().take(most).take_while(|it| self.take(it)).cloned().collect();
        self.note_rest(parts.len(), kept.len(), name);
        kept
    }

    fn note_rest(&mut self, all: usize, kept: usize, name: &str) {
        if kept < all {
            self.cut.push(format!("{} of {all} {name}", all - kept));
        }
    }

    fn error(&mut self, error: &Json) -> Json {
        let mut error = error.clone();
        if !self.take(&error) {
            let message = error["message"].as_str().unwrap_or_default();
            error["message"] = shorten(message, SHORT_BYTES).into();
        }
        error
    }

    /// A call's id matters more than its inputs.
    fn pending(&mut self, pending: &[Json]) -> Vec<Json> {
        let mut kept = Vec::new();
        let mut shortened = 0;
        for call in pending {
            let mut call = call.clone();
            if !self.take(&call) {
                call["inputs"] = match call["inputs"]["question"].as_str() {
                    Some(question) => json!({"question": shorten(question, SHORT_BYTES)}),
                    None => json!({}),
                };
                if !self.take(&call) {
                    break;
                }
                shortened += 1;
            }
            kept.push(call);
        }
        if shortened > 0 {
            self.cut.push(format!("the inputs of {shortened} pending"));
        }
        self.note_rest(pending.len(), kept.len(), "pending");
        kept
    }

    /// An output is whole or absent, so that a part is never taken for all of it. The smallest are kept.
    fn outputs(&mut self, facts: &Facts<'_>) -> Map<String, Json> {
        let mut by_size: Vec<_> = facts.outputs.iter().enumerate().collect();
        by_size.sort_by_cached_key(|(_, output)| self.budget.cost(output));
        let fitting = by_size.iter().take_while(|(_, output)| self.take(output)).count();
        let (kept, others) = by_size.split_at_mut(fitting);
        kept.sort_by_key(|(place, _)| *place);
        if !others.is_empty() {
            let names = some_names(others.iter().map(|(_, (name, _))| *name));
            self.cut.push(format!("outputs {names}: read them with get_run's `output`"));
        }
        if !facts.lost_outputs.is_empty() {
            let names = some_names(facts.lost_outputs.iter().copied());
            self.cut.push(format!("outputs {names}: too large to keep"));
        }
        kept.iter().map(|(_, (name, value))| ((*name).to_owned(), value.to_json())).collect()
    }
}

fn some_names<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    const MOST: usize = 3;
    let more = names.len().saturating_sub(MOST);
    let shown: Vec<_> = names.take(MOST).map(|name| format!("`{}`", shorten(name, 40))).collect();
    if more == 0 { shown.join(", ") } else { format!("{} and {more} more", shown.join(", ")) }
}
