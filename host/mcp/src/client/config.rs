//! How to reach one server, and how far to trust it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use planhost::{Effect, Limits};
use serde::Deserialize;

use super::http::Address;
use super::launch::{CommandLine, Env, Launch};

const USUAL_START: Duration = Duration::from_secs(30);
/// A `timeout_ms` that suits calls may be too short for an interpreter to start.
const SHORTEST_START: Duration = Duration::from_secs(5);

/// How to start or reach an MCP server, and how far to trust it. It deserializes from the config
/// file's `[mcp.NAME]` table, or from JSON with the same keys.
#[derive(Clone, Deserialize)]
#[serde(try_from = "Table")]
pub struct ServerConfig {
    pub(super) location: Location,
    /// Patterns for the tools that become actions; `None` for all.
    pub(super) only: Option<Vec<String>>,
    outputs: Option<PathBuf>,
    effects: Option<Effects>,
    timeout_ms: Option<u64>,
}

#[derive(Clone)]
pub enum Location {
    Local(Launch),
    Remote(Address),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as [mcp.NAME]")]
struct Table {
    command: Option<CommandLine>,
    env: Option<Env>,
    url: Option<String>,
    headers: Option<Headers>,
    only: Option<Vec<String>>,
    outputs: Option<PathBuf>,
    effects: Option<Effects>,
    timeout_ms: Option<u64>,
}

/// An enum only for its error message, which then quotes no value.
#[derive(Deserialize)]
#[serde(untagged, expecting = "`headers` is a table of names and their text")]
enum Headers {
    Table(BTreeMap<String, String>),
}

#[derive(Clone, Deserialize)]
#[serde(
    untagged,
    expecting = "`effects` is \"pure\", \"read\" or \"write\", or a table that gives tools one of them"
)]
enum Effects {
    All(Effect),
    ByTool(BTreeMap<String, Effect>),
}

impl TryFrom<Table> for ServerConfig {
    type Error = &'static str;

    fn try_from(table: Table) -> Result<Self, Self::Error> {
        let Table { command, env, url, headers, only, outputs, effects, timeout_ms } = table;
        let location = match (command, url) {
            (Some(_), Some(_)) => return Err("a server has `command` or `url`, not both"),
            (None, None) => return Err("missing key `command` or `url`"),
            (Some(_), None) if headers.is_some() => {
                return Err("`headers` go with `url`; a `command` takes `env`");
            }
            (None, Some(_)) if env.is_some() => {
                return Err("`env` goes with `command`; a `url` takes `headers`");
            }
            (Some(command), None) => Location::Local(Launch { command, env }),
            (None, Some(url)) => {
                let headers = headers.map(|Headers::Table(headers)| headers).unwrap_or_default();
                Location::Remote(Address { url, headers })
            }
        };
        if only.as_ref().is_some_and(Vec::is_empty) {
            return Err("`only` names no tool; leave it out to have all");
        }
        Ok(Self { location, only, outputs, effects, timeout_ms })
    }
}

impl ServerConfig {
    /// The first word of `command`, and `outputs`, for a caller that expands `~` in them.
    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let program = match &mut self.location {
            Location::Local(launch) => Some(&mut launch.command.program),
            Location::Remote(_) => None,
        };
        program.into_iter().chain(&mut self.outputs)
    }

    /// The file that `outputs` names, for a server that is started in `dir`.
    pub fn outputs_file(&self, dir: &Path) -> Option<PathBuf> {
        Some(dir.join(self.outputs.as_ref()?).components().collect())
    }

    /// The program, the files that its arguments name, and the `outputs` file, for a server that is
    /// started in `dir`. They are trusted, so no plugin should be able to change them. Some may not exist.
    pub fn code_files(&self, dir: &Path) -> Vec<PathBuf> {
        let mut files = match &self.location {
            Location::Local(launch) => launch.code_files(dir),
            Location::Remote(_) => Vec::new(),
        };
        files.extend(self.outputs_file(dir));
        files
    }

    pub(super) fn is_remote(&self) -> bool {
        matches!(self.location, Location::Remote(_))
    }

    /// Only the config decides this: a server's hints about itself prove nothing.
    pub(super) fn effect(&self, tool: &str) -> Effect {
        let said = self.effects.as_ref().and_then(|effects| match effects {
            Effects::All(effect) => Some(effect),
            Effects::ByTool(effects) => effects.get(tool),
        });
        said.copied().unwrap_or(Effect::Write)
    }

    /// The tools that `effects` names.
    pub(super) fn named_tools(&self) -> Vec<&str> {
        match &self.effects {
            Some(Effects::ByTool(effects)) => effects.keys().map(String::as_str).collect(),
            _ => Vec::new(),
        }
    }

    pub(super) fn limits(&self) -> Limits {
        match self.timeout_ms {
            Some(ms) => Limits::default().timeout_ms(ms),
            None => Limits::default(),
        }
    }

    pub(super) fn time_to_start(&self) -> Duration {
        self.timeout_ms.map_or(USUAL_START, |ms| Duration::from_millis(ms).max(SHORTEST_START))
    }
}

/// Without the arguments, the environment, the URL and the headers, which may hold secrets.
impl fmt::Debug for ServerConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("ServerConfig");
        if let Location::Local(launch) = &self.location {
            shown.field("program", &launch.command.program);
        }
        shown.finish_non_exhaustive()
    }
}
