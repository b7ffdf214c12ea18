//! All code that depends on the operating system.

mod files;
mod unix;

pub(crate) use self::files::*;
pub(crate) use self::unix::*;
