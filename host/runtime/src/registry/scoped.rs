//! A registry as one scope sees it. A run keeps the one that it started with.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;
use planhost_engine::{ActionKind, Actions};
use planhost_plan::call::Failure;
use planhost_plan::{ActionDef, ActionList, Catalog, Rejected, Source};
use planhost_sandbox::GrantedPlugin;

use super::bound::{BoundAction, BoundPlugin, Target};
use super::policy::Policy;
use super::snapshot::{Installed, Kind, Registry};
use crate::error::Error;

pub(crate) struct ScopedRegistry {
    pub registry: Arc<Registry>,
    pub policy: Arc<Policy>,
    pub plugins: BTreeMap<Arc<str>, Arc<BoundPlugin>>,
    /// Hidden ones too: a visible task may call them.
    pub actions: BTreeMap<Arc<str>, Arc<BoundAction>>,
    /// The same actions, for the engine.
    pub declared: Arc<Actions>,
    /// With the count of the switches' changes that it reflects.
    catalog: Mutex<Option<(u64, Arc<Catalog>)>>,
}

impl ScopedRegistry {
    /// With the grants that `policy` gives.
    pub fn new(registry: Arc<Registry>, policy: &Arc<Policy>) -> Result<Arc<Self>, Error> {
        Self::with_grants(registry, policy, |plugin| Ok((policy.grant(plugin)?, None)))
    }

    /// `grant` gives each plugin its grants, and the [obstacle](BoundPlugin::obstacle) if there is one.
    pub fn with_grants(
        registry: Arc<Registry>,
        policy: &Arc<Policy>,
        grant: impl Fn(&Installed) -> Result<(Arc<GrantedPlugin>, Option<Failure>), Error>,
    ) -> Result<Arc<Self>, Error> {
        let mut plugins = BTreeMap::new();
        for (name, plugin) in &registry.plugins {
            let (granted, obstacle) = grant(plugin)?;
            let limits = policy.limits_for(plugin.options.limits);
            plugins.insert(name.clone(), Arc::new(BoundPlugin { granted, limits, obstacle }));
        }
        let (mut actions, mut all_declared) = (BTreeMap::new(), Actions::new());
        for (name, action) in &registry.actions {
            let (target, kind, limits) = match &action.kind {
                Kind::Plugin { plugin, index } => {
                    let Some(plugin) = plugins.get(plugin) else { continue };
                    (Target::Plugin(plugin.clone(), *index), ActionKind::Leaf, plugin.limits)
                }
                Kind::Native(Some(native)) => (
                    Target::Native(native.clone()),
                    ActionKind::Leaf,
                    policy.limits_for(native.limits),
                ),
                Kind::Native(None) => (Target::Missing, ActionKind::Leaf, policy.limits()),
                Kind::Task(list) => {
                    (Target::Elsewhere, ActionKind::Task(list.clone()), policy.limits())
                }
                Kind::Question => (Target::Elsewhere, ActionKind::Question, policy.limits()),
                Kind::NestedPlan => (Target::Elsewhere, ActionKind::NestedPlan, policy.limits()),
            };
            let (def, limits) = (action.def.clone(), limits.resolved());
            let declared = Arc::new(planhost_engine::Action { def, kind, limits });
            all_declared.insert(name.clone(), declared.clone());
            let switches = policy.switches.iter().map(|switches| switches.of(name)).collect();
            let bound = BoundAction { declared, target, switches, visible: policy.shows(name) };
            actions.insert(name.clone(), Arc::new(bound));
        }
        let (policy, declared) = (policy.clone(), Arc::new(all_declared));
        Ok(Arc::new(Self {
            registry,
            policy,
            plugins,
            actions,
            declared,
            catalog: Mutex::default(),
        }))
    }

    pub fn visible(&self, name: &str) -> Option<&Arc<BoundAction>> {
        self.actions.get(name).filter(|action| action.visible)
    }

    pub fn catalog(&self) -> Arc<Catalog> {
        let changes = self.policy.switches.iter().map(|switches| switches.changes()).sum();
        let mut cached = self.catalog.lock();
        if let Some((_, catalog)) = cached.as_ref().filter(|(seen, _)| *seen == changes) {
            return catalog.clone();
        }
        let catalog = Arc::new(self.catalog_with(BoundAction::is_disabled));
        *cached = Some((changes, catalog.clone()));
        catalog
    }

    pub fn catalog_with(&self, is_disabled: impl Fn(&BoundAction) -> bool) -> Catalog {
        let visible = self.actions.values().filter(|action| action.visible);
        visible.map(|action| action.catalog_entry(is_disabled(action))).collect()
    }

    pub fn check(&self, plan: Source) -> Result<ActionList, Rejected> {
        self.catalog().check_with(plan, self.policy.options)
    }

    /// `list`, or if the actions have changed since it was checked, its text checked again.
    pub fn current(&self, list: ActionList) -> Result<ActionList, Rejected> {
        let is_current = |def: &Arc<ActionDef>| {
            self.visible(&def.name)
                .is_some_and(|now| Arc::ptr_eq(now.def(), def) || now.def() == def)
        };
        if list.program().actions.iter().all(is_current) {
            return Ok(list);
        }
        self.catalog().check_with(list.source().clone(), list.program().options)
    }

    /// The actions of these names, and those that they call through tasks.
    pub fn reach<'a>(&self, names: impl Iterator<Item = &'a Arc<str>>) -> Vec<&Arc<BoundAction>> {
        let (mut reached, mut seen) = (Vec::new(), BTreeSet::new());
        let mut waiting: Vec<_> = names.filter_map(|name| self.actions.get(name)).collect();
        waiting.reverse();
        while let Some(action) = waiting.pop() {
            if seen.insert(&action.def().name) {
                reached.push(action);
                if let ActionKind::Task(task) = &action.declared.kind {
                    waiting.extend(task.actions().filter_map(|def| self.actions.get(&def.name)));
                }
            }
        }
        reached
    }

    /// The plugins that these actions belong to, each once and by name.
    pub fn plugins_of<'a>(actions: &[&'a Arc<BoundAction>]) -> Vec<&'a Arc<BoundPlugin>> {
        let mut plugins = BTreeMap::new();
        for action in actions {
            if let Target::Plugin(plugin, _) = &action.target {
                plugins.insert(plugin.granted.component().name(), plugin);
            }
        }
        plugins.into_values().collect()
    }
}

impl fmt::Debug for ScopedRegistry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let visible = self.actions.iter().filter(|(_, action)| action.visible);
        f.debug_list().entries(visible.map(|(name, _)| name)).finish()
    }
}
