//! The standard planhost plugins, compiled.
//!
//! Embedders reach them through the `standard-plugins` feature of the `planhost` crate.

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
}

/// Every standard plugin, sorted by name.
pub static PLUGINS: &[StandardPlugin] = include!(concat!(env!("OUT_DIR"), "/plugins.rs"));
