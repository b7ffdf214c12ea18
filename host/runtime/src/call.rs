//! The one thing that the executor knows how to call.

use futures::future::BoxFuture;
pub(crate) use planhost_plan::call::{Attempt, Slots, by_name, by_port, validate};

use crate::execute::Link;
use planhost_plan::call::ResolvedLimits;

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
    pub quotas: ResolvedLimits,
    pub link: Link,
}
