//! The parts of the library that are written in Python, and the names that they stand in for.
//!
//! A piece's name says what it replaces: `_ph_html_escape` is `html.escape`, `_ph_builtins_callable`
//! a builtin, `_ph_method_translate` a method of any value, and `_ph_attribute_pos` an attribute.

use std::sync::LazyLock;

use foldhash::HashSet;

/// The source of every piece.
pub(in crate::script) const PRELUDE: &[&str] = &[];

static PIECES: LazyLock<HashSet<&'static str>> = LazyLock::new(|| {
    PRELUDE.iter().flat_map(|file| file.lines()).filter_map(defined_name).collect()
});

/// The name that a line defines at the top level.
fn defined_name(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("def ").or_else(|| line.strip_prefix("class ")).unwrap_or(line);
    rest.starts_with("_ph_").then(|| rest.split(['(', ':', ' ']).next())?
}

fn piece(prefix: &str, name: &str) -> Option<&'static str> {
    PIECES.get(format!("_ph_{prefix}{name}").as_str()).copied()
}

/// The piece that replaces a builtin.
pub(in crate::script) fn builtin(name: &str) -> Option<&'static str> {
    piece("builtins_", name)
}

/// The piece that replaces the member at a dotted path.
pub(in crate::script) fn member(path: &str) -> Option<&'static str> {
    piece("", &path.replace('.', "_")).filter(|_| path.contains('.'))
}

/// The piece that is called in place of a method, with the receiver first.
pub(in crate::script) fn method(name: &str) -> Option<&'static str> {
    piece("method_", name)
}

/// The piece that is called in place of reading an attribute.
pub(in crate::script) fn attribute(name: &str) -> Option<&'static str> {
    piece("attribute_", name)
}
