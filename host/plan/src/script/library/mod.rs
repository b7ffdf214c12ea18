//! The Python library that a script may use: which names exist, and which of them the prelude supplies.

mod advice;
mod arguments;
mod names;
mod prelude;
mod refusals;

pub(in crate::script) use names::{builtins, members, modules};
pub(in crate::script) use prelude::{
    PRELUDE, SET, attribute, builtin, called, member, method, operator,
};
pub(in crate::script) use refusals::check;

/// What a name of Python's library is to a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::script) enum Found {
    /// A supported module.
    Module,
    /// A supported function, class or constant.
    Value,
    /// CPython has it and a script does not. The text says what to write instead.
    Unsupported(&'static str),
    /// Nothing is known by this name.
    Missing,
}

/// What a name means where the script does not bind it: a builtin, or a module, which needs no import.
pub(in crate::script) fn find_name(name: &str) -> Found {
    if names::is_member("builtins", name) {
        return Found::Value;
    }
    match advice::for_builtin(name) {
        Some(advice) => Found::Unsupported(advice),
        None => find_path(name),
    }
}

/// The start of `path` that is a builtin or a module's member: `datetime.date` of `datetime.date.today`.
pub(in crate::script) fn member_of(path: &str) -> &str {
    match path.rsplit_once('.') {
        Some((parent, _)) if !names::is_module(parent) => member_of(parent),
        _ => path,
    }
}

/// What a dotted path means, such as `urllib.parse`, `json.loads` or `datetime.date.today`.
///
/// Whatever follows a supported value is an attribute of it, and counts as a value too.
pub(in crate::script) fn find_path(path: &str) -> Found {
    if names::is_module(path) {
        return Found::Module;
    }
    if let Some(advice) = advice::for_path(path) {
        return Found::Unsupported(advice);
    }
    let Some((parent, name)) = path.rsplit_once('.') else {
        return advice::for_module(path).map_or(Found::Missing, Found::Unsupported);
    };
    match find_path(parent) {
        Found::Module if names::is_member(parent, name) => Found::Value,
        Found::Module => advice::for_module(parent).map_or(Found::Missing, Found::Unsupported),
        found => found,
    }
}
