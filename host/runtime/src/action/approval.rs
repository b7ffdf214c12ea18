//! Asking someone before a call is made.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::FutureExt;
use futures::future::BoxFuture;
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
    needs_person: Arc<AtomicBool>,
}

impl Approval {
    pub(crate) fn new(
        run_id: String,
        step: Arc<str>,
        action: Arc<ActionDef>,
        inputs: Object,
    ) -> Self {
        Self { run_id, step, action, inputs, needs_person: Arc::default() }
    }

    /// Makes the call wait for a [person](crate::HostBuilder::person) too, once every hook has agreed.
    pub fn ask_a_person(&self) {
        self.needs_person.store(true, Ordering::Relaxed);
    }

    pub(crate) fn needs_person(&self) -> bool {
        self.needs_person.load(Ordering::Relaxed)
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
