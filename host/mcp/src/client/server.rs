//! A configured server, which is started again if it has died or hangs, or gets a new session if it lost one.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use planhost_plan::text::Clipped;
use rmcp::model::{ProtocolVersion, Tool};
use rmcp::service::ClientLifecycleMode;
use tokio::sync::Mutex;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::config::{Location, ServerConfig};
use super::connection::Connection;
use super::fault::Fault;
use super::http::Requests;
use super::warning::{Quirk, Warnings};
use crate::sys::process;

const MOST_PAGES: usize = 10_000;

pub struct Server {
    pub name: String,
    pub config: ServerConfig,
    /// Where it runs.
    pub dir: PathBuf,
    pub warnings: Warnings,
    /// Cancelled when all servers are to end.
    pub stop: CancellationToken,
    pub supervisors: TaskTracker,
    pub current: Mutex<Option<Arc<Connection>>>,
}

impl Server {
    pub async fn connection(&self) -> Result<Arc<Connection>, Fault> {
        let mut current = self.current.lock().await;
        if let Some(connection) = &*current
            && connection.is_responsive().await
        {
            return Ok(connection.clone());
        }
        *current = None;
        Ok(current.insert(self.connect().await?.into()).clone())
    }

    /// The tools of all pages, each name once.
    pub async fn tools(&self) -> Result<Vec<Tool>, Fault> {
        let connection = self.connection().await?;
        let deadline = self.start_deadline();
        let mut tools = Vec::new();
        let mut names = HashSet::new();
        let mut cursors = HashSet::new();
        let mut cursor = None;
        for _ in 0..MOST_PAGES {
            let page = connection.tools(cursor, deadline).await?;
            let names_before = names.len();
            for tool in page.tools {
                if names.insert(tool.name.clone()) {
                    tools.push(tool);
                } else {
                    let name = Clipped(&tool.name, 100);
                    let fault = format!("lists `{name}` twice; the first is used");
                    self.warnings.send_once(Quirk::RepeatedTool, fault);
                }
            }
            let Some(next) = page.next_cursor else { return Ok(tools) };
            // A server may page with one constant cursor, so a repeat ends only a list that has stopped growing.
            let is_repeat = !cursors.insert(next.clone()) && names.len() == names_before;
            if next.is_empty() || is_repeat {
                let kind = if is_repeat { "a repeated" } else { "an empty" };
                self.warnings
                    .send(format_args!("sent {kind} cursor, which ends its list of tools"));
                return Ok(tools);
            }
            cursor = Some(next);
        }
        Err(Fault::Broken(format!("lists more than {MOST_PAGES} pages of tools")))
    }

    /// `initialize` goes first, as some older servers crash on a request that they do not know.
    async fn connect(&self) -> Result<Connection, Fault> {
        let refusal = match self.open(ClientLifecycleMode::Initialize).await {
            Err(refusal @ Fault::Refused(_)) => refusal,
            other => return other,
        };
        let preferred_versions = vec![ProtocolVersion::NO_INITIALIZE];
        self.open(ClientLifecycleMode::Discover { preferred_versions }).await.map_err(|_| refusal)
    }

    async fn open(&self, lifecycle: ClientLifecycleMode) -> Result<Connection, Fault> {
        let stop = self.stop.child_token();
        let (deadline, warnings) = (self.start_deadline(), self.warnings.clone());
        match &self.config.location {
            Location::Local(launch) => {
                let command = launch.command(&self.dir).map_err(Fault::NotStarted)?;
                let process = process::start(command, stop.clone(), &self.supervisors)
                    .map_err(|error| Fault::NotStarted(error.to_string()))?;
                Connection::to_process(process, stop.drop_guard(), lifecycle, deadline, warnings)
                    .await
            }
            Location::Remote(address) => {
                let requests =
                    Requests::new(address, warnings, stop.clone(), self.supervisors.token())
                        .map_err(Fault::NotStarted)?;
                Connection::to_remote(requests, stop.drop_guard(), lifecycle, deadline).await
            }
        }
    }

    /// For a handshake or a listing that begins now.
    fn start_deadline(&self) -> Instant {
        Instant::now() + self.config.time_to_start()
    }
}
