//! One running server, from its handshake to its end.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures::future::{BoxFuture, Shared};
use rmcp::model::{
    CallToolRequestParams, CallToolResult, ClientCapabilities, ClientConfig, ClientRequest,
    ErrorData, ProtocolVersion, Tool,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, RunningService, serve_client_with_lifecycle_and_ct,
};
use rmcp::{RoleClient, ServiceError};
use tokio::process::Command;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

use super::process::{self, Process};
use super::wire::{Noise, Wire};
use crate::render;

const MOST_PAGES: usize = 10_000;
/// How long a server has to show that it is well, or to say how it ended.
const PATIENCE: Duration = Duration::from_secs(2);

/// Why a request has no result.
pub enum Fault {
    /// The server answered with an error.
    Refused(ErrorData),
    /// What the server did instead of answering, in words that follow its name.
    Broken(String),
}

impl From<Fault> for anyhow::Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Refused(error) => anyhow::anyhow!("the server refused: {}", error.message),
            Fault::Broken(what) => anyhow::anyhow!("the server {what}"),
        }
    }
}

/// Dropping it ends the server.
pub struct Connection {
    service: RunningService<RoleClient, ClientConfig>,
    signs: Signs,
    /// Whether a call was given up since the server last showed that it is well.
    suspect: AtomicBool,
    _stop: DropGuard,
}

/// What there is to explain a missing answer with.
struct Signs {
    noise: Noise,
    end: Shared<BoxFuture<'static, String>>,
}

impl Connection {
    /// Starts the server, and has it agree to the protocol by `deadline`.
    pub async fn open(
        command: Command,
        lifecycle: ClientLifecycleMode,
        deadline: Instant,
        stop: CancellationToken,
        supervisors: &TaskTracker,
    ) -> anyhow::Result<Result<Self, Fault>> {
        let guard = stop.clone().drop_guard();
        let Process { input, output, end } = process::start(command, stop.clone(), supervisors)?;
        let (wire, noise) = Wire::new(input, output);
        let signs = Signs { noise, end };
        let client = ClientConfig::new(ClientCapabilities::default(), crate::mcp::identity())
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE);
        let handshake = serve_client_with_lifecycle_and_ct(client, wire, lifecycle, stop);
        Ok(match timeout_at(deadline, handshake).await {
            Ok(Ok(service)) => Ok(Self { service, signs, suspect: false.into(), _stop: guard }),
            Ok(Err(ClientInitializeError::JsonRpcError(error))) => Err(Fault::Refused(error)),
            Ok(Err(
                ClientInitializeError::ConnectionClosed(_)
                | ClientInitializeError::TransportError { .. },
            )) => Err(signs.gone().await),
            Ok(Err(error)) => Err(garbled(error)),
            Err(_) => Err(signs.silent()),
        })
    }

    /// Every page of its tools.
    pub async fn tools(&self, deadline: Instant) -> Result<Vec<Tool>, Fault> {
        let listing = self.service.list_all_tools_with_max_pages(MOST_PAGES);
        match timeout_at(deadline, listing).await.map_err(|_| self.signs.silent())? {
            Ok(listed) => Ok(listed.items),
            Err(error) => Err(self.signs.explain(error).await),
        }
    }

    /// Dropping the future tells the server that the call is cancelled.
    pub async fn call(&self, params: CallToolRequestParams) -> Result<CallToolResult, Fault> {
        let mut noise = self.signs.noise.clone();
        noise.mark_unchanged();
        let answer = tokio::select! {
            biased;
            Ok(()) = noise.changed() => {
                self.doubt();
                return Err(Fault::Broken(noise.borrow().clone().unwrap_or_default()));
            }
            answer = self.service.call_tool(params) => answer,
        };
        match answer {
            Ok(result) => Ok(result),
            Err(error) => Err(self.signs.explain(error).await),
        }
    }

    /// Notes that a call was given up, so that a server which hangs is not called for ever.
    pub fn doubt(&self) {
        self.suspect.store(true, Ordering::Relaxed);
    }

    /// Whether it can be expected to answer another call.
    pub async fn is_well(&self) -> bool {
        if self.suspect.load(Ordering::Relaxed) {
            // Any answer will do: a server of the stateless protocol knows no ping.
            let answer = self.service.send_request(ClientRequest::PingRequest(Default::default()));
            if !matches!(
                timeout(PATIENCE, answer).await,
                Ok(Ok(_) | Err(ServiceError::McpError(_)))
            ) {
                return false;
            }
            self.suspect.store(false, Ordering::Relaxed);
        }
        !self.service.is_transport_closed()
    }
}

impl Signs {
    async fn explain(&self, error: ServiceError) -> Fault {
        match error {
            ServiceError::McpError(error) => Fault::Refused(error),
            ServiceError::TransportClosed | ServiceError::TransportSend(_) => self.gone().await,
            other => garbled(other),
        }
    }

    async fn gone(&self) -> Fault {
        let end = timeout(PATIENCE, self.end.clone()).await;
        self.with_noise(&end.unwrap_or_else(|_| "closed its connection".into()))
    }

    fn silent(&self) -> Fault {
        self.with_noise("did not answer in time (raise its `timeout_ms` to wait longer)")
    }

    fn with_noise(&self, what: &str) -> Fault {
        Fault::Broken(match &*self.noise.borrow() {
            Some(noise) => format!("{what}; before that it {noise}"),
            None => what.to_owned(),
        })
    }
}

fn garbled(error: impl ToString) -> Fault {
    Fault::Broken(format!("broke the protocol: {}", render::clip(&error.to_string(), 300)))
}
