#![doc = include_str!("../../../docs/embedding.md")]

mod action;
mod approval;
mod builder;
mod call;
mod error;
mod event;
mod execute;
mod host;
#[cfg(feature = "journal")]
pub mod journal;
mod record;
mod registry;
mod report;
#[cfg(feature = "journal")]
mod revive;
mod run;
mod schedule;
mod scope;
mod scope_builder;
mod size;
mod view;

pub use action::{Action, ActionHandle, Context, Task};
pub use approval::Approval;
pub use builder::HostBuilder;
pub use error::Error;
pub use event::{Event, Events};
pub use host::{Host, Registration};
pub use planhost_plan::call::{Failure, FailureSource, Level, Limits, Trigger};
pub use planhost_plan::{
    ActionDef, ActionList, Catalog, CatalogEntry, CatalogError, CheckOptions, Diagnostic, Effect,
    Object, Port, Rejected, Schema, SchemaError, Severity, Source, Value,
};
pub use planhost_sandbox::{
    CapabilityInfo, Compiling, Grants, HttpStub, Plugin, PluginInfo, PluginOptions, VariableError,
    expand_variables, split_mount,
};
pub use report::{CleanupReport, Outcome, Report, Status, StepReport, StepStatus};
pub use run::{Canceller, Run, RunHandle};
pub use scope::Scope;
pub use scope_builder::ScopeBuilder;

/// For planhost's own crates. Not part of the public API: it may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::execute::plan_inputs;
    pub use crate::report::rejected_inputs;
    pub use crate::schedule::stages;
    pub use planhost_sandbox::HttpStub;
}
