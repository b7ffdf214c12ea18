//! Builds the host from the config file and the flags.

use std::sync::Arc;

use planhost::{Host, HostBuilder, Plugin};

use crate::config::Config;
use crate::confirm::Operator;
use crate::mcp::client::Servers;
use crate::options::Shared;
use crate::{journal, planner, render};

/// Whether a command's runs are recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Journaled {
    Yes,
    No,
}

/// All that a host is built from. Loading it starts and compiles nothing.
pub struct Setup {
    pub config: Config,
    shared: Shared,
}

/// A host, with the processes that it depends on.
pub struct Session {
    pub host: Host,
    servers: Servers,
}

impl Setup {
    /// Reads the config file, if `--config` or `PLANHOST_CONFIG` names one.
    pub fn load(shared: &Shared) -> anyhow::Result<Self> {
        let from_env =
            || std::env::var_os("PLANHOST_CONFIG").filter(|path| !path.is_empty()).map(Into::into);
        let config =
            shared.config.clone().or_else(from_env).map(|path| Config::read(&path)).transpose()?;
        Ok(Self { config: config.unwrap_or_default(), shared: shared.clone() })
    }

    /// Starts the MCP servers and loads the plugins, compiling those that the cache lacks.
    pub async fn open(&self, journaled: Journaled) -> anyhow::Result<Session> {
        let servers = Servers::default();
        match self.host(journaled, &servers).await {
            Ok(host) => Ok(Session { host, servers }),
            Err(error) => {
                servers.close().await;
                Err(error)
            }
        }
    }

    async fn host(&self, journaled: Journaled, servers: &Servers) -> anyhow::Result<Host> {
        let journaled = if self.shared.no_journal { Journaled::No } else { journaled };
        let builder = self.apply_flags(self.config.apply(Host::builder())?);
        let builder = journal::attach(builder, journaled)?;
        let mut actions = servers.start(&self.config.mcp, self.config.dir()).await?;
        actions.extend(planner::action(&self.config.planner));
        Ok(actions.into_iter().fold(builder, HostBuilder::action).build().await?)
    }

    fn apply_flags(&self, builder: HostBuilder) -> HostBuilder {
        let shared = &self.shared;
        let builder = builder
            .plugins(shared.plugins.iter().map(Plugin::file))
            .grants(shared.grants())
            .limits(shared.limits())
            .check_options(shared.check_options())
            .allow_nested_plans(shared.allow_nested_plans)
            .on_compile(render::compile_progress());
        with_confirm(builder, shared)
    }
}

/// Has the operator asked before each write, if `--confirm` says so.
pub fn with_confirm(builder: HostBuilder, shared: &Shared) -> HostBuilder {
    if !shared.confirm {
        return builder;
    }
    let operator = Arc::new(Operator::default());
    builder.approve(move |request| {
        let operator = operator.clone();
        async move { operator.approve(request).await }
    })
}

impl Session {
    /// Cancels what still runs, waits for its cleanup, and ends the MCP servers.
    pub async fn close(self) {
        self.host.shutdown().await;
        self.servers.close().await;
    }
}

/// Does `work` with the host that the flags describe, and closes it however that ends.
pub async fn with_host<T>(
    shared: &Shared,
    journaled: Journaled,
    work: impl AsyncFnOnce(&Host) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let session = Setup::load(shared)?.open(journaled).await?;
    let result = work(&session.host).await;
    session.close().await;
    result
}
