//! Sessions of the real interpreter, on code as the checker lowers it.

#![allow(clippy::panic, clippy::unwrap_used)]

mod limits;
mod memory;
mod support;
mod turns;
mod values;
