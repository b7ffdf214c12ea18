//! What sets one scope apart from another.

use std::collections::BTreeMap;
use std::sync::Arc;

use planhost_plan::CheckOptions;
use planhost_plan::call::Limits;
use planhost_plan::flow::FlowRule;
use planhost_sandbox::{GrantedPlugin, Grants, HostPaths};

use super::rules::Guard;
use super::slots::SlotPool;
use super::snapshot::Installed;
use super::switch::Switches;
use crate::action::{Approver, Person};
use crate::error::Error;

#[derive(Clone)]
pub(crate) struct Policy {
    pub paths: HostPaths,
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
    pub confirm_writes: bool,
    /// The host's, then the scope's.
    pub flow_rules: Arc<[FlowRule]>,
    pub guard: Guard,
    pub person: Option<Person>,
    /// These two are only journaled.
    pub tenant: Option<String>,
    #[cfg_attr(not(feature = "journal"), expect(dead_code, reason = "only a journal reads it"))]
    pub config_file: Option<String>,
    /// In these three, the host's comes before the scope's.
    pub approvers: Vec<Approver>,
    pub slots: Vec<Arc<SlotPool>>,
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

    /// Adds a pool for `limits`, if they allow fewer calls in flight than the pools so far.
    pub fn limit_slots(&mut self, limits: Limits) {
        let own = SlotPool::new(limits);
        if self.slots.iter().all(|pool| own.size() < pool.size()) {
            self.slots.push(own);
        }
    }

    pub fn shows(&self, action: &str) -> bool {
        let matches = |pattern: &String| match pattern.strip_suffix('*') {
            Some(prefix) => action.starts_with(prefix),
            None => pattern == action,
        };
        self.only.as_ref().is_none_or(|patterns| patterns.iter().any(matches))
    }

    pub fn grant(&self, plugin: &Installed) -> Result<Arc<GrantedPlugin>, Error> {
        let name = &**plugin.component.name();
        let own = match &self.plugin_grants {
            Some(by_plugin) => by_plugin.get(name),
            None => Some(&plugin.options.grants),
        };
        let grants = own.cloned().unwrap_or_default().and(self.grants.clone());
        let mut settings = plugin.options.settings.clone();
        settings.extend(self.settings.get(name).cloned().unwrap_or_default());
        Ok(GrantedPlugin::new(plugin.component.clone(), &grants, settings, &self.paths)?)
    }

    /// For a plugin whose grants cannot be used.
    pub fn grant_nothing(&self, plugin: &Installed) -> Result<Arc<GrantedPlugin>, Error> {
        let (component, settings) = (plugin.component.clone(), plugin.options.settings.clone());
        Ok(GrantedPlugin::new(component, &Grants::default(), settings, &self.paths)?)
    }
}
