#![doc = include_str!("../protocol.md")]

mod connection;
mod data;
mod jobs;
mod requests;
mod setup;

pub use connection::Connection;
pub use jobs::Package;
