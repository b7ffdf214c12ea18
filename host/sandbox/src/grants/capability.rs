//! What a plugin asks for in its manifest.

use serde::{Deserialize, Serialize};

/// Something that a plugin asks for, and what it gets.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CapabilityInfo {
    /// `read-dir`, `write-dir`, `http` or `env`. Any other is never granted.
    pub kind: String,
    /// A path, an origin, a variable's name, or `*` for whatever is granted.
    pub target: String,
    /// The directories, origins or names that it gets. Never a secret.
    pub granted: Vec<String>,
}

/// A capability that a plugin asks for.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Capability {
    pub kind: String,
    pub target: String,
}

impl Capability {
    pub const READ_DIR: &str = "read-dir";
    pub const WRITE_DIR: &str = "write-dir";
    pub const HTTP: &str = "http";
    pub const ENV: &str = "env";

    /// The target, unless it is whatever is granted.
    pub fn specific_target(&self) -> Option<&str> {
        (self.target != "*").then_some(&self.target)
    }

    pub fn is_dir(&self) -> bool {
        self.kind == Self::READ_DIR || self.kind == Self::WRITE_DIR
    }

    /// The command-line flag that would grant it.
    pub fn flag(&self, write: bool) -> Option<String> {
        let dir_flag = if write { "--allow-write" } else { "--allow-read" };
        Some(match (self.kind.as_str(), self.specific_target()) {
            (_, Some(path)) if self.is_dir() && path.starts_with('/') => {
                format!("{dir_flag} DIR::{path}")
            }
            (_, path) if self.is_dir() => format!("{dir_flag} {}", path.unwrap_or("DIR")),
            (Self::HTTP, origin) => format!("--allow-http {}", origin.unwrap_or("ORIGIN")),
            (Self::ENV, Some(name)) => format!("--allow-env {name}"),
            _ => return None,
        })
    }
}
