//! The API that an agent runtime embeds.

mod actions;
mod approval;
pub mod rig;
mod runs;
mod scopes;
