//! A host as an MCP server.

mod handler;
mod progress;
mod tools;

use std::{fmt, io};

use futures::FutureExt as _;
use futures::future::{BoxFuture, Shared};
use planhost::Scope;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{RoleServer, ServiceExt as _};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::sync::CancellationToken;

use self::handler::Handler;
use crate::protocol::MAX_MESSAGE_BYTES;

/// Offers the tools `run_plan`, `check_plan` and `list_actions`. Clone it for each client.
#[derive(Clone)]
#[must_use]
pub struct Service {
    host: Shared<BoxFuture<'static, Option<Scope>>>,
    exposes_actions: bool,
}

/// Why serving a client ended before the client left.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServeError {
    /// The client's first messages were not a handshake.
    #[error("the client's handshake failed: {0}")]
    Handshake(String),
    /// The task that reads the client's messages ended abnormally.
    #[error("the connection to the client failed: {0}")]
    Connection(String),
}

impl Service {
    /// Serves a host, or one scope of it.
    pub fn new(scope: &Scope) -> Self {
        Self::starting(std::future::ready(Some(scope.clone())))
    }

    /// Serves a host that is still being built. The handshake is answered at once, and calls wait for
    /// `scope`. If that gives `None`, they fail.
    pub fn starting(scope: impl Future<Output = Option<Scope>> + Send + 'static) -> Self {
        Self { host: scope.boxed().shared(), exposes_actions: false }
    }

    /// Whether each action is also a tool of its own. Default: no.
    pub fn expose_actions(mut self, expose: bool) -> Self {
        self.exposes_actions = expose;
        self
    }

    /// Answers one client, a JSON message to a line, until `input` ends or this future is dropped.
    /// Either cancels the client's runs; [`Host::shutdown`](planhost::Host::shutdown) waits for their cleanup.
    pub async fn serve<R, W>(self, input: R, output: W) -> Result<(), ServeError>
    where
        R: AsyncRead + Send + Unpin + 'static,
        W: AsyncWrite + Send + Unpin + 'static,
    {
        let closed = CancellationToken::new();
        let _cancel_runs = closed.clone().drop_guard();
        let stream =
            AsyncRwTransport::new_server(input, output).with_max_line_length(MAX_MESSAGE_BYTES);
        let transport = WatchedStream { stream, closed: closed.clone() };
        let handler = Handler { host: self.host, closed, exposes_actions: self.exposes_actions };
        match handler.serve(transport).await {
            Ok(service) => match service.waiting().await {
                Ok(_) => Ok(()),
                Err(error) => Err(ServeError::Connection(error.to_string())),
            },
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(ServeError::Handshake(error.to_string())),
        }
    }
}

impl fmt::Debug for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Service")
            .field("exposes_actions", &self.exposes_actions)
            .finish_non_exhaustive()
    }
}

/// Cancels `closed` as soon as the input ends. rmcp would first give running requests five more seconds.
struct WatchedStream<R: AsyncRead, W: AsyncWrite> {
    stream: AsyncRwTransport<RoleServer, R, W>,
    closed: CancellationToken,
}

impl<R, W> Transport<RoleServer> for WatchedStream<R, W>
where
    R: AsyncRead + Send + Unpin,
    W: AsyncWrite + Send + Unpin + 'static,
{
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.stream.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let message = self.stream.receive().await;
        if message.is_none() {
            self.closed.cancel();
        }
        message
    }

    async fn close(&mut self) -> io::Result<()> {
        self.stream.close().await
    }
}
