//! Reading what a package sends, and writing what it gets.

mod error;
mod params;
mod results;

pub use self::error::Error;
pub use self::params::Params;
pub use self::results::{action, data, event, flows, object, pending, record, report};
