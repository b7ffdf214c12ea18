//! The grants that an action lacks, with those that the steps of a task lack.

use std::sync::Arc;

use crate::scope::Scope;

impl Scope {
    /// The grants that a call of `action` needs and lacks, each as the flag that would give it. Unlike
    /// in the [catalog](Self::catalog), a task lacks all that the actions which it can reach lack.
    pub fn missing_grants(&self, action: &str) -> Vec<String> {
        let (registry, action) = (self.registry(), Arc::<str>::from(action));
        let mut missing = Vec::new();
        for reached in registry.reach([&action].into_iter()) {
            missing.extend(reached.catalog_entry(false).missing_grants);
        }
        missing.sort();
        missing.dedup();
        missing
    }
}
