//! How names and text are written in Python.

use foldhash::HashMap;

use crate::Catalog;
use crate::script::{is_library_value, is_module, spelling};
use crate::text::{is_harmful, one_line};

/// What the stubs use and must not be hidden, wherever they stand.
const OWN_NAMES: &str = "Any Literal NotRequired Record Sequence builtins staticmethod";
/// What the stubs define or import besides.
const OWN_GLOBALS: &str = "ActionError Callable TypedDict Unpack call defer overload undo";

fn is_among(name: &str, words: &str) -> bool {
    words.split(' ').any(|word| word == name)
}

/// Whether `name` can stand in the stubs as it is. `_Name` is kept for their own classes.
pub(super) fn is_plain(name: &str) -> bool {
    let is_letter = |it: char| it.is_ascii_lowercase();
    let starts_well = match name.strip_prefix('_') {
        Some(rest) => rest.starts_with(is_letter) && !rest.starts_with("ph_"),
        None => name.starts_with(|it: char| it.is_ascii_alphabetic()),
    };
    starts_well
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
        && spelling(name) == name
        && !is_among(name, OWN_NAMES)
}

/// How a script calls an action.
pub(super) enum Spelling {
    /// `plugin.action(…)`.
    Member(String, String),
    /// `action(…)`.
    Function(String),
    /// `call("Any Name", …)`.
    Literal,
}

pub(super) struct Spellings {
    /// How many actions have each name, as Python writes it.
    actions: HashMap<String, usize>,
    plugins: foldhash::HashSet<String>,
}

impl Spellings {
    pub fn new(catalog: &Catalog) -> Self {
        let mut spellings = Self { actions: HashMap::default(), plugins: Default::default() };
        for entry in catalog.entries() {
            let name = spelling(&entry.def.name);
            spellings.plugins.extend(name.split_once('.').map(|(plugin, _)| plugin.to_owned()));
            *spellings.actions.entry(name).or_default() += 1;
        }
        spellings
    }

    pub fn of(&self, action: &str) -> Spelling {
        let name = spelling(action);
        if name != action && self.actions.get(&name) != Some(&1) {
            return Spelling::Literal;
        }
        let is_free = |global: &str| {
            is_plain(global) && !is_among(global, OWN_GLOBALS) && !is_library_value(global)
        };
        match name.split_once('.') {
            Some((plugin, member))
                if is_free(plugin) && is_plain(member) && !is_library_value(&name) =>
            {
                Spelling::Member(plugin.into(), member.into())
            }
            None if is_free(&name) && !is_module(&name) && !self.plugins.contains(&name) => {
                Spelling::Function(name)
            }
            _ => Spelling::Literal,
        }
    }
}

/// `text` as it may stand between double quotes, on one line.
pub(super) fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '"' | '\\' => escaped.extend(['\\', character]),
            '\t' | '\n' | '\r' => escaped.extend(character.escape_default()),
            _ if is_harmful(character) => escaped += &format!("\\u{:04x}", u32::from(character)),
            _ => escaped.push(character),
        }
    }
    escaped
}

pub(super) fn string_literal(text: &str) -> String {
    format!("\"{}\"", escaped(text))
}

/// A JSON value as a literal, if `Literal[…]` can hold it.
pub(super) fn scalar_literal(value: &serde_json::Value) -> Option<String> {
    Some(match value {
        serde_json::Value::Null => "None".into(),
        serde_json::Value::Bool(true) => "True".into(),
        serde_json::Value::Bool(false) => "False".into(),
        serde_json::Value::Number(number) if !number.is_f64() => number.to_string(),
        serde_json::Value::String(text) => string_literal(text),
        _ => return None,
    })
}

/// A comment to end a line with. The colon keeps `type:` in the text from being an instruction.
pub(super) fn comment(text: &str) -> String {
    match one_line(text, 200).replace(is_harmful, " ") {
        text if text.is_empty() => text,
        text => format!("  #: {text}"),
    }
}
