//! The builtins, modules and members that a script may use.

use std::sync::LazyLock;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

/// Each module's path and a colon, followed by its members. The first is `builtins`.
const NAMES: &str = include_str!("names.txt");

static MODULES: LazyLock<IndexMap<&str, Vec<&str>, RandomState>> = LazyLock::new(|| {
    let mut modules = IndexMap::<_, Vec<_>, _>::default();
    for word in NAMES.split_ascii_whitespace() {
        if let Some(path) = word.strip_suffix(':') {
            modules.insert(path, Vec::new());
        } else if let Some((_, members)) = modules.last_mut() {
            members.push(word);
        }
    }
    modules.values_mut().for_each(|members| members.sort_unstable());
    modules
});

/// The names of the supported builtins.
pub(in crate::script) fn builtins() -> impl Iterator<Item = &'static str> {
    members("builtins")
}

/// The dotted paths of the supported modules.
pub(in crate::script) fn modules() -> impl Iterator<Item = &'static str> {
    MODULES.keys().copied().filter(|path| is_module(path))
}

/// The supported members of a module, without the modules in it.
pub(in crate::script) fn members(module: &str) -> impl Iterator<Item = &'static str> + use<> {
    MODULES.get(module).into_iter().flatten().copied()
}

pub(super) fn is_module(path: &str) -> bool {
    path != "builtins" && MODULES.contains_key(path)
}

pub(super) fn is_member(module: &str, name: &str) -> bool {
    MODULES.get(module).is_some_and(|members| members.binary_search(&name).is_ok())
}
