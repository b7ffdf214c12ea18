//! Sets up one tenant's view of a host.

use std::path::Path;
use std::sync::Arc;

use tokio::sync::Semaphore;

use crate::approval::approver;
use crate::host::Core;
use crate::scope::Policy;
use crate::{Approval, Error, Grants, Limits, Scope};

/// Sets up a [`Scope`]. It starts with the host's actions, settings and limits, and with no grants.
#[must_use]
pub struct ScopeBuilder {
    core: Arc<Core>,
    policy: Policy,
}

impl ScopeBuilder {
    pub(crate) fn new(core: Arc<Core>, host: &Policy) -> Self {
        let mut policy = Policy {
            grants: Grants::default(),
            plugin_grants: Some(Default::default()),
            ..host.clone()
        };
        policy.switches.push(Arc::default());
        Self { core, policy }
    }

    /// Shows only these actions: full names, or prefixes such as `fs.*`. Adds up.
    /// A task that is shown can still call the actions that are not.
    pub fn only(mut self, actions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.policy.only.get_or_insert_default().extend(actions.into_iter().map(Into::into));
        self
    }

    /// Grants these to every plugin that asks. Adds up.
    pub fn grants(mut self, grants: Grants) -> Self {
        self.policy.grants = self.policy.grants.and(grants);
        self
    }

    /// Grants these to one plugin, as far as it asks. Adds up.
    pub fn plugin_grants(mut self, plugin: &str, grants: Grants) -> Self {
        let own =
            self.policy.plugin_grants.get_or_insert_default().entry(plugin.to_owned()).or_default();
        *own = std::mem::take(own).and(grants);
        self
    }

    /// Adds or replaces one of a plugin's settings.
    pub fn setting(
        mut self,
        plugin: &str,
        key: impl Into<String>,
        value: impl Into<String>,
    ) -> Self {
        self.policy.settings.entry(plugin.to_owned()).or_default().insert(key.into(), value.into());
        self
    }

    /// Replaces these of the host's limits, and caps any plugin's own. Calls in flight count against
    /// the host's `concurrency` as well.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.policy.scope_limits = limits.or(self.policy.scope_limits);
        self
    }

    /// Where relative grants and plugins' relative paths start; itself relative to the host's directory.
    pub fn dir(mut self, dir: impl AsRef<Path>) -> Self {
        self.policy.site.dir.push(dir);
        self
    }

    /// As [`HostBuilder::approve`](crate::HostBuilder::approve). The host's hook is asked first.
    pub fn approve<F>(mut self, ask: impl Fn(Approval) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), String>> + Send + 'static,
    {
        self.policy.approvers.push(approver(ask));
        self
    }

    /// Compiles nothing. Fails on a grant or limit that cannot be used, or an unknown plugin's name.
    pub fn build(mut self) -> Result<Scope, Error> {
        let (policy, registry) = (&mut self.policy, self.core.registry());
        policy.scope_limits.validate().map_err(Error::Config)?;
        let mut named = policy
            .plugin_grants
            .iter()
            .flat_map(|by_plugin| by_plugin.keys())
            .chain(policy.settings.keys());
        if let Some(unknown) = named.find(|name| !registry.plugins.contains_key(name.as_str())) {
            return Err(Error::Unknown(unknown.clone()));
        }
        let concurrency = policy.limits().resolved().concurrency;
        if concurrency < policy.host_limits.resolved().concurrency {
            policy.slots.push(Arc::new(Semaphore::new(concurrency as usize)));
        }
        Ok(Scope::new(self.core, Arc::new(self.policy).view_of(registry)?, true))
    }
}
