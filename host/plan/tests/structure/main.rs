//! Reads the source of every crate under `host/`, and holds it to two rules: no modules import each
//! other in a circle, and nothing public is hidden from the documentation.
#![allow(clippy::unwrap_used, reason = "helpers of tests fail by panicking too")]

mod modules;
mod tokens;

use std::path::Path;

use self::modules::Crate;

#[test]
fn no_crate_has_a_circle_or_a_hidden_item() {
    let host = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let folders = host.read_dir().unwrap().map(|entry| entry.unwrap().path().join("src"));
    let sources: Vec<_> = folders.filter(|src| src.is_dir()).collect();
    assert!(sources.len() > 1);
    let mut faults = String::new();
    for src in sources {
        for fault in Crate::read(&src).faults() {
            faults += &format!("{}: {fault}\n", src.display());
        }
    }
    assert!(faults.is_empty(), "\n{faults}");
}

#[test]
fn a_circle_is_found_through_a_re_export_and_not_in_a_comment_or_a_string() {
    let faults = |code: &str| {
        let mut sample = Crate::default();
        sample.add("lib.rs", "pub use self::a::{Thing as Renamed};");
        sample.add("a/mod.rs", "pub use inner::Thing;");
        sample.add("a/inner.rs", "fn make() { crate::b::make() }");
        sample.add("b.rs", code);
        sample.faults()
    };
    assert_eq!(
        faults("use crate::Renamed;"),
        [
            "circle through a -> b: a/inner.rs uses b::make",
            "circle through b -> a: b.rs uses Renamed"
        ]
    );
    assert_eq!(faults("#[doc(hidden)] pub fn make() {}"), ["b.rs uses #[doc(hidden)]"]);
    assert_eq!(faults("// crate::a\nconst A: (char, &str) = ('\"', r#\"\"crate::a\"#);"), [""; 0]);
}
