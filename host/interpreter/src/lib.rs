//! The interpreter of planhost's scripts, compiled from `interpreter/`.

/// The WebAssembly component.
pub static COMPONENT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/interpreter.wasm"));

/// The digest of [`COMPONENT`], taken at build time so that no start-up pays for it.
pub const SHA256: [u8; 32] = *include_bytes!(concat!(env!("OUT_DIR"), "/interpreter.sha256"));
