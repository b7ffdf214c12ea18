//! One call: what it may do, what it has used, and why it failed.

mod console;
pub(crate) mod failure;
mod state;

pub(crate) use self::console::Channel;
pub(crate) use self::state::{CallState, Purpose};
