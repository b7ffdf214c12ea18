//! Actions that are not plugins, and the handle to any action.

mod context;
mod handle;
mod native;
mod switch;
mod task;

pub use context::Context;
pub use handle::ActionHandle;
pub(crate) use handle::plan_for;
pub use native::Action;
pub(crate) use native::unwound;
pub(crate) use switch::{Switch, Switches};
pub use task::Task;
pub(crate) use task::{check_tasks, nested_plan_def};
