//! `planhost call`.

use planhost::{Catalog, Port};

use crate::exit::Exit;
use crate::input::values;
use crate::options::Shared;
use crate::runner;
use crate::setup::{Calls, Journaled, Setup};

#[derive(clap::Args)]
pub struct Args {
    /// The action's full name, such as text.stats
    action: String,
    /// Its inputs; NAME=@FILE reads a file, and NAME:=JSON is never text
    #[arg(value_name = "NAME=VALUE")]
    inputs: Vec<String>,
}

pub async fn run(args: Args, shared: &Shared) -> anyhow::Result<Exit> {
    let setup = Setup::load(shared)?.for_running();
    let calls = Calls::Actions(std::slice::from_ref(&args.action));
    setup
        .with_host(Journaled::Yes, calls, async |host| {
            let catalog = host.catalog();
            let inputs = values::read(&args.inputs, ports(&catalog, &args.action))?;
            runner::watch_call(host.action(&args.action).run(inputs), shared).await
        })
        .await
}

/// The inputs of the action that `name` stands for. Like a plan, a call may leave out the plugin's name.
fn ports<'a>(catalog: &'a Catalog, name: &str) -> &'a [Port] {
    let loosely = || {
        catalog.tool_names().find_map(|(tool_name, entry)| {
            let bare = entry.def.name.rsplit('.').next()?;
            [tool_name, bare, &entry.def.name]
                .iter()
                .any(|other| other.eq_ignore_ascii_case(name))
                .then_some(entry)
        })
    };
    catalog.get(name).or_else(loosely).map_or(&[], |entry| &entry.def.inputs)
}
