//! Why a plugin could not be loaded or given its grants.

/// Why a plugin could not be loaded or given its grants. A call that fails gives a `Failure` instead.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// A plugin could not be loaded.
    #[error("plugin {plugin}: {cause}")]
    Plugin {
        /// Its file, or else its name.
        plugin: String,
        /// What is wrong with it.
        cause: String,
    },
    /// A grant cannot be used.
    #[error("{0}")]
    Grant(String),
}
