//! The one thing that the executor knows how to call.

use futures::future::BoxFuture;
use planhost_plan::Value;

use crate::Failure;
use crate::execute::Link;
use crate::limits::Quotas;

/// Inputs or outputs, by the index of their port.
pub(crate) type Slots = Vec<Option<Value>>;

/// A plugin's action or a native one.
pub(crate) trait Callable: Send + Sync {
    /// Makes one attempt. The executor has validated the inputs, validates the outputs against their
    /// schemas, and never drops the future early: the callee ends soon after `link.cancellation()`
    /// fires or its time is up, and by then nothing that it began is still going on.
    fn call(&self, call: Call) -> BoxFuture<'_, Attempt>;
}

pub(crate) struct Call {
    pub inputs: Slots,
    /// The operator's limits, lowered by the step's.
    pub quotas: Quotas,
    pub link: Link,
}

/// What one attempt came to.
#[derive(Clone, Debug)]
pub(crate) struct Attempt {
    /// One slot for each declared output.
    pub result: Result<Slots, Failure>,
    pub fuel: u64,
}

impl From<Result<Slots, Failure>> for Attempt {
    fn from(result: Result<Slots, Failure>) -> Self {
        Self { result, fuel: 0 }
    }
}
