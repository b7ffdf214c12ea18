//! Keeps the values of granted variables out of a case, which is meant to be committed.

use std::cell::Cell;
use std::collections::BTreeMap;

use planhost::{PluginInfo, PluginSetup};

/// A shorter value, such as `true` or `eu`, is no secret, and would match by chance.
const SHORTEST_SECRET: usize = 8;

pub(super) struct Secrets(BTreeMap<String, Variable>);

struct Variable {
    /// Whether the plugin can read it. Otherwise it only went into a header.
    is_asked_for: bool,
    /// Its value in this process, which is all there is to go by: a journal keeps none.
    value: Option<String>,
    was_found: Cell<bool>,
}

impl Secrets {
    pub fn of(setup: &PluginSetup, plugin: &PluginInfo) -> Self {
        let variable = |name: &String| {
            let mut asked = plugin.capabilities.iter().filter(|asked| asked.kind == "env");
            let is_asked_for = asked.any(|asked| asked.target == "*" || asked.target == *name);
            let value = std::env::var(name).ok().filter(|value| value.len() >= SHORTEST_SECRET);
            (name.clone(), Variable { is_asked_for, value, was_found: Cell::new(false) })
        };
        Self(setup.variables.iter().map(variable).collect())
    }

    pub fn env(&self) -> BTreeMap<String, String> {
        let asked_for = self.0.iter().filter(|(_, variable)| variable.is_asked_for);
        asked_for.map(|(name, _)| (name.clone(), placeholder(name))).collect()
    }

    pub fn mask(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, (name, variable)| {
            let Some(value) = variable.value.as_deref().filter(|value| text.contains(value)) else {
                return text;
            };
            variable.was_found.set(true);
            text.replace(value, &placeholder(name))
        })
    }

    /// One for each variable that is in `env` or was masked.
    pub fn notes(&self, env: &BTreeMap<String, String>) -> impl Iterator<Item = String> {
        let replaced =
            self.0.iter().filter(|(name, it)| it.was_found.get() || env.contains_key(*name));
        replaced.map(|(name, _)| format!("`{}` stands for the value of {name}.", placeholder(name)))
    }
}

fn placeholder(name: &str) -> String {
    format!("placeholder-for-{name}")
}
