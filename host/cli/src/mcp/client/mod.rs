//! MCP servers as actions.

mod config;
mod connection;
mod process;
mod server;
mod tool;
mod wire;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, bail};
use planhost::Action;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::config::ServerTable;
use self::server::Server;
use crate::render::{self, WARN, one_line, paint};

/// The processes of all configured servers.
#[derive(Clone, Default)]
pub struct Servers {
    stop: CancellationToken,
    supervisors: TaskTracker,
}

impl Servers {
    /// Starts the servers side by side, in `dir`, and gives their tools.
    pub async fn start(
        &self,
        tables: &BTreeMap<String, ServerTable>,
        dir: &Path,
    ) -> anyhow::Result<Vec<Action>> {
        let starting = tables.iter().map(|(name, table)| async move {
            let server = Arc::new(Server::new(name, table, dir, self));
            actions(server).await.with_context(|| format!("[mcp.{name}]"))
        });
        Ok(futures::future::try_join_all(starting).await?.into_iter().flatten().collect())
    }

    /// Ends the servers, and waits until they are gone.
    pub async fn close(&self) {
        self.stop.cancel();
        self.supervisors.close();
        self.supervisors.wait().await;
    }
}

async fn actions(server: Arc<Server>) -> anyhow::Result<Vec<Action>> {
    let tools = server.connection().await?.tools(server.deadline()).await?;
    let names: Vec<&str> = tools.iter().map(|tool| &*tool.name).collect();
    if let Some(unknown) = server.table.named_tools().iter().find(|name| !names.contains(name)) {
        bail!("`effects` names `{unknown}`, but the server's tools are: {}", names.join(", "));
    }
    let usable = tools.iter().filter_map(|tool| {
        let warn = |error: &anyhow::Error| {
            let line = format!("`{}.{}` is left out: {error:#}", server.name, tool.name);
            render::note(format_args!("{}: {}", paint(WARN, "warning"), one_line(&line)));
        };
        tool::action(&server, tool).inspect_err(warn).ok()
    });
    Ok(usable.collect())
}
