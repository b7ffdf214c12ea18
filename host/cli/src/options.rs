//! The flags that all commands share.

use std::ffi::OsString;
use std::path::PathBuf;

use planhost::{CheckOptions, Grants, Limits};
use planhost_plan::text::is_harmful;

use crate::exit::Exit;
use crate::render;

const OUTPUT: &str = "Output";
const PLUGINS: &str = "Plugins and grants";
const CHECKS: &str = "Checking and running";
const LIMITS: &str = "Limits";

/// The flags that all commands share.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Shared {
    /// Print the result as JSON
    #[arg(long, global = true, help_heading = OUTPUT)]
    pub json: bool,
    /// Add each step's outputs to the report
    #[arg(long, global = true, help_heading = OUTPUT)]
    pub step_outputs: bool,

    /// Read plugins, grants, limits and tasks from this file [env: PLANHOST_CONFIG]
    #[arg(long, global = true, help_heading = PLUGINS, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Load a WebAssembly component beside the standard plugins
    #[arg(long = "plugin", id = "plugin_files", global = true, help_heading = PLUGINS, value_name = "FILE")]
    pub plugins: Vec<PathBuf>,
    /// Let plugins that ask for it read this directory; HOST::GUEST mounts it elsewhere
    #[arg(long, global = true, help_heading = PLUGINS, value_name = "DIR")]
    pub allow_read: Vec<PathBuf>,
    /// Let plugins that ask for it read and write this directory
    #[arg(long, global = true, help_heading = PLUGINS, value_name = "DIR")]
    pub allow_write: Vec<PathBuf>,
    /// Let plugins that ask for it reach this origin, such as https://*.example.com
    #[arg(long, global = true, help_heading = PLUGINS, value_name = "ORIGIN")]
    #[allow(rustdoc::bare_urls, reason = "this is the text of --help")]
    pub allow_http: Vec<String>,
    /// Let plugins that ask for it read this environment variable
    #[arg(long, global = true, help_heading = PLUGINS, value_name = "NAME")]
    pub allow_env: Vec<String>,

    /// Reject a plan that has warnings
    #[arg(long, global = true, help_heading = CHECKS)]
    pub deny_warnings: bool,
    /// Let `steps.ID` stand for one of that step's outputs, with a warning
    #[arg(long, global = true, help_heading = CHECKS)]
    pub allow_implicit_outputs: bool,
    /// Offer the action `planhost.run`, which runs a plan that an earlier step made
    #[arg(long, global = true, help_heading = CHECKS)]
    pub allow_nested_plans: bool,
    /// Ask before each call that writes
    #[arg(long, global = true, help_heading = CHECKS)]
    pub confirm: bool,
    /// Keep no record of the run, so that it cannot be shown, resumed or recovered
    #[arg(long, global = true, help_heading = CHECKS)]
    pub no_journal: bool,

    /// Fuel for one call, about one unit per instruction [default: 10000000000]
    #[arg(long, global = true, help_heading = LIMITS, value_name = "N")]
    pub fuel: Option<u64>,
    /// Time for one call [default: 30000]
    #[arg(long, global = true, help_heading = LIMITS, value_name = "MS")]
    pub timeout_ms: Option<u64>,
    /// Memory for one call [default: 256]
    #[arg(long, global = true, help_heading = LIMITS, value_name = "MIB")]
    pub memory_mb: Option<u64>,
    /// Calls in flight [default: 64]
    #[arg(long, global = true, help_heading = LIMITS, value_name = "N")]
    pub concurrency: Option<u64>,
}

impl Shared {
    /// What the `--allow-…` flags give to every plugin that asks.
    pub fn grants(&self) -> Grants {
        let grants = self.allow_read.iter().fold(Grants::default(), Grants::allow_read);
        let grants = self.allow_write.iter().fold(grants, Grants::allow_write);
        let grants = self.allow_http.iter().fold(grants, Grants::allow_http);
        self.allow_env.iter().fold(grants, Grants::allow_env)
    }

    /// The limits that flags set.
    pub fn limits(&self) -> Limits {
        let limits = self.fuel.into_iter().fold(Limits::default(), Limits::fuel);
        let limits = self.timeout_ms.into_iter().fold(limits, Limits::timeout_ms);
        let limits = self.memory_mb.into_iter().fold(limits, Limits::memory_mb);
        self.concurrency.into_iter().fold(limits, Limits::concurrency)
    }

    /// How strict the checker is to be.
    pub fn check_options(&self) -> CheckOptions {
        let mut options = CheckOptions::default();
        options.allow_implicit_outputs = self.allow_implicit_outputs;
        options.deny_warnings = self.deny_warnings;
        options
    }
}

/// Reads the process's arguments, or ends it with the help, the version or what is wrong.
pub fn parse<C: clap::Parser>() -> C {
    let mut command = C::command();
    let args = command_first(&command, std::env::args_os().collect());
    let parsed = command
        .try_get_matches_from_mut(&args)
        .and_then(|mut matches| C::from_arg_matches_mut(&mut matches));
    parsed.unwrap_or_else(|error| {
        // The message may quote a file name that a shell's glob put among the arguments.
        if args.iter().any(|arg| arg.to_string_lossy().chars().any(is_harmful)) {
            render::note(render::plain(error.to_string().trim_end()));
            Exit::Usage.now()
        }
        error.exit()
    })
}

/// Moves the command in front of the flags before it. Otherwise clap would let a repeatable flag
/// after the command replace the same flag before it, and a grant would be lost in silence.
fn command_first(cli: &clap::Command, mut args: Vec<OsString>) -> Vec<OsString> {
    let mut at = 1;
    while let Some(arg) = args.get(at).and_then(|arg| arg.to_str()) {
        let Some(flag) = arg.strip_prefix("--") else {
            if cli.find_subcommand(arg).is_some() {
                args[1..=at].rotate_right(1);
            }
            break;
        };
        let (name, has_value) =
            flag.split_once('=').map_or((flag, false), |(name, _)| (name, true));
        let Some(shared) = cli.get_arguments().find(|shared| shared.get_long() == Some(name))
        else {
            break;
        };
        at += if shared.get_action().takes_values() && !has_value { 2 } else { 1 };
    }
    args
}
