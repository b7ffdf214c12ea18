//! What an embedder adds beside plugins: native actions, tasks and approval hooks.

mod approval;
mod context;
mod native;
mod person;
mod task;

pub use self::approval::Approval;
pub(crate) use self::approval::{Approver, approver};
pub use self::context::Context;
pub(crate) use self::context::{NativeContext, NativeHook};
pub use self::native::Action;
pub(crate) use self::native::{Native, catch_panic};
pub use self::person::Reply;
pub(crate) use self::person::{ASK, Person, person, question_def};
pub use self::task::Task;
pub(crate) use self::task::{check_tasks, nested_plan_def};
