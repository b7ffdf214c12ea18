//! The actions of a host, and what one scope may do with them.

mod bound;
mod policy;
mod scoped;
mod slots;
mod snapshot;
mod switch;

pub(crate) use self::bound::{BoundAction, Target};
pub(crate) use self::policy::Policy;
pub(crate) use self::scoped::ScopedRegistry;
pub(crate) use self::slots::{RunSlots, SlotPool};
pub(crate) use self::snapshot::{Installed, Kind, Registry};
pub(crate) use self::switch::Switches;
