//! All code that depends on the operating system.

mod unix;

pub(crate) use self::unix::*;
