//! Components that were not written for planhost: each exported function becomes an action.

mod exports;
mod schema;
mod values;

pub(crate) use self::exports::Exports;
pub(crate) use self::values::{outputs, params};
