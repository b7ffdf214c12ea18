//! Outgoing `wasi:http`. Each request is checked against the grants, and the host follows no redirect.

mod connect;
mod network;

pub(crate) use self::network::Network;
