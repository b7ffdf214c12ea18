//! Code that depends on the platform.

pub mod file;
pub mod process;
