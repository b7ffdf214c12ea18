//! `planhost serve` on standard input and output.

use planhost::Scope;
use planhost_mcp::Service;
use tokio::sync::oneshot;

use crate::control::interrupt::Interrupt;
use crate::exit::Exit;
use crate::options::Shared;
use crate::setup::{Calls, Journaled, Setup};

pub async fn run(
    agent: bool,
    expose_actions: bool,
    setup: &Setup<'_>,
    shared: &Shared,
) -> anyhow::Result<Exit> {
    let interrupt = Interrupt::catch(shared)?;
    let journal = setup.journal(Journaled::Yes)?;
    let (announce, announced) = oneshot::channel();
    let mut service =
        Service::starting(async { announced.await.ok() }).expose_actions(expose_actions);
    if agent {
        service = service.agent(setup.config.serve.reply_kb);
    }
    if let Some(journal) = &journal {
        service = service.journal(journal.clone());
    }
    // A task of its own, so that the handshake never waits for the host.
    let serving = tokio::spawn(service.serve(tokio::io::stdin(), tokio::io::stdout()));

    let mut loaded = None;
    let load = async {
        let loaded = loaded.insert(setup.open_on(journal, Calls::Anything).await?);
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
