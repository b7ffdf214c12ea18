//! The one thing that the executor knows how to call.

use std::sync::Arc;

use futures::future::BoxFuture;
pub(crate) use planhost_plan::call::{Attempt, Slots, by_name, by_port, validate};
use planhost_sandbox::GrantedPlugin;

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

/// A plugin, and the index of one of its actions.
pub(crate) struct PluginAction(pub Arc<GrantedPlugin>, pub usize);

impl Callable for PluginAction {
    fn call(&self, Call { inputs, quotas, link }: Call) -> BoxFuture<'_, Attempt> {
        Box::pin(async move { self.0.invoke(self.1, &inputs, quotas, Arc::new(link)).await })
    }
}
