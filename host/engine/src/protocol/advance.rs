//! One turn of a script's interpreter, as a command.

use std::sync::Arc;

use planhost_plan::call::interpreter::Turn;
use serde::{Deserialize, Serialize};

use crate::path::CallPath;

/// Lets a script compute until it wants something.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Advance {
    /// The call that runs the script; the empty path for the outermost.
    pub plan: CallPath,
    /// Set if the turn is for a new interpreter, and not for the one that took the last.
    pub fresh: Option<FreshInterpreter>,
    /// What it goes on with.
    pub turn: Turn,
    /// The most fuel that a turn may burn.
    pub fuel: u64,
    /// The most time that a turn may take.
    pub timeout_ms: u64,
}

/// How to make an interpreter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FreshInterpreter {
    /// What it runs.
    pub code: Arc<str>,
    /// The most memory that it may take.
    pub memory_mb: u64,
    /// The turns that it takes first. What it asks for in them has been done already.
    pub earlier: Vec<Turn>,
}
