//! Work that the host hands to a package: calls of its tools, their hooks, approvals and questions.

mod asking;
mod board;
mod tool;

pub use self::asking::{CONFIRM, approver, confirm_marked, person};
pub use self::board::{Board, Package};
pub use self::tool::{defer, tool};
