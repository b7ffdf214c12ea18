//! A package's function as an action.

use std::collections::BTreeMap;
use std::sync::Arc;

use planhost::{Action, Catalog, Context, Effect, Failure, Object, Port, Trigger, Value};
use serde_json::{Value as Json, json};

use super::asking::CONFIRM;
use super::board::Board;
use crate::data::{Error, Params, object};

/// The action that a tool's declaration describes.
pub fn tool(board: &Arc<Board>, declared: &Params) -> Result<Action, Error> {
    let (key, name): (u64, String) = (declared.require("key")?, declared.require("name")?);
    let no_ports = || json!({"type": "object", "properties": {}, "additionalProperties": false});
    let inputs: Json = declared.get("input_schema")?.unwrap_or_else(no_ports);
    let outputs: Json = declared.get("output_schema")?.unwrap_or_else(no_ports);

    // A catalog forgives what the schemas of existing tools get wrong.
    let catalog = Catalog::from_tools(&[json!({"name": name, "inputSchema": inputs})]);
    let Some(def) = catalog.entries().next().map(|entry| entry.def.clone()) else {
        let faults = catalog.warnings().join("; ");
        return Err(Error::config(faults.trim_end_matches("; it is left out")));
    };
    let (inputs, board) = (Port::to_object_schema(&def.inputs), board.clone());
    let mut action = Action::dynamic(&name, inputs, outputs, move |inputs, context| {
        call(board.clone(), key, def.flatten_inputs(&inputs), context)
    });
    let annotations: Option<BTreeMap<String, String>> = declared.get("annotations")?;
    for (key, value) in annotations.unwrap_or_default() {
        action = action.annotate(key, value);
    }
    if declared.is_set(CONFIRM) {
        action = action.annotate(CONFIRM, "true");
    }
    Ok(action
        .describe(declared.get::<String>("description")?.unwrap_or_default())
        .effect(declared.get("effect")?.unwrap_or(Effect::Write))
        .limits(declared.get("limits")?.unwrap_or_default()))
}

async fn call(
    board: Arc<Board>,
    key: u64,
    inputs: Object,
    context: Context,
) -> Result<Object, Failure> {
    let call_key = context.call_key();
    let request = request_of(&board, &call_key);
    let fields =
        object([("tool", key.into()), ("inputs", inputs.into()), ("call_key", call_key.into())]);
    let mut job = board.post("call", request, fields, Some(context.clone()));
    let in_time = tokio::select! {
        biased;
        result = job.result() => Some(result),
        () = context.cancelled() => None,
    };
    let result = match in_time {
        Some(result) => result,
        None => {
            job.stop();
            job.result().await
        }
    };
    match result.failure() {
        Some(failure) => Err(failure),
        None => Ok(result.value("outputs").and_then(Value::as_object).cloned().unwrap_or_default()),
    }
}

/// A call's key starts with its run's id.
fn request_of(board: &Board, call_key: &str) -> Option<u64> {
    board.request_of(call_key.split('/').next()?)
}

/// Has the package get the job `hook` when the hook is due.
pub fn defer(
    board: &Arc<Board>,
    ticket: u64,
    hook: u64,
    label: &str,
    when: Trigger,
) -> Result<(), Failure> {
    let deferred = board.with_context(ticket, |context| {
        let (board, call_key) = (board.clone(), context.call_key());
        context.defer(label, when, async move || {
            let request = request_of(&board, &call_key);
            let mut job = board.post("hook", request, object([("hook", hook.into())]), None);
            job.result().await.failure().map_or(Ok(()), Err)
        })
    });
    deferred.unwrap_or_else(|| Err(Failure::new("cancelled", "the call has ended")))
}
