//! Loads plugins and calls them in WebAssembly sandboxes. Only this module imports wasmtime.

#![allow(unused, missing_docs)]

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use planhost_plan::ActionDef;

use crate::call::Callable;
use crate::execute::Link;
use crate::limits::Quotas;
use crate::{Error, Failure, Limits};

/// Public. A plugin to load, with what it alone is granted. Builders never fail: faults show at load.
#[derive(Clone, Debug)]
pub struct Plugin {
    pub(crate) grants: Grants,
    pub(crate) settings: BTreeMap<String, String>,
    pub(crate) limits: Limits,
}

impl Plugin {
    pub fn file(path: impl Into<PathBuf>) -> Self { todo!() }
    /// `name` is for messages, and names a component that has no manifest.
    pub fn bytes(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self { todo!() }
    #[cfg(feature = "standard-plugins")]
    pub fn standard() -> impl Iterator<Item = (&'static str, Self)> { std::iter::empty() }
    pub fn sha256(self, hex: impl Into<String>) -> Self { todo!() }
    pub fn allow_read(self, dir: impl AsRef<Path>) -> Self { todo!() }
    pub fn allow_write(self, dir: impl AsRef<Path>) -> Self { todo!() }
    pub fn allow_http(self, origin: impl Into<String>) -> Self { todo!() }
    pub fn allow_env(self, name: impl Into<String>) -> Self { todo!() }
    /// Adds all of these.
    pub fn grants(self, grants: Grants) -> Self { todo!() }
    pub fn setting(self, key: impl Into<String>, value: impl Into<String>) -> Self { todo!() }
    pub fn limits(self, limits: Limits) -> Self { todo!() }
}

/// Public. Directories may be `HOST::GUEST`; relative ones start at the host's directory.
#[derive(Clone, Debug, Default)]
pub struct Grants {}

impl Grants {
    pub fn allow_read(self, dir: impl AsRef<Path>) -> Self { todo!() }
    pub fn allow_write(self, dir: impl AsRef<Path>) -> Self { todo!() }
    pub fn allow_http(self, origin: impl Into<String>) -> Self { todo!() }
    /// Allows the origin, and adds a header there; `${NAME}` in the template is read from the environment.
    pub fn http_header(self, origin: impl Into<String>, name: impl Into<String>, template: impl Into<String>) -> Self { todo!() }
    pub fn allow_env(self, name: impl Into<String>) -> Self { todo!() }
    pub(crate) fn and(self, more: Self) -> Self { todo!() }
}

/// Public. A loaded plugin, as `planhost list` shows it.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct PluginInfo {
    pub name: String,
    pub version: String,
    pub description: String,
    pub sha256: String,
    /// Full names.
    pub actions: Vec<String>,
    pub capabilities: Vec<CapabilityInfo>,
    /// Such as the functions of a plain component that were left out, and why.
    pub notes: Vec<String>,
}

/// Public. Something that a plugin asks for, and what it gets.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct CapabilityInfo {
    pub kind: String,
    pub target: String,
    /// Never a secret.
    pub granted: Vec<String>,
}

/// Public. A plugin is being compiled, which happens once and may take seconds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Compiling {
    Started(String),
    Finished(String),
}

/// Exported as `planhost::internal::*`, for the harness: answers allowed requests in place of the network.
pub type HttpStub = Arc<dyn Fn(http::Request<Vec<u8>>) -> Result<http::Response<Vec<u8>>, String> + Send + Sync>;

#[derive(Default)]
pub(crate) struct SandboxConfig {
    /// `None`: `PLANHOST_CACHE_DIR`, or else the platform's place.
    pub cache_dir: Option<PathBuf>,
    /// The most instances alive at once, hooks included (`describe` comes on top).
    pub concurrency: usize,
    pub on_compile: Option<Box<dyn Fn(Compiling) + Send + Sync>>,
    pub http_stub: Option<HttpStub>,
}

/// The engine and the cache. Cheap until something is compiled or called.
pub(crate) struct Sandbox {}

impl Sandbox {
    pub fn new(config: SandboxConfig) -> Arc<Self> { todo!() }
    pub fn cache_dir(&self) -> Option<&Path> { todo!() }
    /// Gets the manifest: from the cache without touching the engine, else by compiling and `describe`
    /// (under `quotas`, but see to it that a low `--fuel` does not make plugins unloadable).
    /// The host joins many of these; they must compile in parallel, off the async threads.
    pub async fn load(self: &Arc<Self>, plugin: &Plugin, quotas: Quotas) -> Result<Arc<Component>, Error> { todo!() }
}

pub(crate) struct Component {}

impl Component {
    pub fn name(&self) -> &Arc<str> { todo!() }
    /// Its file, or else its name: for messages.
    pub fn origin(&self) -> &str { todo!() }
    /// With full names.
    pub fn actions(&self) -> &[Arc<ActionDef>] { todo!() }
    pub fn sha256(&self) -> [u8; 32] { todo!() }
    /// For the journal: the bytes that have this digest, or an error if the file has changed since.
    pub fn bytes(&self) -> Result<std::borrow::Cow<'_, [u8]>, Error> { todo!() }
    /// Loads and links the code, once; nearly free after that. A run awaits it before its first step.
    pub async fn prepare(&self) -> Result<(), Error> { todo!() }
}

/// Where runs take place.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    /// Absolute. Relative grants, and guests' relative paths, start here.
    pub dir: PathBuf,
    /// Absolute, and may not exist yet. A write grant that covers one, or lies inside one, is refused.
    pub protected: Vec<PathBuf>,
}

/// A component with what it asks for and is granted, and its settings.
pub(crate) struct Granted {}

/// For the journal: the run's directory, absolute grants and settings, with templates in place of secrets.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct StoredGrants {}

impl Granted {
    /// Called for every plugin of every host and scope, so cheap. A faulty grant (a missing directory, a
    /// protected path, a bad origin) is an error whether or not the plugin asks for it.
    pub fn new(component: Arc<Component>, grants: &Grants, settings: BTreeMap<String, String>, site: &Site) -> Result<Arc<Self>, Error> { todo!() }
    pub fn stored(&self) -> StoredGrants { todo!() }
    /// Fills in secrets from this process's environment. A directory that is gone is left out.
    pub fn restore(component: Arc<Component>, stored: StoredGrants) -> Result<Arc<Self>, Error> { todo!() }
    pub fn component(&self) -> &Arc<Component> { todo!() }
    pub fn info(&self) -> PluginInfo { todo!() }
    /// For `CatalogEntry::missing_grants`; empty for an action that can work with what there is.
    pub fn missing_grants(&self, action: usize) -> Vec<String> { todo!() }
    /// An index into `Component::actions`.
    pub fn callable(self: &Arc<Self>, action: usize) -> Arc<dyn Callable> { todo!() }
    /// Calls `cleanup` in a fresh instance, with all of the plugin's grants.
    pub async fn cleanup(self: &Arc<Self>, token: &str, quotas: Quotas, link: Link) -> Result<(), Failure> { todo!() }
}
