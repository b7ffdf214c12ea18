//! From a goal to an outcome: the conversation, and each request in it.

mod attempt;
mod outcome;
mod query;
mod session;

pub use self::attempt::Attempt;
pub use self::outcome::Outcome;
pub(crate) use self::query::{Querier, Settings};
pub use self::session::Session;
