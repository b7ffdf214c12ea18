//! The host: what is registered, and the runs that it owns.

use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use planhost_sandbox::Plugin;

use crate::action::{Action, Task};
use crate::error::Error;
use crate::registry::{Installed, Registry};
use crate::scope::Scope;
use crate::scope_builder::ScopeBuilder;

/// Holds plugins, native actions and tasks, and runs plans on them. Cheap to clone and to share.
///
/// It checks and runs plans as the [`Scope`] that it dereferences to.
#[derive(Clone, Debug)]
pub struct Host(pub(crate) Scope);

/// A [`Plugin`], an [`Action`] or a [`Task`]: each converts into one.
#[derive(Debug)]
pub struct Registration(Item);

#[derive(Debug)]
enum Item {
    Plugin(Box<Plugin>),
    Native(Box<Action>),
    Task(Task),
}

impl From<Plugin> for Registration {
    fn from(plugin: Plugin) -> Self {
        Self(Item::Plugin(plugin.into()))
    }
}

impl From<Action> for Registration {
    fn from(action: Action) -> Self {
        Self(Item::Native(action.into()))
    }
}

impl From<Task> for Registration {
    fn from(task: Task) -> Self {
        Self(Item::Task(task))
    }
}

impl Host {
    /// A view of this host with its own grants, settings, limits and visible actions.
    pub fn scope(&self) -> ScopeBuilder {
        ScopeBuilder::new(self.host.clone(), &self.registry().policy)
    }

    /// Where compiled code and fetched plugins are kept. No plugin can reach it.
    pub fn cache_dir(&self) -> Option<&Path> {
        self.host.sandbox.cache_dir()
    }

    /// Registers something new. Runs under way keep the actions that they started with.
    pub async fn add(&self, new: impl Into<Registration>) -> Result<(), Error> {
        self.register(new.into(), false).await
    }

    /// Replaces the plugin, or the action or task, of the same name. An [`Action`] or a [`Task`] may stand
    /// in for one action of a plugin. Fails, and changes nothing, if a task would no longer pass the checker,
    /// or a flow rule of the host or of a scope would no longer match.
    pub async fn replace(&self, new: impl Into<Registration>) -> Result<(), Error> {
        self.register(new.into(), true).await
    }

    /// Removes an action or a task, or else the plugin of this name. Fails if a task calls it, or if a
    /// flow rule matches nothing else.
    pub fn remove(&self, name: &str) -> Result<(), Error> {
        self.change(|registry| {
            registry.remove_action(name).or_else(|_| registry.remove_plugin(name))
        })?;
        let registry = self.host.registry();
        self.switches().forget(|action| !registry.actions.contains_key(action));
        Ok(())
    }

    /// Cancels every run, in every scope, and waits until all have cleaned up.
    /// A run that is started later ends as cancelled at once.
    pub async fn shutdown(&self) {
        self.host.shutdown.cancel();
        self.host.runs.close();
        self.host.runs.wait().await;
    }

    async fn register(&self, Registration(item): Registration, replace: bool) -> Result<(), Error> {
        let make_room = |registry: &mut Registry, name: &str| {
            if replace { registry.remove_action(name) } else { Ok(()) }
        };
        match item {
            Item::Native(action) => self.change(|registry| {
                make_room(registry, action.name()).and_then(|()| registry.add_native(*action))
            }),
            Item::Task(task) => self.change(|registry| {
                make_room(registry, &task.name).and_then(|()| registry.add_task(task))
            }),
            Item::Plugin(plugin) => {
                let policy = self.registry().policy.clone();
                let component = self
                    .host
                    .sandbox
                    .load(&plugin, policy.limits_for(plugin.options().limits).resolved())
                    .await?;
                let plugin = Installed::new(component, &plugin);
                policy.grant(&plugin)?;
                self.change(|registry| {
                    if replace {
                        registry.remove_plugin(plugin.component.name())?;
                    }
                    registry.add_plugin(plugin)
                })
            }
        }
    }

    fn change(&self, edit: impl FnOnce(&mut Registry) -> Result<(), Error>) -> Result<(), Error> {
        let options = self.registry().policy.options;
        let rules_in_use = self.host.rules_in_use.lock();
        let mut current = self.host.registry.lock();
        let mut next = Registry::clone(&current);
        edit(&mut next)?;
        let next = next.check(options)?;
        rules_in_use.validate(&next)?;
        *current = Arc::new(next);
        Ok(())
    }
}

impl Deref for Host {
    type Target = Scope;

    fn deref(&self) -> &Scope {
        &self.0
    }
}
