//! Loads plugins and calls them in WebAssembly sandboxes. Only this module imports wasmtime.
//!
//! A [`Plugin`] says where a component is. [`Sandbox::load`] makes a [`Component`] of it, and
//! [`Granted`] joins that with what it may reach. Each call then gets a fresh `instance`, whose
//! imports all ask that call's `permit`.

mod cache;
mod code;
mod component;
mod console;
mod engine;
mod files;
mod grants;
mod http;
mod imports;
mod instance;
mod invoke;
mod limiter;
mod manifest;
mod permit;
mod plain;
mod plugin;
mod source;
mod spares;
mod ticker;
mod values;
mod verdict;
mod wit;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::sync::Semaphore;

use self::cache::Cache;
pub(crate) use self::component::Component;
use self::engine::Engines;
#[cfg(feature = "journal")]
pub(crate) use self::grants::StoredGrants;
pub use self::grants::{CapabilityInfo, Grants, PluginInfo};
pub(crate) use self::grants::{Granted, Site};
pub use self::http::HttpStub;
pub use self::plugin::Plugin;

/// How many plugins may describe themselves at once, on top of the calls in flight.
const DESCRIBERS: usize = 4;

/// A plugin is being compiled, which happens once and may take seconds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Compiling {
    /// Work on the plugin with this file or name began.
    Started(String),
    /// It ended, well or not.
    Finished(String),
}

#[derive(Default)]
pub(crate) struct SandboxConfig {
    /// `None`: `PLANHOST_CACHE_DIR`, or else the platform's place.
    pub cache_dir: Option<PathBuf>,
    /// The most instances alive at once, hooks included.
    pub concurrency: usize,
    pub on_compile: Option<Box<dyn Fn(Compiling) + Send + Sync>>,
    pub http_stub: Option<HttpStub>,
}

/// The engines and the cache. Cheap until something is compiled or called.
pub(crate) struct Sandbox {
    cache: Cache,
    engines: Engines,
    describers: Semaphore,
    on_compile: Option<Box<dyn Fn(Compiling) + Send + Sync>>,
    http_stub: Option<HttpStub>,
}

impl Sandbox {
    pub fn new(config: SandboxConfig) -> Arc<Self> {
        Arc::new(Self {
            cache: Cache::new(config.cache_dir),
            engines: Engines::new(config.concurrency.saturating_add(DESCRIBERS)),
            describers: Semaphore::new(DESCRIBERS),
            on_compile: config.on_compile,
            http_stub: config.http_stub,
        })
    }

    pub fn cache_dir(&self) -> Option<&Path> {
        self.cache.root()
    }
}

/// Runs work that would stall an async thread.
async fn offload<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, String> + Send + 'static,
) -> Result<T, String> {
    tokio::task::spawn_blocking(work).await.map_err(|error| error.to_string())?
}

/// The start of a plugin's text, short enough to quote in a message.
fn excerpt(text: &str, bytes: usize) -> String {
    match text.floor_char_boundary(bytes) {
        end if end < text.len() => format!("{}…", &text[..end]),
        _ => text.to_owned(),
    }
}
