//! What a recorded run gave its plugins.

use planhost_journal::JournalError;
use planhost_sandbox::{PluginSetup, StoredGrants};

use super::Journal;

impl Journal {
    /// What a run gave its plugin of this name, or `None` if it could reach no such plugin.
    pub fn plugin_setup(
        &self,
        run: &str,
        plugin: &str,
    ) -> Result<Option<PluginSetup>, JournalError> {
        let header = self.0.header(run)?;
        let Some(stored) = header.plugins.iter().find(|stored| *stored.name == *plugin) else {
            return Ok(None);
        };
        let grants: StoredGrants = serde_json::from_str(stored.grants.get())
            .map_err(|error| JournalError::Setup(error.to_string()))?;
        let own_limits = header.plugin_limits.iter().find(|(name, _)| **name == *plugin);
        let limits = own_limits.map_or(header.limits, |(_, own)| own.or(header.limits));
        Ok(Some(grants.into_setup(limits.per_call())))
    }
}
