//! An `[mcp.NAME]` table.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::time::Duration;

use anyhow::Context as _;
use planhost::{Effect, Limits};
use serde::Deserialize;

const USUAL_START: Duration = Duration::from_secs(30);
/// A `timeout_ms` that suits calls may be too short for an interpreter to start.
const SHORTEST_START: Duration = Duration::from_secs(5);

/// How to start an MCP server, and how far to trust it.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as [mcp.NAME]")]
pub struct ServerTable {
    pub(super) command: CommandLine,
    env: Option<Env>,
    effects: Option<Effects>,
    timeout_ms: Option<u64>,
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub(super) struct CommandLine {
    pub program: String,
    pub args: Vec<String>,
}

impl TryFrom<Vec<String>> for CommandLine {
    type Error = &'static str;

    fn try_from(words: Vec<String>) -> Result<Self, Self::Error> {
        let mut words = words.into_iter();
        let program = words.next().ok_or("`command` must name a program")?;
        Ok(Self { program, args: words.collect() })
    }
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "`env` is a list of names, or a table of names and their text")]
enum Env {
    PassedOn(Vec<String>),
    Set(BTreeMap<String, String>),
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

impl ServerTable {
    /// All that the server sees of the environment.
    pub(super) fn environment(&self) -> anyhow::Result<Vec<(String, OsString)>> {
        let own = |name: &str| Some((name.to_owned(), std::env::var_os(name)?));
        let mut variables: Vec<_> = ["PATH", "HOME"].into_iter().filter_map(own).collect();
        match &self.env {
            Some(Env::PassedOn(names)) => {
                variables.extend(names.iter().filter_map(|name| own(name)))
            }
            Some(Env::Set(templates)) => {
                for (name, template) in templates {
                    let value = fill(template).with_context(|| format!("`env.{name}`"))?;
                    variables.push((name.clone(), value));
                }
            }
            None => {}
        }
        Ok(variables)
    }

    /// The operator's word alone counts: a server's hints about itself prove nothing.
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
        self.timeout_ms.into_iter().fold(Limits::default(), Limits::timeout_ms)
    }

    pub(super) fn time_to_start(&self) -> Duration {
        self.timeout_ms.map_or(USUAL_START, |ms| Duration::from_millis(ms).max(SHORTEST_START))
    }
}

/// Replaces each `${NAME}` with that variable of this process.
fn fill(template: &str) -> anyhow::Result<OsString> {
    let mut pieces = template.split("${");
    let mut filled = OsString::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let (name, rest) = piece.split_once('}').context("a `${` lacks its `}`")?;
        filled.push(std::env::var_os(name).with_context(|| format!("`{name}` is not set"))?);
        filled.push(rest);
    }
    Ok(filled)
}
