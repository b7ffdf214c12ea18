//! What depends on the operating system.

mod traps;

pub use self::traps::TrapHandlers;
