//! How the user steps in while a run goes on: by approving writes, or by stopping it.

pub mod interrupt;
pub mod person;
