//! What crosses the boundary between host and plugin, as `wit/plugin.wit` defines it.

mod manifest;
pub(crate) mod values;
pub(crate) mod wit;

pub(crate) use self::manifest::{Manifest, check_name, name_after};
