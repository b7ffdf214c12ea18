//! `planhost serve`: an MCP server on standard input and output.

use anyhow::ensure;
use planhost::Scope;
use planhost_mcp::Service;
use tokio::sync::oneshot;

use crate::control::interrupt::Interrupt;
use crate::exit::Exit;
use crate::options::Shared;
use crate::setup::{Calls, Journaled, Setup};

#[derive(clap::Args)]
pub struct Args {
    /// Offer each action as a tool of its own, too
    #[arg(long)]
    expose_actions: bool,
}

pub async fn run(args: Args, shared: &Shared) -> anyhow::Result<Exit> {
    ensure!(!shared.confirm, "--confirm cannot ask anyone here: leave approval to the MCP client");
    ensure!(
        !shared.step_outputs,
        "--step-outputs does not apply: a model gets only a plan's outputs"
    );
    let setup = Setup::load(shared)?.for_running();
    let interrupt = Interrupt::catch(shared)?;
    let (announce, announced) = oneshot::channel();
    let service =
        Service::starting(async { announced.await.ok() }).expose_actions(args.expose_actions);
    // A task of its own, so that the handshake never waits for the host.
    let serving = tokio::spawn(service.serve(tokio::io::stdin(), tokio::io::stdout()));

    let mut loaded = None;
    let load = async {
        let loaded = loaded.insert(setup.open(Journaled::Yes, Calls::Anything).await?);
        announce.send(Scope::clone(loaded.host())).ok();
        std::future::pending().await
    };
    let exit: anyhow::Result<Exit> = tokio::select! {
        failed = load => failed,
        served = serving => match served {
            Ok(served) => served.map(|()| Exit::Success).map_err(Into::into),
            Err(panic) => Err(panic.into()),
        },
        () = interrupt.requested() => Ok(Exit::Interrupted),
    };
    if let Some(loaded) = loaded {
        loaded.close().await;
    }
    exit
}
