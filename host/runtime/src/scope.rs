//! Where plans are checked and run: a host, or one tenant's view of it.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;
use planhost_engine::CallPath;
use planhost_plan::call::Failure;
use planhost_plan::{ActionList, Catalog, Rejected, Source};
use planhost_sandbox::PluginInfo;

use crate::driver::{DetachedContext, HostState, call_cleanup};
use crate::registry::{Guard, RunSlots, ScopedRegistry, Switches};

/// Checks and runs plans. A [`Host`](crate::Host) is one, and [`Host::scope`](crate::Host::scope) makes
/// others that share its compiled code. Cheap to clone.
#[derive(Clone)]
pub struct Scope {
    pub(crate) host: Arc<HostState>,
    registry: Arc<Mutex<Arc<ScopedRegistry>>>,
}

impl Scope {
    pub(crate) fn new(host: Arc<HostState>, registry: Arc<ScopedRegistry>) -> Self {
        Self { host, registry: Arc::new(Mutex::new(registry)) }
    }

    /// Checks a plan against the actions that this scope sees. Nothing runs.
    pub fn check(&self, plan: impl Into<Source>) -> Result<ActionList, Rejected> {
        self.registry().check(plan.into())
    }

    /// This scope, with its grants and its disabled actions, under at least this guard.
    pub fn with_guard(&self, guard: Guard) -> Self {
        Self::new(self.host.clone(), self.registry().with_guard(guard))
    }

    /// The actions that this scope sees now, sorted by name, with its flow rules.
    pub fn catalog(&self) -> Arc<Catalog> {
        self.registry().catalog()
    }

    /// The plugins that have an action which this scope sees, with what each asks for and gets.
    pub fn plugins(&self) -> Vec<PluginInfo> {
        let registry = self.registry();
        let infos = registry.plugins.values().map(|plugin| {
            let mut info = plugin.granted.info();
            info.actions.retain(|action| registry.visible(action).is_some());
            info
        });
        infos.filter(|info| !info.actions.is_empty() || registry.policy.only.is_none()).collect()
    }

    /// Calls a plugin's `cleanup` with a token from a report, outside any run. A test can so show that a
    /// hook is safe to repeat.
    pub async fn clean_up(&self, plugin: &str, token: &str) -> Result<(), Failure> {
        let (registry, slots) = (self.registry(), RunSlots::default());
        let _slot = slots.acquire(&registry.policy.slots).await;
        let context = DetachedContext::new(&registry, "cleanup", &CallPath::default());
        call_cleanup(&registry, plugin, token, context).await
    }

    /// The host's actions as they are now, bound to this scope.
    pub(crate) fn registry(&self) -> Arc<ScopedRegistry> {
        let mut scoped = self.registry.lock();
        let current = self.host.registry();
        if !Arc::ptr_eq(&current, &scoped.registry) {
            // A grant that has gone bad since, such as a removed directory, leaves its plugin with none.
            let policy = scoped.policy.clone();
            let rebound = ScopedRegistry::with_grants(current, &policy, |plugin| {
                Ok((policy.grant(plugin).or_else(|_| policy.grant_nothing(plugin))?, None))
            });
            match rebound {
                Ok(rebound) => *scoped = rebound,
                Err(error) => tracing::warn!(%error, "a scope keeps its earlier actions"),
            }
        }
        scoped.clone()
    }

    pub(crate) fn switches(&self) -> Arc<Switches> {
        self.registry.lock().policy.switches.last().cloned().unwrap_or_default()
    }
}

impl fmt::Debug for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").field("actions", &self.registry()).finish_non_exhaustive()
    }
}
