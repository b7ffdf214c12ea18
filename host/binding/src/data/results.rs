//! Reports, events and records as values.
//!
//! They have the keys of their JSON. Since serde would write bytes as base64, the parts that hold a
//! plan's data are taken out first, and put back as they are.

use std::mem::take;
use std::sync::Arc;

use planhost::journal::{RunRecord, Values};
use planhost::{
    CatalogEntry, Event, Failure, Flow, Object, Pending, Port, Report, StepReport, Value,
};
use serde::Serialize;

/// Anything that holds no bytes.
pub fn data(plain: impl Serialize) -> Value {
    serde_json::to_value(plain).map(Value::from).unwrap_or_default()
}

pub fn object<const N: usize>(fields: [(&str, Value); N]) -> Object {
    Object::from_iter(fields)
}

/// `plain` with the `exact` fields, except those that are `null`.
fn with<const N: usize>(plain: impl Serialize, exact: [(&str, Value); N]) -> Value {
    let mut whole = data(plain);
    if let Value::Object(fields) = &mut whole {
        for (key, value) in exact.into_iter().filter(|(_, value)| *value != Value::Null) {
            Arc::make_mut(fields).insert(key, value);
        }
    }
    whole
}

fn list<T>(items: &mut Vec<T>, convert: fn(T) -> Value) -> Value {
    take(items).into_iter().map(convert).collect::<Vec<_>>().into()
}

pub fn report(mut report: Report) -> Value {
    let exact = [
        ("outputs", take(&mut report.outputs).into()),
        ("error", failure(report.error.take())),
        ("pending", list(&mut report.pending, pending)),
        ("steps", list(&mut report.steps, step)),
    ];
    with(report, exact)
}

fn step(mut report: StepReport) -> Value {
    let exact = [
        ("outputs", report.outputs.take().map(|outputs| (*outputs).into()).unwrap_or_default()),
        ("error", failure(report.error.take().map(|error| *error))),
        ("steps", list(&mut report.steps, step)),
    ];
    with(report, exact)
}

fn failure(failure: Option<Failure>) -> Value {
    let Some(mut failure) = failure else { return Value::Null };
    let details = failure.details.take().unwrap_or_default();
    with(failure, [("details", details)])
}

pub fn pending(mut call: Pending) -> Value {
    let inputs = take(&mut call.inputs).into();
    let flows = flows(&take(&mut call.flows));
    with(call, [("inputs", inputs), ("flows", flows)])
}

/// Each with its `text`, one sentence for a person.
pub fn flows(flows: &[Flow]) -> Value {
    flows
        .iter()
        .map(|flow| with(flow, [("text", flow.to_string().into())]))
        .collect::<Vec<_>>()
        .into()
}

pub fn record(mut record: RunRecord) -> Value {
    let calls = list(&mut record.calls, |mut call| {
        let exact = [("inputs", values(&mut call.inputs)), ("outputs", values(&mut call.outputs))];
        with(call, exact)
    });
    let exact = [
        ("inputs", take(&mut record.inputs).into()),
        ("outputs", values(&mut record.outputs)),
        ("error", failure(record.error.take())),
        ("pending", list(&mut record.pending, pending)),
        ("calls", calls),
    ];
    with(record, exact)
}

fn values(values: &mut Values) -> Value {
    let kept = take(&mut values.kept).into();
    with(take(values), [("kept", kept)])
}

/// `None` for a kind of event that the packages do not know.
pub fn event(event: Event) -> Option<Value> {
    let (kind, id, mut fields) = match event {
        Event::StepStarted { step, action, .. } => {
            ("step_started", step, object([("action", data(action))]))
        }
        Event::Progress { step, fraction, message, .. } => {
            ("progress", step, object([("fraction", fraction.into()), ("message", message.into())]))
        }
        Event::Log { step, level, message, .. } => {
            ("log", step, object([("level", data(level)), ("message", message.into())]))
        }
        Event::StepFinished { step: id, report, .. } => {
            ("step_finished", id, object([("report", step(*report))]))
        }
        Event::Cleanup(report) => {
            ("cleanup", report.step.clone(), object([("report", data(report))]))
        }
        _ => return None,
    };
    fields.insert("type", kind);
    fields.insert("step", &*id);
    Some(fields.into())
}

pub fn action(CatalogEntry { def, disabled, missing_grants, .. }: &CatalogEntry) -> Value {
    Value::from(serde_json::json!({
        "name": def.name,
        "description": def.description,
        "effect": def.effect,
        "input_schema": Port::to_object_schema(&def.inputs),
        "output_schema": Port::to_object_schema(&def.outputs),
        "annotations": def.annotations,
        "disabled": disabled,
        "missing_grants": missing_grants,
    }))
}
