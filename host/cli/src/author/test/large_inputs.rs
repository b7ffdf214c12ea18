//! Finds an input that the journal knows only by its size among the run's other values.

use planhost::journal::{CallRecord, RunRecord, TooLarge};
use planhost::{Object, Value};
use planhost_web::facts;

/// The call's inputs. Each that was not kept gets a note, whether or not it is found.
pub fn all_inputs(run: &RunRecord, call: &CallRecord, notes: &mut Vec<String>) -> Object {
    let mut inputs = call.inputs.kept.clone();
    if call.inputs.too_large.is_empty() {
        return inputs;
    }
    let sources = sources(run, call);
    for lost in &call.inputs.too_large {
        let mut found = Vec::new();
        for (source, value) in &sources {
            search(value, lost, &mut |value| found.push((source, value)));
        }
        let outcome = match found.first() {
            Some((source, value)) if found.iter().all(|(_, other)| other == value) => {
                inputs.insert(lost.name.clone(), (*value).clone());
                format!("The case has the one value of that size in {source}")
            }
            _ => "Add it under [args]".into(),
        };
        let size = lost.summary.split(':').next().unwrap_or_default();
        notes.push(format!(
            "The input `{}` ({size}) was too large for the journal. {outcome}.",
            lost.name
        ));
    }
    inputs
}

/// All that the input can have come from, each with its description.
fn sources(run: &RunRecord, call: &CallRecord) -> Vec<(String, Value)> {
    // A step of a JSON plan names the steps that it takes values from.
    let step = run.steps.iter().find(|step| *step.id == call.step && step.line.is_none());
    let can_use = |other: &CallRecord| {
        let is_needed =
            |index: &usize| run.steps.get(*index).is_some_and(|it| *it.id == other.step);
        other.ended_us.is_some_and(|ended| ended <= call.started_us)
            && step.is_none_or(|step| step.needs.iter().any(is_needed))
    };
    let outputs = run.calls.iter().filter(|other| can_use(other)).map(|other| {
        (
            format!("the outputs of step `{}`", facts::call_name(other)),
            other.outputs.kept.clone().into(),
        )
    });
    let plan = serde_json::from_str(&run.plan).ok().map(|plan| ("the plan".into(), plan));
    outputs.chain([("the run's inputs".into(), run.inputs.clone().into())]).chain(plan).collect()
}

fn search<'a>(value: &'a Value, lost: &TooLarge, found: &mut dyn FnMut(&'a Value)) {
    let fields = value.as_object().into_iter().flat_map(|fields| fields.iter().map(|(_, it)| it));
    for part in fields.chain(value.as_array().unwrap_or_default()) {
        if lost.matches(part) {
            found(part);
        }
        search(part, lost, found);
    }
}
