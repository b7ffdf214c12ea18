//! The actions, plugins and inputs that Python's names stand for.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use crate::{ActionDef, Catalog, CatalogEntry};

const KEYWORDS: [&str; 35] = [
    "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue",
    "def", "del", "elif", "else", "except", "finally", "for", "from", "global", "if", "import",
    "in", "is", "lambda", "nonlocal", "not", "or", "pass", "raise", "return", "try", "while",
    "with", "yield",
];

/// Whether `written` is how Python has to write `name`: with `_` for `-`, or `from_` for `from`.
fn spells(written: &str, name: &str) -> bool {
    let is_same = |(written, own): (u8, u8)| written == own || (written, own) == (b'_', b'-');
    written.len() == name.len() && written.bytes().zip(name.bytes()).all(is_same)
        || written.strip_suffix('_') == Some(name) && KEYWORDS.contains(&name)
}

/// The declared name of the input that the keyword `written` sets.
pub(super) fn input_name<'a>(def: &'a ActionDef, written: &'a str) -> &'a str {
    let mut names = def.inputs.iter().map(|input| &*input.name);
    if !written.contains('_') || names.clone().any(|name| name == written) {
        return written;
    }
    names.find(|name| spells(written, name)).unwrap_or(written)
}

/// How Python has to write the name of an action or an input.
pub(crate) fn spelling(name: &str) -> String {
    let part =
        |part: &str| part.replace('-', "_") + if KEYWORDS.contains(&part) { "_" } else { "" };
    name.split('.').map(part).collect::<Vec<_>>().join(".")
}

pub(super) struct Actions<'a> {
    pub catalog: &'a Catalog,
    respelt: OnceCell<Respelt>,
}

/// The names that Python cannot write as they are.
#[derive(Default)]
struct Respelt {
    /// `None` where two actions would share the spelling.
    actions: HashMap<String, Option<usize>>,
    plugins: HashSet<String>,
}

impl<'a> Actions<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        Self { catalog, respelt: OnceCell::new() }
    }

    /// The action that `written` names without a warning.
    pub fn exact(&self, written: &str) -> Option<&'a CatalogEntry> {
        let catalog = self.catalog;
        let index = catalog.position(written).or_else(|| catalog.aliases().by_tool_name(written));
        let respelt = || *written.contains('_').then(|| self.respelt().actions.get(written))??;
        Some(catalog.entry(index.or_else(respelt)?))
    }

    pub fn is_plugin(&self, written: &str) -> bool {
        !self.catalog.aliases().of_plugin(written).is_empty()
            || written.contains('_') && self.respelt().plugins.contains(written)
    }

    pub fn enabled_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.catalog.entries().filter(|entry| !entry.disabled).map(|entry| &*entry.def.name)
    }

    fn respelt(&self) -> &Respelt {
        self.respelt.get_or_init(|| {
            let mut respelt = Respelt::default();
            for (index, (tool_name, entry)) in self.catalog.tool_names().enumerate() {
                let name = &*entry.def.name;
                if !name.contains('-') && !name.split('.').any(|part| KEYWORDS.contains(&part)) {
                    continue;
                }
                for written in [name, tool_name].map(spelling) {
                    let known = respelt.actions.entry(written).or_insert(Some(index));
                    *known = known.filter(|known| *known == index);
                }
                respelt.plugins.extend(name.rsplit_once('.').map(|(plugin, _)| spelling(plugin)));
            }
            respelt
        })
    }
}
