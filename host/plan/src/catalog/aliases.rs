//! The other names under which a plan may call an action.

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::CatalogEntry;

const MAX_TOOL_NAME: usize = 64;
/// The MCP server's own tools.
const RESERVED: [&str; 3] = ["run_plan", "check_plan", "list_actions"];

#[derive(Clone, Debug)]
pub(crate) struct Aliases {
    /// In the order of the entries.
    tool_names: IndexSet<String>,
    /// Full and bare names in lower case, and the entries that have them.
    loose: HashMap<String, Vec<usize>>,
    plugins: HashMap<String, Vec<usize>>,
}

impl Aliases {
    pub(super) fn new(entries: &[CatalogEntry]) -> Self {
        let (mut loose, mut plugins) =
            (HashMap::<_, Vec<_>>::default(), HashMap::<_, Vec<_>>::default());
        for (index, entry) in entries.iter().enumerate() {
            let name = &*entry.def.name;
            loose.entry(name.to_lowercase()).or_default().push(index);
            if let Some((plugin, bare)) = name.rsplit_once('.') {
                loose.entry(bare.to_lowercase()).or_default().push(index);
                plugins.entry(plugin.to_owned()).or_default().push(index);
            }
        }
        Self { tool_names: tool_names(entries), loose, plugins }
    }

    pub(super) fn tool_names(&self) -> impl Iterator<Item = &str> {
        self.tool_names.iter().map(String::as_str)
    }

    pub fn by_tool_name(&self, name: &str) -> Option<usize> {
        self.tool_names.get_index_of(name)
    }

    /// The actions with this name when case, or the plugin, is left aside.
    pub fn loosely_named(&self, name: &str) -> &[usize] {
        self.loose.get(&name.to_lowercase()).map_or(&[], Vec::as_slice)
    }

    pub fn of_plugin(&self, plugin: &str) -> &[usize] {
        self.plugins.get(plugin).map_or(&[], Vec::as_slice)
    }
}

fn tool_names(entries: &[CatalogEntry]) -> IndexSet<String> {
    let own_names: HashSet<&str> = entries.iter().map(|entry| &*entry.def.name).collect();
    let mut last_number = HashMap::<String, usize>::default();
    let mut names = IndexSet::new();
    for own in entries.iter().map(|entry| &*entry.def.name) {
        let allowed = |character: char| {
            if character.is_ascii_alphanumeric() || character == '-' { character } else { '_' }
        };
        let base: String = own.chars().map(allowed).take(MAX_TOOL_NAME).collect();
        let mut name = base.clone();
        let number = last_number.entry(base.clone()).or_insert(1);
        while name.is_empty()
            || RESERVED.contains(&name.as_str())
            || names.contains(&name)
            || name != own && own_names.contains(name.as_str())
        {
            *number += 1;
            let suffix = format!("_{number}");
            name = format!("{}{suffix}", &base[..base.len().min(MAX_TOOL_NAME - suffix.len())]);
        }
        names.insert(name);
    }
    names
}
