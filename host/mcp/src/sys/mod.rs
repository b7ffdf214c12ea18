//! Code that depends on the platform.

pub mod file;
pub mod handles;
pub mod process;
