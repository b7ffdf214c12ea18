//! The commands that pass plugins on: `publish`, `add` and `update`.

mod add;
mod changes;
mod config_file;
mod dialogue;
mod edit;
mod inspect;
mod publish;
mod update;

use anyhow::ensure;

use crate::exit::Exit;
use crate::options::Shared;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Push a plugin to an OCI registry
    Publish(publish::Args),
    /// Fetch a plugin, show what it offers and asks for, and pin it in the config file
    Add(add::Args),
    /// Show what has changed in the config file's plugins, then move their pins
    Update(update::Args),
}

pub async fn run(command: Command, shared: &Shared) -> anyhow::Result<Exit> {
    // Ignoring them would let a user believe that they were written down.
    let Shared { allow_read, allow_write, allow_http, allow_env, .. } = shared;
    ensure!(
        allow_read.len() + allow_write.len() + allow_http.len() + allow_env.len() == 0,
        "this command grants nothing; write `read`, `write`, `http` or `env` in the plugin's table"
    );
    match command {
        Command::Publish(args) => publish::run(args, shared).await,
        Command::Add(args) => add::run(args, shared).await,
        Command::Update(args) => update::run(args, shared).await,
    }
}
