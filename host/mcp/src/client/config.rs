//! How to start one server, and how far to trust it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use planhost::{Effect, Limits, expand_variables};
use serde::Deserialize;
use tokio::process::Command;

use super::code;

const USUAL_START: Duration = Duration::from_secs(30);
/// A `timeout_ms` that suits calls may be too short for an interpreter to start.
const SHORTEST_START: Duration = Duration::from_secs(5);

/// How to start an MCP server, and how far to trust it. It deserializes from the config file's
/// `[mcp.NAME]` table, or from JSON with the same keys.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as [mcp.NAME]")]
pub struct ServerConfig {
    command: CommandLine,
    env: Option<Env>,
    effects: Option<Effects>,
    timeout_ms: Option<u64>,
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "Vec<String>")]
struct CommandLine {
    program: PathBuf,
    args: Vec<String>,
}

impl TryFrom<Vec<String>> for CommandLine {
    type Error = &'static str;

    fn try_from(words: Vec<String>) -> Result<Self, Self::Error> {
        let mut words = words.into_iter();
        let program = words.next().ok_or("`command` must name a program")?;
        Ok(Self { program: program.into(), args: words.collect() })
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

impl ServerConfig {
    /// The first word of `command`. A name without a `/` is looked up in `PATH`.
    pub fn program(&self) -> &Path {
        &self.command.program
    }

    /// Replaces the first word of `command`.
    pub fn set_program(&mut self, program: impl Into<PathBuf>) {
        self.command.program = program.into();
    }

    /// The program, and the files that its arguments name, for a server that runs in `dir`. They run
    /// with no sandbox, so no plugin should be able to change them. Some may not exist.
    pub fn code_files(&self, dir: &Path) -> Vec<PathBuf> {
        let own_path = match &self.env {
            Some(Env::Set(templates)) => {
                templates.get("PATH").and_then(|path| expand_variables(path).ok())
            }
            _ => None,
        };
        let search_path = own_path.or_else(|| std::env::var_os("PATH")).unwrap_or_default();
        let mut files = code::program_files(self.program(), dir, &search_path);
        files.extend(code::argument_files(&self.command.args, dir));
        files
    }

    pub(super) fn command(&self, dir: &Path) -> Result<Command, String> {
        let program = self.program();
        let mut command = if code::is_bare_name(program) {
            Command::new(program)
        } else {
            Command::new(dir.join(program).components().collect::<PathBuf>())
        };
        command.args(&self.command.args).current_dir(dir).env_clear().envs(self.environment()?);
        Ok(command)
    }

    /// All that the server sees of the environment.
    fn environment(&self) -> Result<Vec<(String, OsString)>, String> {
        let own = |name: &str| Some((name.to_owned(), std::env::var_os(name)?));
        let mut variables: Vec<_> = ["PATH", "HOME"].into_iter().filter_map(own).collect();
        match &self.env {
            Some(Env::PassedOn(names)) => {
                variables.extend(names.iter().filter_map(|name| own(name)))
            }
            Some(Env::Set(templates)) => {
                for (name, template) in templates {
                    let value = expand_variables(template)
                        .map_err(|cause| format!("`env.{name}`: {cause}"))?;
                    variables.push((name.clone(), value));
                }
            }
            None => {}
        }
        Ok(variables)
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

/// Without the arguments and the environment, which may hold secrets.
impl fmt::Debug for ServerConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerConfig").field("program", &self.program()).finish_non_exhaustive()
    }
}
