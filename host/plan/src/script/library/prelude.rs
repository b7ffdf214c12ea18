//! The parts of the library that are written in Python, and the names that they stand in for.
//!
//! A piece's name says what it replaces: `_ph_html_escape` is `html.escape`, `_ph_builtins_round` a
//! builtin, `_ph_method_translate` a method of any value, and `_ph_attribute_pos` an attribute.
//! `_ph_call_datetime_timedelta` replaces only calls, so that the class stays Monty's own for
//! `isinstance`. `_ph_lib_…` are the pieces' helpers.
//!
//! The pieces run on Monty as they are written, so they have no generators, `del` or inheritance.

use std::sync::LazyLock;

use foldhash::HashSet;
use ruff_python_ast::{Arguments, Operator};

/// The source of every piece.
pub(in crate::script) const PRELUDE: &[&str] = &[
    include_str!("python/calendar.py"),
    include_str!("python/containers.py"),
    include_str!("python/date_parsing.py"),
    include_str!("python/dates.py"),
    include_str!("python/digests.py"),
    include_str!("python/errors.py"),
    include_str!("python/heapq.py"),
    include_str!("python/html.py"),
    include_str!("python/html_entities.py"),
    include_str!("python/io.py"),
    include_str!("python/json.py"),
    include_str!("python/numbers.py"),
    include_str!("python/operator.py"),
    include_str!("python/paths.py"),
    include_str!("python/regex.py"),
    include_str!("python/regex_syntax.py"),
    include_str!("python/statistics.py"),
    include_str!("python/strings.py"),
    include_str!("python/textwrap.py"),
    include_str!("python/time.py"),
    include_str!("python/typing.py"),
    include_str!("python/urls.py"),
];

/// Takes a set that a display or comprehension made, and gives it in CPython's order.
pub(in crate::script) const SET: &str = "_ph_lib_set";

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

/// The piece that replaces this call of a class or function. A builtin's path starts with `builtins.`.
pub(in crate::script) fn called(path: &str, arguments: &Arguments) -> Option<&'static str> {
    let is_needed = match path {
        "builtins.print" => {
            arguments.keywords.iter().any(|it| it.arg.as_ref().is_none_or(|name| name == "file"))
        }
        _ => !arguments.is_empty(),
    };
    is_needed.then(|| piece("call_", &path.replace('.', "_")))?
}

/// The piece that replaces an operator in a script that uses `datetime`: Monty scales no `timedelta` by a float.
pub(in crate::script) fn operator(operator: Operator) -> Option<&'static str> {
    match operator {
        Operator::Mult => Some("_ph_lib_multiply"),
        Operator::Div => Some("_ph_lib_divide"),
        _ => None,
    }
}
