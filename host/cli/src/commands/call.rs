//! `planhost call`.

use crate::exit::Exit;
use crate::options::Shared;
use crate::setup::{Journaled, with_host};
use crate::{inputs, runner};

#[derive(clap::Args)]
pub struct Args {
    /// The action's full name, such as text.stats
    action: String,
    /// Its inputs; NAME=@FILE reads a file, and NAME:=JSON is never text
    #[arg(value_name = "NAME=VALUE")]
    inputs: Vec<String>,
}

pub async fn run(args: Args, shared: &Shared) -> anyhow::Result<Exit> {
    with_host(shared, Journaled::Yes, async |host| {
        let action = host.action(&args.action);
        let inputs = inputs::read(&args.inputs, action.def().iter().flat_map(|def| &def.inputs))?;
        runner::watch_call(action.run(inputs), shared).await
    })
    .await
}
