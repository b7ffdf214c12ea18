//! The standard planhost plugins, compiled.
//!
//! Embedders reach them through the `standard-plugins` feature of the `planhost` crate.

use std::fmt;

/// One compiled standard plugin.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct StandardPlugin {
    /// The name in its manifest.
    pub name: &'static str,
    /// The WebAssembly component.
    pub bytes: &'static [u8],
    /// The digest of `bytes`, taken at build time so that no start-up pays for it.
    pub sha256: [u8; 32],
    /// What its `describe` returns, as JSON, so that a host need not compile it to list its actions.
    pub manifest: &'static str,
}

impl fmt::Debug for StandardPlugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StandardPlugin").field("name", &self.name).finish_non_exhaustive()
    }
}

/// Every standard plugin, sorted by name.
pub static PLUGINS: &[StandardPlugin] = include!(concat!(env!("OUT_DIR"), "/plugins.rs"));
