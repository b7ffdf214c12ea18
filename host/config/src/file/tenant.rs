//! A `[tenants.NAME]` table.

use std::path::{Path, PathBuf};

use planhost::{Host, Limits, ScopeBuilder};
use serde::Deserialize;

use super::flow::FlowTable;
use super::grants::GrantLists;
use super::origin::Origin;

/// What those who have one token may do.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as [tenants.NAME]")]
pub struct TenantTable {
    pub token_env: String,
    pub only: Option<Vec<String>>,
    #[serde(default)]
    read: Vec<PathBuf>,
    #[serde(default)]
    write: Vec<PathBuf>,
    #[serde(default)]
    pub env: Vec<String>,
    #[serde(default)]
    http: Vec<Origin>,
    #[serde(default)]
    limits: Limits,
    #[serde(default)]
    pub flow: Vec<FlowTable>,
}

impl TenantTable {
    /// A scope with this table's grants and none of the host's. Its limits replace `defaults`,
    /// and its flow rules are added to the host's.
    pub fn scope(&self, host: &Host, dir: &Path, defaults: Limits) -> Result<ScopeBuilder, String> {
        let Self { read, write, env, http, .. } = self;
        let grants = GrantLists { read, write, env, http }.grants(dir)?;
        let scope = host.scope().grants(grants).limits(self.limits.or(defaults));
        let scope = self.flow.iter().map(FlowTable::rule).fold(scope, ScopeBuilder::flow);
        let Some(patterns) = &self.only else { return Ok(scope) };
        for pattern in patterns {
            let shown = host.scope().only([pattern]).build().map_err(|error| error.to_string())?;
            if shown.catalog().entries().next().is_none() {
                return Err(format!(
                    "`only` has {pattern:?}, which matches no action; see `planhost list`"
                ));
            }
        }
        Ok(scope.only(patterns))
    }
}
