//! The `[serve]` table.

use serde::Deserialize;

/// The keys of the config file's `[serve]` table. All but `reply_kb` are for HTTP.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ServeSettings {
    /// The variable that holds the operator's token.
    pub operator_token_env: Option<String>,
    /// The size of a reply to a model. Default 32 KiB.
    pub reply_kb: usize,
    /// The names by which the server is reached, besides `localhost` and IP addresses.
    pub hosts: Vec<String>,
    /// The size of a request's body. Default 4 MiB.
    pub max_body_kb: usize,
    /// One tenant's MCP sessions. Default 1,024.
    pub max_sessions: usize,
    /// One tenant's runs that go on at once. Default 64.
    pub max_runs: usize,
    /// One tenant's runs that wait for those. Default 512.
    pub max_queued_runs: usize,
    /// How long runs get to finish when the server stops. Default 25 s.
    pub drain_ms: u64,
}

impl Default for ServeSettings {
    fn default() -> Self {
        Self {
            operator_token_env: None,
            reply_kb: 32,
            hosts: Vec::new(),
            max_body_kb: 4096,
            max_sessions: 1024,
            max_runs: 64,
            max_queued_runs: 512,
            drain_ms: 25_000,
        }
    }
}

impl ServeSettings {
    /// Refuses values with which nothing could be served.
    pub fn validate(&self) -> Result<(), String> {
        const MOST: usize = 1_000_000;
        for (key, value, least) in [
            ("reply_kb", self.reply_kb, 1),
            ("max_body_kb", self.max_body_kb, 1),
            ("max_sessions", self.max_sessions, 1),
            ("max_runs", self.max_runs, 1),
            ("max_queued_runs", self.max_queued_runs, 0),
        ] {
            if !(least..=MOST).contains(&value) {
                return Err(format!("`{key}` must be from {least} to {MOST}, not {value}"));
            }
        }
        let is_in_name = |it: char| it.is_ascii_alphanumeric() || "-._".contains(it);
        match self.hosts.iter().find(|host| host.is_empty() || !host.chars().all(is_in_name)) {
            Some(host) => Err(format!("`hosts` takes names without scheme or port, not {host:?}")),
            None => Ok(()),
        }
    }
}
