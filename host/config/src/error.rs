//! Why a config file gives no host, or no planner.

use std::path::PathBuf;

/// Why a config file gives no host, or no planner. Its message says all, and quotes no secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file cannot be read, or is not text.
    #[error("config file: cannot read {}: {cause}", file.display())]
    #[non_exhaustive]
    Read {
        /// The config file.
        file: PathBuf,
        /// What went wrong.
        cause: std::io::Error,
    },
    /// The file is not TOML, or has an unknown key, a value of the wrong type or a flow rule that matches nothing.
    #[error("{}:{line}:{column}: {cause}", file.display())]
    #[non_exhaustive]
    Syntax {
        /// The config file.
        file: PathBuf,
        /// From 1.
        line: usize,
        /// From 1, in characters.
        column: usize,
        /// What is wrong there.
        cause: String,
    },
    /// An entry names something that cannot be used.
    #[error("{}: {entry}: {cause}", file.display())]
    #[non_exhaustive]
    Entry {
        /// The config file.
        file: PathBuf,
        /// Such as `[plugins.fs]`.
        entry: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The planner's settings name no usable model.
    #[error("{0}")]
    Planner(String),
    /// An MCP server did not start.
    #[error(transparent)]
    Server(#[from] planhost_mcp::StartError),
    /// The host refused a plugin, a grant, a limit or a task.
    #[error(transparent)]
    Host(#[from] planhost::Error),
}
