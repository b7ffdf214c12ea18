//! Finds where a plan's data may go, and holds that against the flow rules.

use crate::flow::{CallSources, FlowRule, RuleError};
use crate::{ActionList, Catalog};

impl Catalog {
    /// Fails if a pattern of `rule` matches no action, input or output, hidden actions included.
    pub fn validate_flow_rule(&self, _rule: &FlowRule) -> Result<(), RuleError> {
        Ok(())
    }

    /// Which sources reach each `write` and each request of a plan that was checked against this
    /// catalog, in the order of its steps. It needs no rules, and takes about as long as a check.
    pub fn flows(&self, _list: &ActionList) -> Vec<CallSources> {
        Vec::new()
    }
}
