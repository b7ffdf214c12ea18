//! How to start a server that is a program.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use planhost::expand_variables;
use serde::Deserialize;
use tokio::process::Command;

use super::code;

#[derive(Clone)]
pub struct Launch {
    pub command: CommandLine,
    pub env: Option<Env>,
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct CommandLine {
    pub program: PathBuf,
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
pub enum Env {
    PassedOn(Vec<String>),
    Set(BTreeMap<String, String>),
}

impl Launch {
    /// The program, and the files that its arguments name.
    pub fn code_files(&self, dir: &Path) -> Vec<PathBuf> {
        let own_path = match &self.env {
            Some(Env::Set(templates)) => {
                templates.get("PATH").and_then(|path| expand_variables(path).ok())
            }
            _ => None,
        };
        let search_path = own_path.or_else(|| std::env::var_os("PATH")).unwrap_or_default();
        let mut files = code::program_files(&self.command.program, dir, &search_path);
        files.extend(code::argument_files(&self.command.args, dir));
        files
    }

    pub fn command(&self, dir: &Path) -> Result<Command, String> {
        let program = &self.command.program;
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
}
