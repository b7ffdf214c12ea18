//! The compiled example plugins and test guests, for planhost's own tests.

use std::path::{Path, PathBuf};

/// The component of an example plugin or a test guest, such as `plan_tool` or `misbehaving`.
pub fn guest(name: &str) -> PathBuf {
    Path::new(env!("OUT_DIR")).join(format!("{name}.wasm"))
}
