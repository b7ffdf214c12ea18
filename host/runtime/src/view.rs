//! A registry as one scope sees it. A run keeps the view that it started with.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;
use planhost_plan::{ActionDef, ActionList, Catalog, CatalogEntry, CheckOptions, Rejected, Source};
use smallvec::SmallVec;

use crate::action::Switch;
use crate::call::{Callable, PluginAction};
use crate::record::Setup;
use crate::registry::{Installed, Kind, Registry};
use crate::scope::Policy;
use crate::{Error, Limits};
use planhost_plan::call::ResolvedLimits;
use planhost_sandbox::GrantedPlugin;

pub(crate) struct View {
    pub registry: Arc<Registry>,
    pub policy: Arc<Policy>,
    pub plugins: BTreeMap<Arc<str>, (Arc<GrantedPlugin>, Limits)>,
    /// Hidden ones too: a visible task may call them.
    actions: BTreeMap<Arc<str>, Arc<Bound>>,
    /// With the count of the switches' changes that it reflects.
    catalog: Mutex<Option<(u64, Arc<Catalog>)>>,
}

/// An action, ready to be called in one scope.
pub(crate) struct Bound {
    pub def: Arc<ActionDef>,
    pub target: Target,
    pub quotas: ResolvedLimits,
    /// The host's, then the scope's.
    pub switches: SmallVec<[Arc<Switch>; 2]>,
    visible: bool,
}

pub(crate) enum Target {
    Leaf { callable: Arc<dyn Callable>, plugin: Option<(Arc<GrantedPlugin>, usize)> },
    Task(ActionList),
    NestedPlan,
}

impl View {
    pub fn new(
        registry: Arc<Registry>,
        policy: Arc<Policy>,
        grant: impl Fn(&Installed) -> Result<Arc<GrantedPlugin>, Error>,
    ) -> Result<Arc<Self>, Error> {
        let plugins = registry.plugins.iter().map(|(name, plugin)| {
            Ok((name.clone(), (grant(plugin)?, policy.limits_for(plugin.limits))))
        });
        let plugins = plugins.collect::<Result<BTreeMap<_, _>, Error>>()?;
        let bind = |def: &Arc<ActionDef>, kind: &Kind| {
            let (target, limits) = match kind {
                Kind::Plugin { plugin, index } => {
                    let (granted, limits) = plugins.get(plugin)?;
                    (
                        Target::Leaf {
                            callable: Arc::new(PluginAction(granted.clone(), *index)),
                            plugin: Some((granted.clone(), *index)),
                        },
                        *limits,
                    )
                }
                Kind::Native { callable, limits } => (
                    Target::Leaf { callable: callable.clone(), plugin: None },
                    policy.limits_for(*limits),
                ),
                Kind::Task(list) => (Target::Task(list.clone()), policy.limits()),
                Kind::NestedPlan => (Target::NestedPlan, policy.limits()),
            };
            let switches = policy.switches.iter().map(|switches| switches.of(&def.name)).collect();
            Some(Arc::new(Bound {
                def: def.clone(),
                target,
                quotas: limits.resolved(),
                switches,
                visible: policy.shows(&def.name),
            }))
        };
        let actions = registry
            .actions
            .iter()
            .filter_map(|(name, action)| Some((name.clone(), bind(&action.def, &action.kind)?)))
            .collect();
        Ok(Arc::new(Self { registry, policy, plugins, actions, catalog: Mutex::default() }))
    }

    pub fn options(&self) -> CheckOptions {
        self.policy.options
    }

    pub fn visible(&self, name: &str) -> Option<&Arc<Bound>> {
        self.actions.get(name).filter(|bound| bound.visible)
    }

    pub fn catalog(&self) -> Arc<Catalog> {
        let changes = self.policy.switches.iter().map(|switches| switches.changes()).sum();
        let mut cached = self.catalog.lock();
        if let Some((_, catalog)) = cached.as_ref().filter(|(seen, _)| *seen == changes) {
            return catalog.clone();
        }
        let catalog = self
            .actions
            .values()
            .filter(|bound| bound.visible)
            .map(|bound| bound.entry())
            .collect();
        cached.insert((changes, Arc::new(catalog))).1.clone()
    }

    pub fn check(&self, plan: Source) -> Result<ActionList, Rejected> {
        self.catalog().check_with(plan, self.options())
    }

    /// `list`, or if the actions have changed since it was checked, its text checked again.
    pub fn current(&self, list: ActionList) -> Result<ActionList, Rejected> {
        let is_current = |def: &Arc<ActionDef>| {
            self.visible(&def.name)
                .is_some_and(|bound| Arc::ptr_eq(&bound.def, def) || bound.def == *def)
        };
        if list.program().actions.iter().all(is_current) {
            return Ok(list);
        }
        self.catalog().check_with(list.source().clone(), list.program().options)
    }

    /// The table of a task of this view, or of a list that is [`current`](Self::current).
    pub fn bind(&self, list: &ActionList) -> Option<Vec<Arc<Bound>>> {
        list.actions().map(|def| self.actions.get(&def.name).cloned()).collect()
    }

    /// The actions that `list` calls, directly or through tasks.
    pub fn reach(&self, list: &ActionList) -> Vec<&Arc<Bound>> {
        self.closure(list.actions().map(|def| &def.name).collect())
    }

    fn closure(&self, names: Vec<&Arc<str>>) -> Vec<&Arc<Bound>> {
        let mut seen = BTreeSet::new();
        let mut reached: Vec<_> = names
            .into_iter()
            .filter_map(|name| self.actions.get(name))
            .filter(|bound| seen.insert(&bound.def.name))
            .collect();
        let mut next = 0;
        while let Some(&bound) = reached.get(next) {
            if let Target::Task(task) = &bound.target {
                reached.extend(
                    task.actions()
                        .filter_map(|def| self.actions.get(&def.name))
                        .filter(|bound| seen.insert(&bound.def.name)),
                );
            }
            next += 1;
        }
        reached
    }

    /// What a journal keeps, to run `list` again elsewhere.
    pub fn setup(&self, list: &ActionList) -> Setup {
        let mut reached = self.reach(list);
        let nests = reached.iter().any(|bound| matches!(bound.target, Target::NestedPlan));
        let visible: Vec<_> = self
            .actions
            .iter()
            .filter(|(_, bound)| nests && bound.visible)
            .map(|(name, _)| name)
            .collect();
        if nests {
            reached = self.closure(visible.clone());
        }
        let (mut plugins, mut tasks, mut natives) = (BTreeSet::new(), Vec::new(), Vec::new());
        for bound in reached {
            match &bound.target {
                Target::Leaf { plugin: Some((granted, _)), .. } => {
                    plugins.insert(granted.component().name());
                }
                Target::Leaf { plugin: None, .. } => natives.push(bound.def.clone()),
                Target::Task(task) => tasks.push((bound.def.name.clone(), task.source().clone())),
                Target::NestedPlan => {}
            }
        }
        let limits = self.policy.limits();
        let plugins = || self.plugins.iter().filter(|(name, _)| plugins.contains(name));
        Setup {
            plugins: plugins().map(|(_, (granted, _))| granted.clone()).collect(),
            plugin_limits: plugins()
                .filter(|(_, (_, own))| *own != limits)
                .map(|(name, (_, own))| (name.clone(), *own))
                .collect(),
            tasks,
            natives,
            limits,
            options: list.program().options,
            nested_actions: nests.then(|| visible.into_iter().cloned().collect()),
        }
    }
}

impl Bound {
    fn entry(&self) -> CatalogEntry {
        let mut entry = CatalogEntry::new(self.def.clone());
        entry.disabled = self.switches.iter().any(|switch| switch.is_disabled());
        if let Target::Leaf { plugin: Some((granted, index)), .. } = &self.target {
            entry.missing_grants = granted.missing_grants(*index);
        }
        entry
    }
}
