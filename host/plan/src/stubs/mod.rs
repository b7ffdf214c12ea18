//! Actions as typed Python stubs, which show a model or an editor how a script calls them.
//!
//! Names and descriptions come from plugins and servers. They are written only as plain identifiers,
//! string literals and one-line comments, so none of them can become code.
//!
//! ```
//! let catalog = planhost_plan::Catalog::from_json(
//!     r#"[{"name": "ping", "inputSchema": {"properties": {"host": {"type": "string"}}, "required": ["host"]}}]"#,
//! )?;
//! let stubs = planhost_plan::stubs::for_prompt(catalog.entries().map(|entry| &*entry.def), &catalog);
//! assert!(stubs.contains("def ping(host: str) -> Any:"));
//! # Ok::<(), planhost_plan::CatalogError>(())
//! ```

mod annotations;
mod function;
mod spelling;

use indexmap::IndexMap;

use self::annotations::Annotator;
use self::function::Function;
use self::spelling::{Spelling, Spellings};
use crate::{ActionDef, Catalog};

const PREAMBLE: &str = include_str!("preamble.pyi");
const ANY_CALL: &str = "def call(action: str, /, **inputs: Any) -> Any: ...\n";

/// Who the stubs are for.
#[derive(Clone, Copy, PartialEq)]
enum Reader {
    Editor,
    Model,
}

/// A whole `.pyi` file, with `defer`, `undo` and `ActionError`. `catalog` is all that a script can
/// call, and decides how each of `actions` is spelt.
pub fn for_editor<'a>(
    actions: impl IntoIterator<Item = &'a ActionDef>,
    catalog: &Catalog,
) -> String {
    format!("{PREAMBLE}\n{}", write(actions, catalog, Reader::Editor))
}

/// As [`for_editor`], but only the actions and their results, without what a type checker needs.
pub fn for_prompt<'a>(
    actions: impl IntoIterator<Item = &'a ActionDef>,
    catalog: &Catalog,
) -> String {
    write(actions, catalog, Reader::Model)
}

/// How a script writes the name of an action or an input: `from_` for `from`, and `a_b` for `a-b`.
pub fn python_name(name: &str) -> String {
    crate::script::spelling(name)
}

fn write<'a>(
    actions: impl IntoIterator<Item = &'a ActionDef>,
    catalog: &Catalog,
    reader: Reader,
) -> String {
    let spellings = Spellings::new(catalog);
    let mut plugins = IndexMap::<String, Vec<(String, &ActionDef)>>::new();
    let (mut functions, mut odd) = (Vec::new(), Vec::new());
    for def in actions {
        match spellings.of(&def.name) {
            Spelling::Member(plugin, name) => plugins.entry(plugin).or_default().push((name, def)),
            Spelling::Function(name) => functions.push((name, def)),
            Spelling::Literal => odd.push(def),
        }
    }

    let mut annotator = Annotator::new(reader == Reader::Editor);
    let function = |def| Function { def, takes_step_options: reader == Reader::Editor };
    let mut sections = Vec::new();
    for (plugin, members) in &plugins {
        let hidden: Vec<&str> = members.iter().map(|(name, _)| name.as_str()).collect();
        let is_module = reader == Reader::Editor && crate::script::is_module(plugin);
        let mut class =
            format!("class {plugin}{}:\n", if is_module { "(metaclass=_Module)" } else { "" });
        for (name, def) in members {
            let text = function(def).write(name, &hidden, &mut annotator);
            for line in ["@staticmethod"].into_iter().chain(text.lines()) {
                class.extend(["    ", line, "\n"]);
            }
        }
        sections.extend([class, annotator.take_classes()]);
    }
    for (name, def) in functions {
        sections.push(function(def).write(&name, &[], &mut annotator) + &annotator.take_classes());
    }
    let overloads: String =
        odd.iter().map(|def| function(def).write_overload(&mut annotator)).collect();
    match reader {
        Reader::Editor if odd.is_empty() => sections.push(ANY_CALL.into()),
        Reader::Editor => sections.push(format!("{overloads}@overload\n{ANY_CALL}")),
        Reader::Model => sections.push(overloads),
    }
    sections.push(annotator.take_classes());
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}
