//! A plugin to load, as an embedder states it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Grants;
use super::source::Source;
use crate::Limits;

/// A plugin to load, with what it alone is granted.
///
/// None of these methods fails: a missing file or a faulty grant shows when the host takes the plugin in.
#[derive(Clone, Debug)]
#[must_use]
pub struct Plugin {
    pub(super) source: Source,
    pub(super) pin: Option<String>,
    pub(super) name: Option<String>,
    pub(crate) grants: Grants,
    pub(crate) settings: BTreeMap<String, String>,
    pub(crate) limits: Limits,
}

impl Plugin {
    fn new(source: Source) -> Self {
        let (grants, settings, limits) = Default::default();
        Self { source, pin: None, name: None, grants, settings, limits }
    }

    /// The WebAssembly component in this file.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self::new(Source::File(path.into()))
    }

    /// A component in memory. `name` is for messages, and names a component that has no manifest.
    pub fn bytes(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self::new(Source::Bytes { name: name.into(), bytes: Arc::new(bytes.into()) })
    }

    /// The standard plugins, each with its name.
    #[cfg(feature = "standard-plugins")]
    pub fn standard() -> impl Iterator<Item = (&'static str, Self)> {
        planhost_std::PLUGINS
            .iter()
            .map(|plugin| (plugin.name, Self::new(Source::Standard(plugin))))
    }

    /// Refuses the plugin unless its manifest has this name. A component without one takes the name.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Refuses the plugin unless its bytes have this SHA-256 digest, in hexadecimal.
    pub fn sha256(self, hex: impl Into<String>) -> Self {
        Self { pin: Some(hex.into()), ..self }
    }

    /// See [`Grants::allow_read`].
    pub fn allow_read(self, dir: impl AsRef<Path>) -> Self {
        self.grants(Grants::default().allow_read(dir))
    }

    /// See [`Grants::allow_write`].
    pub fn allow_write(self, dir: impl AsRef<Path>) -> Self {
        self.grants(Grants::default().allow_write(dir))
    }

    /// See [`Grants::allow_http`].
    pub fn allow_http(self, origin: impl Into<String>) -> Self {
        self.grants(Grants::default().allow_http(origin))
    }

    /// See [`Grants::allow_env`].
    pub fn allow_env(self, name: impl Into<String>) -> Self {
        self.grants(Grants::default().allow_env(name))
    }

    /// Adds all of these grants.
    pub fn grants(self, grants: Grants) -> Self {
        Self { grants: self.grants.and(grants), ..self }
    }

    /// A value that the plugin can read with `setting`. It is no place for a secret: the journal keeps it.
    pub fn setting(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.settings.insert(key.into(), value.into());
        self
    }

    /// Limits per call for this plugin, in place of the host's.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits: limits.or(self.limits), ..self }
    }
}
