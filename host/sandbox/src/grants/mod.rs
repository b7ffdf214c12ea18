//! What an operator allows, and how that meets what a plugin asks for.

mod access;
mod capability;
mod grant;
mod mount;
mod origin;
pub(crate) mod paths;
mod protected;
mod stored;
mod variables;

pub(crate) use self::access::Access;
pub(crate) use self::capability::Capability;
pub use self::capability::CapabilityInfo;
pub use self::grant::Grants;
pub(crate) use self::mount::Mount;
pub use self::mount::{HostPaths, split_mount};
pub(crate) use self::origin::{AllowedAddresses, Origin};
pub(crate) use self::protected::{PathChange, ProtectedFiles, ReadOnlyPath};
pub use self::stored::{PluginSetup, StoredGrants};
pub use self::variables::{VariableError, expand_variables};
