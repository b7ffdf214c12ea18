//! Parses the command line.

use std::ffi::OsString;

use planhost_plan::text::is_harmful;

use crate::exit::Exit;
use crate::render;

/// Reads the arguments, or ends the process with the help, the version or what is wrong.
pub fn parse<C: clap::Parser>(arguments: Vec<OsString>) -> C {
    let mut command = C::command();
    let args = command_first(&command, arguments);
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
