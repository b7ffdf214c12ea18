//! Making instances of compiled code, and running one call in each.

mod code;
mod engine;
pub(crate) mod invoke;
mod lifecycle;
mod supervise;
mod ticker;
mod warm;

pub(crate) use self::code::{Code, Exports};
pub(crate) use self::engine::{Engines, fingerprint};
