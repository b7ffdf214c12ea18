//! Everything that is registered with a host, as an immutable snapshot.
//!
//! Names are unique, except that a user's plugin, action or task takes the place of a standard one,
//! whichever is added first.

use std::collections::BTreeMap;
use std::sync::Arc;

use planhost_plan::{ActionDef, ActionList, CheckOptions, Source};
use planhost_sandbox::{Component, Plugin, PluginOptions};

use crate::action::{ASK, Action, Native, Task, check_tasks, nested_plan_def, question_def};
use crate::error::Error;

#[derive(Clone, Default)]
pub(crate) struct Registry {
    pub plugins: BTreeMap<Arc<str>, Installed>,
    pub actions: BTreeMap<Arc<str>, Registered>,
    /// They join `actions` in [`check`](Self::check).
    tasks: BTreeMap<Arc<str>, Source>,
    /// So does `human.ask`, unless its name is taken.
    pub questions: bool,
}

/// A loaded plugin, with what it alone was given.
#[derive(Clone)]
pub(crate) struct Installed {
    pub component: Arc<Component>,
    pub options: PluginOptions,
    is_standard: bool,
}

#[derive(Clone)]
pub(crate) struct Registered {
    pub def: Arc<ActionDef>,
    pub kind: Kind,
}

#[derive(Clone)]
pub(crate) enum Kind {
    Plugin {
        plugin: Arc<str>,
        index: usize,
    },
    /// `None` for a dead run's, which this host lacks.
    Native(Option<Arc<Native>>),
    Task(ActionList),
    NestedPlan,
    Question,
}

impl Installed {
    pub fn new(component: Arc<Component>, plugin: &Plugin) -> Self {
        Self { component, options: plugin.options().clone(), is_standard: plugin.is_standard() }
    }
}

impl Registry {
    pub fn add_plugin(&mut self, plugin: Installed) -> Result<(), Error> {
        let (name, origin) = (plugin.component.name().clone(), plugin.component.origin());
        match self.plugins.get(&name) {
            Some(other) if other.is_standard == plugin.is_standard => {
                let other = other.component.origin();
                return Err(Error::Duplicate(format!("plugin `{name}` ({other} and {origin})")));
            }
            Some(_) if plugin.is_standard => return Ok(()),
            Some(_) => self.remove_plugin(&name)?,
            None => {}
        }
        plugin.options.limits.validate_per_call(&name).map_err(Error::Config)?;
        for (index, def) in plugin.component.actions().iter().enumerate() {
            if !(plugin.is_standard && self.is_taken(&def.name)) {
                self.insert(def.clone(), Kind::Plugin { plugin: name.clone(), index })?;
            }
        }
        self.plugins.insert(name, plugin);
        Ok(())
    }

    pub fn add_native(&mut self, action: Action) -> Result<(), Error> {
        let native = action.into_native()?;
        self.insert(native.def.clone(), Kind::Native(Some(native.into())))
    }

    pub fn add_task(&mut self, task: Task) -> Result<(), Error> {
        self.claim_name(&task.name)?;
        self.tasks.insert(task.name, task.plan);
        Ok(())
    }

    pub fn add_nested_plans(&mut self) -> Result<(), Error> {
        self.insert(nested_plan_def()?.into(), Kind::NestedPlan)
    }

    pub fn insert(&mut self, def: Arc<ActionDef>, kind: Kind) -> Result<(), Error> {
        self.claim_name(&def.name)?;
        self.actions.insert(def.name.clone(), Registered { def, kind });
        Ok(())
    }

    fn is_taken(&self, name: &str) -> bool {
        self.actions.contains_key(name) || self.tasks.contains_key(name)
    }

    /// Removes a standard action of this name. Any other holder of the name is an error.
    fn claim_name(&mut self, name: &str) -> Result<(), Error> {
        if name.trim().is_empty() || name.contains(char::is_control) {
            return Err(Error::Config(format!("{name:?} cannot name an action")));
        }
        let is_standard = self.actions.get(name).is_some_and(|action| match &action.kind {
            Kind::Plugin { plugin, .. } => {
                self.plugins.get(plugin).is_some_and(|it| it.is_standard)
            }
            other => matches!(other, Kind::Question),
        });
        if is_standard {
            self.actions.remove(name);
        }
        if self.is_taken(name) {
            return Err(Error::Duplicate(format!("action `{name}`")));
        }
        Ok(())
    }

    pub fn remove_action(&mut self, name: &str) -> Result<(), Error> {
        self.tasks.remove(name);
        self.questions &=
            !self.actions.get(name).is_some_and(|it| matches!(it.kind, Kind::Question));
        self.actions.remove(name).map(drop).ok_or_else(|| Error::Unknown(name.to_owned()))
    }

    pub fn remove_plugin(&mut self, name: &str) -> Result<(), Error> {
        self.actions.retain(
            |_, action| !matches!(&action.kind, Kind::Plugin { plugin, .. } if &**plugin == name),
        );
        self.plugins.remove(name).map(drop).ok_or_else(|| Error::Unknown(name.to_owned()))
    }

    /// Checks every task against what is registered now, so that no snapshot holds a stale one.
    pub fn check(mut self, mut options: CheckOptions) -> Result<Self, Error> {
        // Strictness is for the plans that callers bring; a task's warnings would stop every command.
        options.deny_warnings = false;
        self.actions.retain(|_, action| !matches!(action.kind, Kind::Task(_)));
        if self.questions && !self.is_taken(ASK) {
            self.insert(question_def()?.into(), Kind::Question)?;
        }
        let defs = self.actions.values().map(|action| action.def.clone()).collect();
        for (def, list) in check_tasks(&self.tasks, defs, options.for_other_plans())? {
            self.actions.insert(def.name.clone(), Registered { def, kind: Kind::Task(list) });
        }
        Ok(self)
    }
}
