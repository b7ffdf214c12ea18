//! Why a host could not be set up or changed.

use planhost_plan::Rejected;
use planhost_plan::flow::{FlowRule, RuleError};

/// Why a host could not be set up or changed. What goes wrong in a run is in its [`Report`](crate::Report).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A plugin could not be loaded.
    #[error("plugin {plugin}: {cause}")]
    #[non_exhaustive]
    Plugin {
        /// Its file, or else its name.
        plugin: String,
        /// What is wrong with it.
        cause: String,
    },
    /// A grant, a limit or a native action's declaration cannot be used.
    #[error("{0}")]
    Config(String),
    /// Two actions or two plugins have this name.
    #[error("{0} is registered twice")]
    Duplicate(String),
    /// No action or plugin has this name.
    #[error("nothing named `{0}` is registered")]
    Unknown(String),
    /// A task's plan does not pass the checker, or would not after the change.
    #[error("task `{task}` does not pass the checker:\n{rejected}")]
    #[non_exhaustive]
    Task {
        /// The task's name.
        task: String,
        /// Its faults.
        rejected: Rejected,
    },
    /// A flow rule names something that is not registered, or would not be after the change.
    #[error("the flow rule {rule}: {cause}")]
    #[non_exhaustive]
    Flow {
        /// The rule.
        rule: Box<FlowRule>,
        /// What is wrong with it.
        cause: RuleError,
    },
    /// These tasks call each other in a circle.
    #[error("tasks call each other in a circle: {}", .0.join(" -> "))]
    Cycle(Vec<String>),
}

impl From<planhost_sandbox::Error> for Error {
    fn from(error: planhost_sandbox::Error) -> Self {
        match error {
            planhost_sandbox::Error::Plugin { plugin, cause } => Self::Plugin { plugin, cause },
            planhost_sandbox::Error::Grant(cause) => Self::Config(cause),
        }
    }
}
