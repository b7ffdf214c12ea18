//! Where plans are checked and run: a host, or one tenant's view of it.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use planhost_plan::{ActionList, Catalog, CheckOptions, Rejected, Source};
use tokio::sync::Semaphore;

use crate::action::Switches;
use crate::approval::Approver;
use crate::host::Core;
use crate::registry::{Installed, Registry};
use crate::view::View;
use crate::{ActionHandle, Error, Failure, Grants, Limits, PluginInfo, Run};
use planhost_sandbox::{GrantedPlugin, HostPaths};

/// Checks and runs plans. A [`Host`](crate::Host) is one, and [`Host::scope`](crate::Host::scope) makes
/// others that share its compiled code. Cheap to clone.
#[derive(Clone)]
pub struct Scope {
    pub(crate) core: Arc<Core>,
    view: Arc<Mutex<Arc<View>>>,
    /// False for a revived run, which has the journal's registry and not the host's.
    follows_host: bool,
}

/// What sets one scope apart from another.
#[derive(Clone)]
pub(crate) struct Policy {
    pub site: HostPaths,
    pub options: CheckOptions,
    /// For every plugin that asks.
    pub grants: Grants,
    /// `None` for the host, whose plugins bring their own.
    pub plugin_grants: Option<BTreeMap<String, Grants>>,
    pub settings: BTreeMap<String, BTreeMap<String, String>>,
    pub host_limits: Limits,
    pub scope_limits: Limits,
    /// Names, or prefixes that end in `*`. `None` shows everything.
    pub only: Option<Vec<String>>,
    /// In these three, the host's comes before the scope's.
    pub approvers: Vec<Approver>,
    pub slots: Vec<Arc<Semaphore>>,
    pub switches: Vec<Arc<Switches>>,
}

impl Policy {
    pub fn limits(&self) -> Limits {
        self.scope_limits.or(self.host_limits)
    }

    /// A plugin's own limits replace the host's, but a scope's cap them.
    pub fn limits_for(&self, own: Limits) -> Limits {
        own.within(self.scope_limits).or(self.host_limits)
    }

    pub fn shows(&self, action: &str) -> bool {
        let matches = |pattern: &String| {
            pattern.strip_suffix('*').map_or(pattern == action, |prefix| action.starts_with(prefix))
        };
        self.only.as_ref().is_none_or(|patterns| patterns.iter().any(matches))
    }

    pub fn grant(&self, plugin: &Installed) -> Result<Arc<GrantedPlugin>, Error> {
        let name = &**plugin.component.name();
        let own = self
            .plugin_grants
            .as_ref()
            .map_or(Some(&plugin.grants), |by_plugin| by_plugin.get(name));
        let grants = own.cloned().unwrap_or_default().and(self.grants.clone());
        let mut settings = plugin.settings.clone();
        settings.extend(self.settings.get(name).cloned().unwrap_or_default());
        Ok(GrantedPlugin::new(plugin.component.clone(), &grants, settings, &self.site)?)
    }

    pub fn view_of(self: &Arc<Self>, registry: Arc<Registry>) -> Result<Arc<View>, Error> {
        View::new(registry, self.clone(), |plugin| self.grant(plugin))
    }
}

impl Scope {
    pub(crate) fn new(core: Arc<Core>, view: Arc<View>, follows_host: bool) -> Self {
        Self { core, view: Arc::new(Mutex::new(view)), follows_host }
    }

    /// Checks a plan against the actions that this scope sees. Nothing runs.
    pub fn check(&self, plan: impl Into<Source>) -> Result<ActionList, Rejected> {
        self.view().check(plan.into())
    }

    /// Prepares a run: await it for the report, or [`start`](Run::start) it in the background.
    ///
    /// If the actions that the list calls have changed, or this scope does not see them, its text is
    /// checked again first.
    pub fn run(&self, list: &ActionList) -> Run {
        Run::of_list(self.clone(), list.clone())
    }

    /// One action or task, by its full name.
    pub fn action(&self, name: &str) -> ActionHandle {
        ActionHandle { scope: self.clone(), name: name.into() }
    }

    /// The actions that this scope sees now, sorted by name.
    pub fn catalog(&self) -> Arc<Catalog> {
        self.view().catalog()
    }

    /// The plugins that have an action which this scope sees, with what each asks for and gets.
    pub fn plugins(&self) -> Vec<PluginInfo> {
        let view = self.view();
        let infos = view.plugins.values().map(|(granted, _)| {
            let mut info = granted.info();
            info.actions.retain(|action| view.visible(action).is_some());
            info
        });
        infos.filter(|info| !info.actions.is_empty() || view.policy.only.is_none()).collect()
    }

    /// Calls a plugin's `cleanup` outside any run; for the test harness.
    #[doc(hidden)]
    pub async fn clean_up(&self, plugin: &str, token: &str) -> Result<(), Failure> {
        crate::execute::clean_up(self.view(), plugin, token).await
    }

    pub(crate) fn view(&self) -> Arc<View> {
        let mut view = self.view.lock();
        let registry = self.core.registry();
        if self.follows_host && !Arc::ptr_eq(&registry, &view.registry) {
            // A grant that has gone bad since, such as a removed directory, leaves its plugin with none.
            let policy = view.policy.clone();
            let bare = |plugin: &Installed| {
                GrantedPlugin::new(
                    plugin.component.clone(),
                    &Grants::default(),
                    plugin.settings.clone(),
                    &policy.site,
                )
            };
            match View::new(registry, policy.clone(), |plugin| {
                policy.grant(plugin).or_else(|_| Ok(bare(plugin)?))
            }) {
                Ok(current) => *view = current,
                Err(error) => tracing::warn!(%error, "a scope keeps its earlier actions"),
            }
        }
        view.clone()
    }

    pub(crate) fn switches(&self) -> Arc<Switches> {
        self.view.lock().policy.switches.last().cloned().unwrap_or_default()
    }
}
