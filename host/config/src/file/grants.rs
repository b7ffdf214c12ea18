//! The keys `read`, `write`, `env` and `http`, which plugins and tenants both have.

use std::path::{Path, PathBuf};

use planhost::Grants;

use super::origin::Origin;
use super::paths::resolve_mount;

/// The lists of one table.
pub struct GrantLists<'a> {
    pub read: &'a [PathBuf],
    pub write: &'a [PathBuf],
    pub env: &'a [String],
    pub http: &'a [Origin],
}

impl GrantLists<'_> {
    /// Relative paths start at `dir`.
    pub fn grants(&self, dir: &Path) -> Result<Grants, String> {
        let mut grants = Grants::default();
        for name in self.env {
            grants = grants.allow_env(name);
        }
        for mount in self.read {
            grants = grants.allow_read(resolve_mount(dir, mount)?);
        }
        for mount in self.write {
            grants = grants.allow_write(resolve_mount(dir, mount)?);
        }
        for origin in self.http {
            grants = origin.grant(grants);
        }
        Ok(grants)
    }
}
