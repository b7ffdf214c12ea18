//! How the user steps in while a run goes on: by approving writes, or by stopping it.

pub mod person;
pub mod interrupt;
