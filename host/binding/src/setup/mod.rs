//! From a package's options to a host or a scope.

mod host;
mod options;
mod scope;

pub use self::host::OpenHost;
pub use self::options::PluginOptions;
pub use self::scope::scope;
