//! From a config file to a ready host, with its plugins, grants, tasks, MCP servers and planner action.
//!
//! ```
//! use planhost_config::{Config, Loader};
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let dir = tempfile::tempdir()?;
//! # let path = dir.path().join("planhost.toml");
//! # let task = r#"[{"action": "math.add", "args": {"a": 40, "b": 2}}]"#;
//! # std::fs::write(dir.path().join("answer.json"), task)?;
//! std::fs::write(&path, "[tasks]\nanswer = 'answer.json'")?;
//!
//! let config = Config::read(&path)?;
//! let loaded = Loader::new(&config).load(|builder| builder.cache_dir(dir.path().join("cache"))).await?;
//! let host = loaded.host();
//! let report = host.run(&host.check(r#"[{"action": "answer"}]"#)?).await;
//! assert_eq!(report.outputs.get("result"), Some(&42.into()));
//! loaded.close().await;
//! # Ok(()) }
//! ```

mod error;
mod file;
mod host;
mod planner;
mod serving;

pub use error::Error;
pub use file::{Config, SourcedPlugin};
pub use host::{LoadedHost, Loader};
pub use planhost_mcp::Warning;
pub use planner::{PlannerSettings, without_planner};
pub use serving::Tokens;
