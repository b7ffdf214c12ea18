//! Code that depends on the platform.

pub mod process;
