//! Rebuilds the scope of a dead run from what its journal kept.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;

use crate::call::{Attempt, Call, Callable};
use crate::record::Setup;
use crate::registry::{Installed, Kind, Registry};
use crate::scope::Policy;
use crate::view::View;
use crate::{Error, Failure, Grants, Host, Limits, Scope, Task};
use planhost_plan::call::code;

impl Host {
    /// A scope with exactly these plugins, grants and limits. Only native code and approval come from this host.
    pub(crate) fn revive(&self, setup: Setup) -> Result<Scope, Error> {
        let live = self.view();
        let mut registry = Registry::default();
        for granted in &setup.plugins {
            let component = granted.component().clone();
            let limits = setup
                .plugin_limits
                .iter()
                .find(|(name, _)| name == component.name())
                .map(|(_, limits)| *limits);
            let limits = limits.unwrap_or_default().per_call();
            registry.add_plugin(Installed {
                component,
                grants: Grants::default(),
                settings: Default::default(),
                limits,
            })?;
        }
        // A native action or a task may have stood in for one of a plugin's.
        for name in setup
            .natives
            .iter()
            .map(|def| &def.name)
            .chain(setup.tasks.iter().map(|(name, _)| name))
        {
            registry.actions.remove(name);
        }
        for def in setup.natives {
            let kind = match live.registry.actions.get(&def.name) {
                Some(action)
                    if matches!(action.kind, Kind::Native { .. })
                        && action.def.inputs == def.inputs
                        && action.def.outputs == def.outputs =>
                {
                    action.kind.clone()
                }
                _ => Kind::Native {
                    callable: Arc::new(Absent(def.name.clone())),
                    limits: Limits::default(),
                },
            };
            registry.insert(def, kind)?;
        }
        for (name, plan) in setup.tasks {
            registry.add_task(Task { name, plan })?;
        }
        if setup.nested_actions.is_some() {
            registry.add_nested_plans()?;
        }

        let mut options = setup.options;
        options.deny_warnings = false;
        let only =
            setup.nested_actions.map(|names| names.iter().map(ToString::to_string).collect());
        let policy = Policy {
            options,
            only,
            host_limits: setup.limits,
            switches: vec![Arc::default()],
            ..Policy::clone(&live.policy)
        };
        let view = View::new(registry.check(options)?.into(), policy.into(), |plugin| {
            let granted = setup
                .plugins
                .iter()
                .find(|granted| Arc::ptr_eq(granted.component(), &plugin.component));
            granted.cloned().ok_or_else(|| Error::Unknown(plugin.component.name().to_string()))
        })?;
        Ok(Scope::new(self.core.clone(), view, false))
    }
}

/// A native action that the reviving host does not have.
struct Absent(Arc<str>);

impl Callable for Absent {
    fn call(&self, _: Call) -> BoxFuture<'_, Attempt> {
        let message = format!(
            "`{}` was a native action of the process that began this run, and this one lacks it",
            self.0
        );
        std::future::ready(Err(Failure::host(code::DISABLED, message)).into()).boxed()
    }
}
