//! A Rust plugin with bugs, built once as `planhost new` sets it up.

use std::sync::LazyLock;

use super::planhost_in;
use crate::support::Desk;

const SOURCE: &str = include_str!("fixtures/buggy.rs");

/// A desk that has `buggy.wasm`.
pub fn desk() -> Desk {
    static COMPONENT: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let desk = Desk::new();
        desk.planhost(&["new", "buggy"]).exits(0);
        planhost_in(desk.write("buggy/src/lib.rs", SOURCE), "buggy", &["build"]).exits(0);
        std::fs::read(desk.path("buggy/buggy.wasm")).unwrap()
    });
    let desk = Desk::new();
    desk.write("buggy.wasm", &*COMPONENT);
    desk
}

/// The number of the line that ends with this comment.
pub fn line(comment: &str) -> usize {
    SOURCE.lines().position(|line| line.ends_with(&format!("// {comment}"))).unwrap() + 1
}
