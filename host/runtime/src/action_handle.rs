//! One action, by name.

use std::sync::Arc;
use std::time::Duration;

use planhost_plan::{ActionDef, Value};

use crate::driver::Subject;
use crate::run::{Run, RunHandle};
use crate::scope::Scope;

/// A plugin's action, a native action or a task, as one scope sees it.
#[derive(Clone, Debug)]
pub struct ActionHandle {
    scope: Scope,
    name: Arc<str>,
}

impl Scope {
    /// One action or task, by its full name.
    pub fn action(&self, name: &str) -> ActionHandle {
        ActionHandle { scope: self.clone(), name: name.into() }
    }
}

impl ActionHandle {
    /// Whether the scope has an action of exactly this name, disabled or not.
    pub fn exists(&self) -> bool {
        self.def().is_some()
    }

    /// Its description, ports and effect.
    pub fn def(&self) -> Option<Arc<ActionDef>> {
        self.scope.registry().visible(&self.name).map(|action| action.def().clone())
    }

    /// Calls it as a plan of one step, with the fields of `inputs`. Await the result for the report,
    /// which is `rejected` if the action or an input does not exist.
    pub fn run(&self, inputs: impl Into<Value>) -> Run {
        Run::new(self.scope.clone(), Subject::Action(self.name.clone())).inputs(inputs)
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
