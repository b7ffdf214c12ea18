//! Outgoing `wasi:http`. Each request is checked against the grants, and the host follows no redirect.
//!
//! A guest can tell from the error code whether a request may have arrived. It surely has not after
//! `DNS-error`, `destination-*`, `connection-refused`, `connection-timeout`, `TLS-*`,
//! `HTTP-request-denied`, `HTTP-request-URI-invalid` and `configuration-error`. None of these is
//! given once the request has begun to be sent.

mod connect;
mod network;
mod proxy;
mod send;

pub(crate) use self::network::Network;
