//! `planhost serve`: an MCP server on standard input and output.

mod handler;
mod progress;
mod tools;

use std::io;

use anyhow::{Context as _, ensure};
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{RoleServer, ServiceExt as _};
use tokio::io::{Stdin, Stdout};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use self::handler::Handler;
use crate::exit::Exit;
use crate::interrupt::Signals;
use crate::options::Shared;
use crate::setup::{Journaled, Setup};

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
    let setup = Setup::load(shared)?;
    let mut signals = Signals::listen()?;
    let (announce, host) = watch::channel(None);
    let leaving = CancellationToken::new();
    let handler = Handler { host, leaving: leaving.clone(), exposes_actions: args.expose_actions };
    // A task of its own, so that the handshake never waits for the host.
    let conversation = tokio::spawn(converse(handler));

    let mut session = None;
    let open = async {
        let opened = session.insert(setup.open(Journaled::Yes).await?);
        announce.send_replace(Some(opened.host.clone()));
        std::future::pending().await
    };
    let exit = tokio::select! {
        failed = open => failed,
        ended = conversation => ended?.map(|()| Exit::Success),
        () = signals.next() => Ok(Exit::Interrupted),
    };
    leaving.cancel();
    let Some(session) = session else { return exit };
    let second_signal = async {
        // Clients follow a closed input with SIGTERM, which must not cut the cleanup short.
        if !matches!(exit, Ok(Exit::Interrupted)) {
            signals.next().await;
        }
        signals.next().await;
    };
    tokio::select! {
        () = session.close() => exit,
        () = second_signal => Ok(Exit::Interrupted),
    }
}

/// Answers requests until the client goes away.
async fn converse(handler: Handler) -> anyhow::Result<()> {
    let pipes = AsyncRwTransport::new_server(tokio::io::stdin(), tokio::io::stdout())
        .with_max_line_length(super::MAX_MESSAGE);
    let stdio = Stdio { pipes, closed: handler.leaving.clone() };
    match handler.serve(stdio).await {
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        service => {
            Ok(service.context("the client's handshake failed")?.waiting().await.map(drop)?)
        }
    }
}

/// Tells of the input's end at once. rmcp would first give running requests five more seconds.
struct Stdio {
    pipes: AsyncRwTransport<RoleServer, Stdin, Stdout>,
    closed: CancellationToken,
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.pipes.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let message = self.pipes.receive().await;
        if message.is_none() {
            self.closed.cancel();
        }
        message
    }

    async fn close(&mut self) -> io::Result<()> {
        self.pipes.close().await
    }
}
