//! A configured server, which is started again if it has died or hangs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rmcp::model::ProtocolVersion;
use rmcp::service::ClientLifecycleMode;
use tokio::process::Command;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::connection::{Connection, Fault};
use super::{ServerTable, Servers};

pub struct Server {
    pub name: String,
    pub table: ServerTable,
    /// The config file's directory, where the server runs.
    dir: PathBuf,
    all: Servers,
    current: Mutex<Option<Arc<Connection>>>,
}

impl Server {
    pub fn new(name: &str, table: &ServerTable, dir: &Path, all: &Servers) -> Self {
        Self {
            name: name.to_owned(),
            table: table.clone(),
            dir: dir.to_owned(),
            all: all.clone(),
            current: Mutex::default(),
        }
    }

    pub async fn connection(&self) -> anyhow::Result<Arc<Connection>> {
        let mut current = self.current.lock().await;
        if let Some(connection) = &*current
            && connection.is_well().await
        {
            return Ok(connection.clone());
        }
        *current = None;
        Ok(current.insert(self.connect().await?.into()).clone())
    }

    /// `initialize` goes first, as some older servers crash on a request that they do not know.
    async fn connect(&self) -> anyhow::Result<Connection> {
        let refusal = match self.open(ClientLifecycleMode::Initialize).await? {
            Err(refusal @ Fault::Refused(_)) => refusal,
            other => return Ok(other?),
        };
        let preferred_versions = vec![ProtocolVersion::NO_INITIALIZE];
        let stateless = self.open(ClientLifecycleMode::Discover { preferred_versions }).await?;
        Ok(stateless.map_err(|_| refusal)?)
    }

    async fn open(
        &self,
        lifecycle: ClientLifecycleMode,
    ) -> anyhow::Result<Result<Connection, Fault>> {
        let (stop, supervisors) = (self.all.stop.child_token(), &self.all.supervisors);
        Connection::open(self.command()?, lifecycle, self.deadline(), stop, supervisors).await
    }

    /// For what begins now and is not a call.
    pub fn deadline(&self) -> Instant {
        Instant::now() + self.table.time_to_start()
    }

    fn command(&self) -> anyhow::Result<Command> {
        let program = &self.table.command.program;
        let mut command = if program.contains('/') {
            Command::new(crate::config::resolve(&self.dir, program)?)
        } else {
            Command::new(program)
        };
        command.args(&self.table.command.args).current_dir(&self.dir);
        command.env_clear().envs(self.table.environment()?);
        Ok(command)
    }
}
