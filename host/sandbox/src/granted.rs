//! A component joined with its grants and settings.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use planhost_plan::call::{Attempt, Failure, ResolvedLimits, code};
use planhost_plan::{Effect, Value};
use serde::Serialize;

use crate::call::{CallState, Purpose};
use crate::component::Component;
use crate::context::CallContext;
use crate::error::Error;
use crate::grants::{Access, CapabilityInfo, Grants, HostPaths, Mount, ReadOnlyPath, StoredGrants};
use crate::instance::{Code, invoke};

/// A loaded plugin, as `planhost list` shows it. Its texts are as the plugin wrote them.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PluginInfo {
    /// What its actions' names start with.
    pub name: String,
    /// Its own version; may be empty.
    pub version: String,
    /// What it is for; may be empty.
    pub description: String,
    /// The digest of its component, in hexadecimal.
    pub sha256: String,
    /// The full names of its actions.
    pub actions: Vec<String>,
    /// What it asks for.
    pub capabilities: Vec<CapabilityInfo>,
    /// Such as the functions of a plain component that were left out, and why.
    pub notes: Vec<String>,
}

/// A component with its grants and settings, ready to be called.
pub struct GrantedPlugin {
    component: Arc<Component>,
    access: Arc<Access>,
}

impl GrantedPlugin {
    /// Gives the component what it asks for of `grants`. A faulty grant (a missing directory, a
    /// protected path, a bad origin) is an error whether or not the plugin asks for it.
    pub fn new(
        component: Arc<Component>,
        grants: &Grants,
        settings: BTreeMap<String, String>,
        host_paths: &HostPaths,
    ) -> Result<Arc<Self>, Error> {
        Self::with_read_only(component, grants, settings, host_paths, &[])
    }

    fn with_read_only(
        component: Arc<Component>,
        grants: &Grants,
        settings: BTreeMap<String, String>,
        host_paths: &HostPaths,
        read_only: &[PathBuf],
    ) -> Result<Arc<Self>, Error> {
        let capabilities = &component.manifest.capabilities;
        let mut access = Access::new(component.name().clone(), capabilities, grants, host_paths)
            .map_err(Error::Grant)?;
        access.settings = settings;
        access.protected = component.loader().protected.clone();
        access.stored_read_only = read_only.iter().map(|path| ReadOnlyPath::new(path)).collect();
        access.http_stub = component.loader().http_stub.clone();
        Ok(Arc::new(Self { component, access: Arc::new(access) }))
    }

    /// Gives the component the grants that [`stored`](Self::stored) described.
    ///
    /// `${NAME}` is read from this process's environment. A header or variable whose value was written
    /// out takes it from `live`, this host's grants for the plugin; if it is not there, that is an
    /// error. A directory that is away is none: see [`check_folders`](Self::check_folders).
    pub fn restore(
        component: Arc<Component>,
        stored: StoredGrants,
        live: Option<&Grants>,
    ) -> Result<Arc<Self>, Error> {
        let grants = stored.restore(component.name(), live).map_err(Error::Grant)?;
        let protected = Vec::from_iter(component.loader().cache.root().map(PathBuf::from));
        let host_paths = HostPaths { dir: stored.dir, protected };
        Self::with_read_only(component, &grants, stored.settings, &host_paths, &stored.read_only)
    }

    /// Fails if a granted directory is away: gone, or with an empty one in its place, as after an
    /// unmount. A hook that reaches for it fails in the same way.
    pub fn check_folders(&self) -> Result<(), Failure> {
        self.access.mounts.iter().try_for_each(Mount::check_in_place)
    }

    /// The directory, grants and settings, in a form that can be kept on disk.
    pub fn stored(&self) -> StoredGrants {
        StoredGrants::of(&self.access)
    }

    /// Calls an action in a fresh instance. `action` is an index into [`Component::actions`], and
    /// `inputs` has a slot for each of its inputs. The caller validates inputs and outputs.
    ///
    /// Await it to its end, which comes soon after a cancellation or a timeout. By then, nothing that
    /// the guest began is still going on.
    pub async fn invoke(
        &self,
        action: usize,
        inputs: &[Option<Value>],
        limits: ResolvedLimits,
        context: Arc<dyn CallContext>,
    ) -> Attempt {
        let Some(def) = self.component.actions().get(action) else {
            return Err(Failure::host(code::LOAD_FAILED, "the plugin has no such action")).into();
        };
        let code = match self.code().await {
            Ok(code) => code,
            Err(failure) => return Err(failure).into(),
        };
        let call =
            CallState::new(self.access.clone(), Purpose::Invoke(def.effect), limits, Some(context));
        invoke::action(code, &call, def, inputs).await
    }

    /// Calls the plugin's `cleanup` in a fresh instance, with all of its grants.
    pub async fn cleanup(
        &self,
        token: &str,
        limits: ResolvedLimits,
        context: Arc<dyn CallContext>,
    ) -> Result<(), Failure> {
        let code = self.code().await?;
        let call = CallState::new(self.access.clone(), Purpose::Cleanup, limits, Some(context));
        invoke::cleanup(code, &call, token).await
    }

    /// The component that it calls.
    pub fn component(&self) -> &Arc<Component> {
        &self.component
    }

    /// All that it was granted, with absolute paths.
    pub fn grants(&self) -> &Grants {
        &self.access.grants
    }

    /// Its manifest, with what it gets of each thing that it asks for.
    pub fn info(&self) -> PluginInfo {
        let Self { component, access } = self;
        PluginInfo {
            name: component.name().to_string(),
            version: component.manifest.version.clone(),
            description: component.manifest.description.clone(),
            sha256: hex::encode(component.sha256()),
            actions: component.actions().iter().map(|action| action.name.to_string()).collect(),
            capabilities: access.capability_infos(),
            notes: component.manifest.notes.clone(),
        }
    }

    /// The flags that would grant what the plugin asks for and lacks, and this action could use.
    pub fn missing_grants(&self, action: usize) -> Vec<String> {
        // A plain component asks for everything, and may need none of it.
        let is_plain = self.component.manifest.name.is_none();
        match self.component.actions().get(action) {
            Some(def) if def.effect != Effect::Pure && !is_plain => {
                self.access.missing_grants(def.effect)
            }
            _ => Vec::new(),
        }
    }

    async fn code(&self) -> Result<&Code, Failure> {
        self.component.code().await.map_err(|error| Failure::host(code::LOAD_FAILED, error))
    }
}

impl fmt::Debug for GrantedPlugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GrantedPlugin")
            .field("component", &self.component)
            .field("grants", self.grants())
            .finish_non_exhaustive()
    }
}
