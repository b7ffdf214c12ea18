//! One action, by name.

use std::sync::Arc;
use std::time::Duration;

use planhost_plan::{ActionDef, Object, Source, Value};
use serde_json::{Map, json};

use crate::{Run, RunHandle, Scope};

/// A plugin's action, a native action or a task, as one scope sees it.
#[derive(Clone)]
pub struct ActionHandle {
    pub(crate) scope: Scope,
    pub(crate) name: Arc<str>,
}

impl ActionHandle {
    /// Whether the scope has an action of exactly this name, disabled or not.
    pub fn exists(&self) -> bool {
        self.def().is_some()
    }

    /// Its description, ports and effect.
    pub fn def(&self) -> Option<Arc<ActionDef>> {
        self.scope.view().visible(&self.name).map(|bound| bound.def.clone())
    }

    /// Calls it as a plan of one step, with the fields of `inputs`. Await the result for the report,
    /// which is `rejected` if the action or an input does not exist.
    pub fn run(&self, inputs: impl Into<Value>) -> Run {
        Run::of_action(self.scope.clone(), self.name.clone()).inputs(inputs)
    }

    /// As [`run`](Self::run), in the background.
    pub fn start(&self, inputs: impl Into<Value>) -> RunHandle {
        self.run(inputs).start()
    }

    /// Has new plans that call it rejected, and calls in runs under way fail with `disabled`.
    /// On a host this holds for all of its scopes; on a scope, for that scope alone.
    pub fn disable(&self) {
        self.scope.switches().set_disabled(&self.name, true);
    }

    /// Undoes [`disable`](Self::disable), and closes the circuit breaker.
    pub fn enable(&self) {
        self.scope.switches().set_disabled(&self.name, false);
    }

    /// After `failures` failed calls in a row, calls fail at once with `disabled`. After each `pause`
    /// one call is let through, and if it succeeds so are the rest.
    pub fn circuit_breaker(&self, failures: u32, pause: Duration) {
        self.scope.switches().of(&self.name).set_breaker(failures, pause);
    }
}

/// The plan that calls `action` once, and its inputs. Values stay out of the text, so they stay data.
pub(crate) fn plan_for(action: &str, given: &Object) -> (Source, Object) {
    let is_plain = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let (mut declared, mut args, mut inputs) = (Map::new(), Map::new(), Object::default());
    for (index, (port, value)) in given.iter().enumerate() {
        let name = if is_plain(port) { port.to_owned() } else { format!("input-{index}") };
        declared.insert(name.clone(), json!({}));
        args.insert(port.to_owned(), format!("ref:$inputs.{name}").into());
        inputs.insert(name, value.clone());
    }
    let id = action.rsplit('.').next().filter(|bare| is_plain(bare)).unwrap_or("call");
    (
        Source::from(
            &json!({"inputs": declared, "steps": [{"id": id, "action": action, "args": args}]}),
        ),
        inputs,
    )
}
