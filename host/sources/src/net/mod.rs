//! HTTP with bounds on size and waiting, and in plain text only on loopback.

mod client;
mod reply;

pub(crate) use self::client::{Client, Request, check_hop};
pub(crate) use self::reply::Reply;
