//! One running server or one session with a remote one, from its handshake to its end.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures::future::{BoxFuture, Shared};
use rmcp::model::{
    CallToolRequestParams, CallToolResult, ClientCapabilities, ClientConfig, ClientRequest,
    ListToolsResult, PaginatedRequestParams, ProtocolVersion,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, RunningService, serve_client_with_lifecycle_and_ct,
};
use rmcp::transport::{DynamicTransportError, Transport};
use rmcp::{RoleClient, ServiceError};
use tokio::sync::watch;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::sync::DropGuard;

use super::fault::Fault;
use super::http::{self, Requests};
use super::transport::{Noise, Pipes};
use super::warning::Warnings;
use crate::protocol;
use crate::sys::process::Process;

/// How long a server has to answer a ping, or to exit after closing its output.
const SHORT_WAIT: Duration = Duration::from_secs(2);

/// Dropping it ends the server, or the session.
pub struct Connection {
    service: RunningService<RoleClient, ClientConfig>,
    evidence: Evidence,
    /// Whether a call was given up since the server last answered a ping.
    needs_ping: AtomicBool,
    /// Whether the server has said that it does not know this session.
    is_lost: AtomicBool,
    _stop: DropGuard,
}

/// What can explain a missing answer.
struct Evidence {
    noise: Noise,
    /// How its process ended; a remote server has none.
    end: Option<Shared<BoxFuture<'static, String>>>,
}

impl Connection {
    /// Shakes hands with a server that has just started. `stop` ends its process.
    pub async fn to_process(
        Process { input, output, end }: Process,
        stop: DropGuard,
        lifecycle: ClientLifecycleMode,
        deadline: Instant,
        warnings: Warnings,
    ) -> Result<Self, Fault> {
        let (pipes, noise) = Pipes::new(input, output, warnings);
        Self::open(pipes, Evidence { noise, end: Some(end) }, stop, lifecycle, deadline).await
    }

    /// Opens a session with a remote server. `stop` ends it.
    pub async fn to_remote(
        requests: Requests,
        stop: DropGuard,
        lifecycle: ClientLifecycleMode,
        deadline: Instant,
    ) -> Result<Self, Fault> {
        // Over HTTP, an unreadable answer fails only the request that it belongs to.
        let evidence = Evidence { noise: watch::channel(None).1, end: None };
        Self::open(http::transport(requests), evidence, stop, lifecycle, deadline).await
    }

    async fn open(
        transport: impl Transport<RoleClient> + 'static,
        evidence: Evidence,
        stop: DropGuard,
        lifecycle: ClientLifecycleMode,
        deadline: Instant,
    ) -> Result<Self, Fault> {
        let client = ClientConfig::new(ClientCapabilities::default(), protocol::identity())
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE);
        let handshake =
            serve_client_with_lifecycle_and_ct(client, transport, lifecycle, stop.token().clone());
        match timeout_at(deadline, handshake).await {
            Ok(Ok(service)) => Ok(Self {
                service,
                evidence,
                needs_ping: false.into(),
                is_lost: false.into(),
                _stop: stop,
            }),
            Ok(Err(ClientInitializeError::JsonRpcError(error))) => {
                Err(http::fault_in_answer(&error).unwrap_or(Fault::Refused(error)))
            }
            Ok(Err(ClientInitializeError::TransportError { error, .. })) => {
                Err(evidence.unsent(&error).await)
            }
            Ok(Err(ClientInitializeError::ConnectionClosed(_))) => Err(evidence.gone().await),
            Ok(Err(error)) => Err(Fault::broke_protocol(error)),
            Err(_) => Err(evidence.silent()),
        }
    }

    /// One page of its tools.
    pub async fn tools(
        &self,
        cursor: Option<String>,
        deadline: Instant,
    ) -> Result<ListToolsResult, Fault> {
        let params = PaginatedRequestParams::default().with_cursor(cursor);
        let page = timeout_at(deadline, self.answer(self.service.list_tools(Some(params)))).await;
        page.unwrap_or_else(|_| Err(self.evidence.silent()))
    }

    /// Dropping the future tells the server that the call is cancelled.
    pub async fn call(&self, params: CallToolRequestParams) -> Result<CallToolResult, Fault> {
        self.answer(self.service.call_tool(params)).await
    }

    async fn answer<T>(
        &self,
        request: impl Future<Output = Result<T, ServiceError>>,
    ) -> Result<T, Fault> {
        let mut noise = self.evidence.noise.clone();
        noise.mark_unchanged();
        let answer = tokio::select! {
            biased;
            answer = request => answer,
            Ok(()) = noise.changed() => {
                self.call_was_given_up();
                return Err(Fault::Broken(noise.borrow().clone().unwrap_or_default()));
            }
        };
        match answer {
            Ok(result) => Ok(result),
            Err(ServiceError::McpError(error)) => {
                Err(http::fault_in_answer(&error).unwrap_or(Fault::Refused(error)))
            }
            Err(ServiceError::TransportSend(error)) => {
                let fault = self.evidence.unsent(&error).await;
                if matches!(fault, Fault::SessionLost { .. }) {
                    self.is_lost.store(true, Ordering::Relaxed);
                }
                Err(fault)
            }
            Err(ServiceError::TransportClosed) => Err(self.evidence.gone().await),
            Err(other) => Err(Fault::broke_protocol(other)),
        }
    }

    /// Has the server pinged before the next call, so that one which hangs is replaced.
    pub fn call_was_given_up(&self) {
        self.needs_ping.store(true, Ordering::Relaxed);
    }

    /// Whether it can be expected to answer another call.
    pub async fn is_responsive(&self) -> bool {
        if self.is_lost.load(Ordering::Relaxed) {
            return false;
        }
        if self.needs_ping.load(Ordering::Relaxed) {
            // An error will do as an answer: a server of the stateless protocol knows no ping.
            let answer = self.service.send_request(ClientRequest::PingRequest(Default::default()));
            if !matches!(
                timeout(SHORT_WAIT, answer).await,
                Ok(Ok(_) | Err(ServiceError::McpError(_)))
            ) {
                return false;
            }
            self.needs_ping.store(false, Ordering::Relaxed);
        }
        !self.service.is_transport_closed()
    }
}

impl Evidence {
    async fn unsent(&self, error: &DynamicTransportError) -> Fault {
        match http::fault_in_request(error) {
            Some(fault) => fault,
            None => self.gone().await,
        }
    }

    async fn gone(&self) -> Fault {
        let Some(end) = self.end.clone() else {
            return Fault::Broken("closed its connection without an answer".into());
        };
        let end = timeout(SHORT_WAIT, end).await;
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
