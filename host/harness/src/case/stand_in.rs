//! Actions that a case puts in the place of real ones.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;
use planhost::{Action, Effect, Failure, Host, Object, Port, Schema, Source, Value};
use planhost_plan::reply;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::error::Problem;
use crate::notation::{self, Table};

/// One `[stand_ins."name"]` table of a case.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StandIn {
    #[serde(default)]
    outputs: Table,
    error: Option<String>,
}

/// The inputs of each call, by the stand-in's name.
#[derive(Default)]
pub struct Received(BTreeMap<String, Arc<Mutex<Vec<Json>>>>);

impl Received {
    pub fn by(&self, name: &str) -> Option<Vec<Json>> {
        self.0.get(name).map(|calls| calls.lock().clone())
    }

    pub fn clear(&self) {
        for calls in self.0.values() {
            calls.lock().clear();
        }
    }
}

pub async fn install(
    stand_ins: &BTreeMap<String, StandIn>,
    host: &Host,
    plan: &Source,
) -> Result<Received, Problem> {
    let mut received = Received::default();
    for (name, stand_in) in stand_ins {
        let calls = received.0.entry(name.clone()).or_default().clone();
        stand_in
            .install(name, host, plan, calls)
            .await
            .map_err(|problem| problem.at(format_args!("stand_ins.{name:?}")))?;
    }
    Ok(received)
}

impl StandIn {
    async fn install(
        &self,
        name: &str,
        host: &Host,
        plan: &Source,
        calls: Arc<Mutex<Vec<Json>>>,
    ) -> Result<(), Problem> {
        let answer: Result<Object, Failure> = match &self.error {
            Some(code) => Err(Failure::new(code, "the stand-in fails")),
            None => Ok(notation::decode_table(&self.outputs)?
                .into_iter()
                .map(|(k, v)| (k, Value::from(v)))
                .collect()),
        };
        let real = host.action(name).def();
        // Nothing lists the inputs that a script gives to an action which is not loaded.
        let takes_any = real.is_none() && reply::script(plan).is_some();
        let act = move |inputs: Object, _| {
            let collected = inputs.iter().next().filter(|_| takes_any);
            calls.lock().push(collected.map_or_else(|| json!(inputs), |(_, all)| json!(all)));
            std::future::ready(answer.clone())
        };
        // The stand-in takes the ports of the real action, so it cannot give what that never would.
        if let Some(real) = real {
            let (inputs, outputs) =
                (Port::to_object_schema(&real.inputs), Port::to_object_schema(&real.outputs));
            return Ok(host
                .replace(Action::dynamic(name, inputs, outputs, act).effect(real.effect))
                .await?);
        }
        let inputs = if takes_any {
            let mut any = Port::new("any", Schema::any());
            (any.required, any.collects_others) = (false, true);
            Port::to_object_schema(&[any])
        } else {
            let mut inputs = BTreeSet::new();
            let plan = super::plain_json(plan, "a stand-in for an action that is not loaded")?;
            argument_names(&plan, name, &mut inputs);
            json!({"type": "object", "properties": untyped(inputs)})
        };
        let names: Vec<_> = self.outputs.keys().collect();
        let outputs = json!({"type": "object", "required": names, "properties": untyped(self.outputs.keys())});
        Ok(host.add(Action::dynamic(name, inputs, outputs, act).effect(Effect::Write)).await?)
    }
}

fn untyped<'a>(names: impl IntoIterator<Item = &'a String>) -> Table {
    names.into_iter().map(|name| (name.clone(), json!({}))).collect()
}

/// The keys of every table in a step that names `action`: its arguments, however the plan spells `args`.
fn argument_names<'a>(plan: &'a Json, action: &str, names: &mut BTreeSet<&'a String>) {
    match plan {
        Json::Object(step) if step.values().any(|value| value == action) => {
            names.extend(step.values().filter_map(Json::as_object).flat_map(Table::keys));
        }
        Json::Object(table) => {
            table.values().for_each(|value| argument_names(value, action, names))
        }
        Json::Array(items) => items.iter().for_each(|item| argument_names(item, action, names)),
        _ => {}
    }
}
