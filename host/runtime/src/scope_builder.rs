//! Sets up one tenant's view of a host.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use planhost_plan::call::Limits;
use planhost_plan::flow::FlowRule;
use planhost_sandbox::Grants;

use crate::action::{Approval, approver};
use crate::driver::HostState;
use crate::error::Error;
use crate::registry::{Guard, Policy, ScopedRegistry};
use crate::scope::Scope;

/// Sets up a [`Scope`]. It starts with the host's actions, settings and limits, and with no grants.
#[must_use]
pub struct ScopeBuilder {
    host: Arc<HostState>,
    policy: Policy,
    own_rules: Vec<FlowRule>,
}

impl ScopeBuilder {
    pub(crate) fn new(host: Arc<HostState>, host_policy: &Policy) -> Self {
        let mut policy = Policy {
            grants: Grants::default(),
            plugin_grants: Some(Default::default()),
            ..host_policy.clone()
        };
        policy.switches.push(Arc::default());
        Self { host, policy, own_rules: Vec::new() }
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
        self.policy.paths.dir.push(dir);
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

    /// As [`HostBuilder::confirm_writes`](crate::HostBuilder::confirm_writes). It cannot lift the host's.
    pub fn confirm_writes(mut self, confirm: bool) -> Self {
        self.policy.confirm_writes |= confirm;
        self
    }

    /// Adds a flow rule to the host's. It may name actions that the scope does not show.
    pub fn flow(mut self, rule: FlowRule) -> Self {
        self.own_rules.push(rule);
        self
    }

    /// As [`HostBuilder::guard`](crate::HostBuilder::guard). It cannot lower the host's.
    pub fn guard(mut self, guard: Guard) -> Self {
        self.policy.guard = self.policy.guard.max(guard);
        self
    }

    /// Names the scope. The journal keeps the name with each of its runs.
    pub fn tenant(mut self, name: impl Into<String>) -> Self {
        self.policy.tenant = Some(name.into());
        self
    }

    /// Compiles nothing. Fails on a grant, limit or flow rule that cannot be used, or an unknown plugin's name.
    pub fn build(mut self) -> Result<Scope, Error> {
        if !self.own_rules.is_empty() {
            let rules: Arc<[FlowRule]> =
                self.policy.flow_rules.iter().cloned().chain(self.own_rules).collect();
            self.host.rules_in_use.lock().add(&rules, &self.host.registry())?;
            self.policy.flow_rules = rules;
        }
        let (policy, registry) = (&mut self.policy, self.host.registry());
        policy.scope_limits.validate().map_err(Error::Config)?;
        let mut named = policy
            .plugin_grants
            .iter()
            .flat_map(|by_plugin| by_plugin.keys())
            .chain(policy.settings.keys());
        if let Some(unknown) = named.find(|name| !registry.plugins.contains_key(name.as_str())) {
            return Err(Error::Unknown(unknown.clone()));
        }
        policy.limit_slots(policy.limits());
        Ok(Scope::new(self.host, ScopedRegistry::new(registry, &Arc::new(self.policy))?))
    }
}

impl fmt::Debug for ScopeBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ScopeBuilder").field("only", &self.policy.only).finish_non_exhaustive()
    }
}
