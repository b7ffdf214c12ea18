//! MCP servers as actions.

mod code;
mod config;
mod connection;
mod fault;
mod http;
mod launch;
mod learn;
mod message;
mod outputs;
mod selection;
mod server;
mod tool;
mod transport;
mod warning;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::config::ServerConfig;
pub use self::learn::{LearnError, Learnt, learn};
use self::server::Server;
pub use self::tool::RemoteTool;
pub use self::warning::Warning;
use self::warning::{Listener, Warnings};

/// Starts MCP servers, and owns their processes or the sessions with remote ones. Dropping it ends
/// those; [`close`](Self::close) also waits for that. **The servers are not sandboxed.**
///
/// ```
/// use planhost_mcp::{ServerConfig, Servers};
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/e2e/mcp/sloppy.sh");
/// let config: ServerConfig = serde_json::from_value(serde_json::json!({"command": ["sh", script]}))?;
/// let servers = Servers::new(|warning| eprintln!("{warning}"));
/// let mut builder = planhost::Host::builder();
/// for tool in servers.start("shop", &config, ".".as_ref()).await? {
///     builder = builder.action(tool.action());
/// }
/// let host = builder.build().await?;
/// assert!(host.run(&host.check(r#"[{"action": "shop.structured"}]"#)?).await.succeeded());
/// servers.close().await;
/// # Ok(()) }
/// ```
pub struct Servers {
    stop: CancellationToken,
    supervisors: TaskTracker,
    on_warning: Listener,
}

/// Why a server's tools are not available.
#[derive(Debug, thiserror::Error)]
#[error("[mcp.{server}]: {cause}")]
#[non_exhaustive]
pub struct StartError {
    /// The server's name.
    pub server: String,
    /// What went wrong, with the end of its standard error if it died.
    pub cause: String,
}

impl Servers {
    /// Starts nothing yet. `on_warning` hears of each fault of a server that is tolerated.
    pub fn new(on_warning: impl Fn(&Warning) + Send + Sync + 'static) -> Self {
        Self {
            stop: CancellationToken::new(),
            supervisors: TaskTracker::new(),
            on_warning: Arc::new(on_warning),
        }
    }

    /// Starts a server in `dir` or connects to it, and gives its tools. If the server dies, hangs or
    /// forgets its session later, the next call starts or connects again. `outputs` starts at `dir` too.
    pub async fn start(
        &self,
        name: &str,
        config: &ServerConfig,
        dir: &Path,
    ) -> Result<Vec<RemoteTool>, StartError> {
        let failed = |cause: String| StartError { server: name.to_owned(), cause };
        let server = Arc::new(Server {
            name: name.to_owned(),
            config: config.clone(),
            dir: std::path::absolute(dir).map_err(|error| failed(error.to_string()))?,
            warnings: Warnings::new(name, self.on_warning.clone()),
            stop: self.stop.clone(),
            supervisors: self.supervisors.clone(),
            current: None.into(),
        });
        let tools = server.tools().await.map_err(|fault| failed(fault.to_string()))?;
        selection::select(&server, &tools).map_err(failed)
    }

    /// Ends the servers, and waits until they are gone. Shut the host down first: its cleanup may need them.
    pub async fn close(&self) {
        self.stop.cancel();
        self.supervisors.close();
        self.supervisors.wait().await;
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}

impl fmt::Debug for Servers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Servers").field("running", &self.supervisors.len()).finish_non_exhaustive()
    }
}
