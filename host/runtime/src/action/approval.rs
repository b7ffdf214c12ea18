//! Asking someone before a call is made.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::FutureExt;
use futures::future::BoxFuture;
use planhost_plan::flow::Flow;
use planhost_plan::{ActionDef, Object};

/// A call that is about to be made, with inputs that have passed validation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Approval {
    /// The run that it belongs to.
    pub run_id: String,
    /// The step's id; inside a task, the ids from the outermost step down, joined by `/`.
    pub step: Arc<str>,
    /// The action, with its name and effect.
    pub action: Arc<ActionDef>,
    /// Exactly what the action will get.
    pub inputs: Object,
    /// Where its data came from, if it breaks a `confirm` flow rule. The action may then be a task.
    pub flows: Vec<Flow>,
    needs_person: Arc<AtomicBool>,
    flows_confirmed: Arc<AtomicBool>,
}

impl Approval {
    pub(crate) fn new(
        run_id: String,
        step: Arc<str>,
        action: Arc<ActionDef>,
        inputs: Object,
        flows: Vec<Flow>,
    ) -> Self {
        let (needs_person, flows_confirmed) = (Arc::default(), Arc::default());
        Self { run_id, step, action, inputs, flows, needs_person, flows_confirmed }
    }

    /// Makes the call wait for a [person](crate::HostBuilder::person) too, once every hook has agreed.
    pub fn ask_a_person(&self) {
        self.needs_person.store(true, Ordering::Relaxed);
    }

    /// Approves the call's [`flows`](Self::flows) in a person's place. A hook's `Ok` alone does not,
    /// since a hook that was written for another purpose would let every flow through.
    pub fn confirm_flows(&self) {
        self.flows_confirmed.store(true, Ordering::Relaxed);
    }

    pub(crate) fn needs_person(&self) -> bool {
        self.needs_person.load(Ordering::Relaxed)
            || !(self.flows.is_empty() || self.flows_confirmed.load(Ordering::Relaxed))
    }
}

pub(crate) type Approver =
    Arc<dyn Fn(Approval) -> BoxFuture<'static, Result<(), String>> + Send + Sync>;

pub(crate) fn approver<F>(ask: impl Fn(Approval) -> F + Send + Sync + 'static) -> Approver
where
    F: Future<Output = Result<(), String>> + Send + 'static,
{
    Arc::new(move |request| ask(request).boxed())
}
