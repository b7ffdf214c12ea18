//! Which actions, inputs and outputs the patterns of a rule mean.

use crate::diagnostic::nearest;
use crate::flow::{FlowRule, RuleError, Touches};
use crate::text::Quoted;
use crate::{ActionDef, Catalog, CatalogEntry, Effect, Port, Runs};

pub(super) const INPUTS: &str = "$inputs";
const CLASSES: [&str; 5] = ["$files", "$network", "$mcp", "$model", "$write"];

/// What an action reaches by itself. A task and a nested plan reach what their steps do.
pub(super) fn touches(entry: &CatalogEntry) -> Touches {
    match entry.runs {
        Runs::Code => entry.touches.with_declared(&entry.def),
        _ => Touches::default(),
    }
}

pub(super) fn writes(entry: &CatalogEntry) -> bool {
    matches!(entry.runs, Runs::Code) && entry.def.effect == Effect::Write
}

/// The patterns for those ports of one action that a list of patterns names.
#[derive(Default)]
pub(super) struct Named<'r>(Vec<&'r str>);

impl<'r> Named<'r> {
    pub fn all() -> Self {
        Self::one("*")
    }

    pub fn one(port: &'r str) -> Self {
        Self(vec![port])
    }

    pub fn of_action(patterns: &'r [String], entry: &CatalogEntry) -> Self {
        let is_meant = |pattern| names_action(pattern, entry);
        let ports = patterns.iter().filter_map(|pattern| match pattern.rsplit_once(':') {
            // An action's own name may have a colon.
            _ if is_meant(pattern) => Some("*"),
            Some((action, port)) => is_meant(action).then_some(port),
            None => None,
        });
        Self(ports.collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, port: &str) -> bool {
        self.0.iter().any(|pattern| matches(pattern, port))
    }

    /// Whether a port may be meant that is not among these.
    pub fn has_unlisted(&self, listed: &[Port]) -> bool {
        let is_exact = |pattern: &&str| listed.iter().any(|port| &*port.name == *pattern);
        !self.0.iter().all(is_exact)
    }

    /// The input that an argument of this name may set, if that is one of these.
    pub fn input_set_by(&self, name: Option<&str>, def: &ActionDef) -> Option<String> {
        let collector = def.inputs.iter().find(|port| port.collects_others).map(|port| &*port.name);
        let Some(name) = name.filter(|name| Some(*name) != collector) else {
            let listed = def.inputs.iter().find(|port| self.has(&port.name)).map(|it| &*it.name);
            return listed.or(self.0.first().copied()).map(str::to_owned);
        };
        // A name that a script gives through `**` may have `_` for `-`.
        let exact = def.inputs.iter().find(|port| &*port.name == name);
        let port = exact.or_else(|| def.inputs.iter().find(|it| it.name.replace('-', "_") == name));
        let is_meant = match port {
            Some(port) => self.has(&port.name),
            None => self.has(name) || collector.is_some_and(|collector| self.has(collector)),
        };
        is_meant.then(|| port.map_or(name, |port| &port.name).to_owned())
    }
}

pub(super) fn names_action(pattern: &str, entry: &CatalogEntry) -> bool {
    match pattern {
        "$files" => touches(entry).files,
        "$network" => touches(entry).network,
        "$mcp" => touches(entry).mcp,
        "$model" => touches(entry).model,
        "$write" => writes(entry),
        _ => matches(pattern, &entry.def.name),
    }
}

/// Whether `name` fits `pattern`, in which `*` stands for any text.
fn matches(pattern: &str, name: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = name.strip_prefix(head).and_then(|name| name.strip_suffix(tail));
    inside.is_some_and(|inside| {
        middle.split('*').try_fold(inside, |left, part| Some(left.split_once(part)?.1)).is_some()
    })
}

impl Catalog {
    /// Fails if a pattern of `rule` matches no action, input or output, hidden actions included.
    pub fn validate_flow_rule(&self, rule: &FlowRule) -> Result<(), RuleError> {
        for (key, patterns) in [("from", &rule.from), ("to", &rule.to), ("unless", &rule.unless)] {
            if patterns.is_empty() && key != "unless" {
                let message = format!("`{key}` is empty, so the rule would protect nothing");
                return Err(RuleError { key, pattern: String::new(), message });
            }
            for pattern in patterns {
                if let Some(fault) = self.pattern_fault(key, pattern) {
                    let message = format!("`{key}` has {}, {fault}", Quoted(pattern));
                    return Err(RuleError { key, pattern: pattern.clone(), message });
                }
            }
        }
        Ok(())
    }

    fn pattern_fault(&self, key: &str, pattern: &str) -> Option<String> {
        let all = || self.entries().chain(self.hidden());
        // Which actions are in a class depends on the host, and the rule may be for several.
        let meant = |pattern: &str| -> Vec<&ActionDef> {
            let is_class = CLASSES.contains(&pattern);
            all().map(|it| &*it.def).filter(|def| is_class || matches(pattern, &def.name)).collect()
        };
        if CLASSES.contains(&pattern) || !meant(pattern).is_empty() {
            return None;
        }
        let (action, port) = pattern.rsplit_once(':').unwrap_or((pattern, ""));
        if action == INPUTS {
            return match key {
                "from" if pattern == INPUTS => None,
                "from" => Some(format!("but each plan names its own inputs; write `{INPUTS}`")),
                _ => Some(format!("but `{INPUTS}` can only be a source")),
            };
        }
        let actions = meant(action);
        if actions.is_empty() {
            let plugins: Vec<String> = all()
                .filter_map(|entry| Some(format!("{}.*", entry.def.name.split_once('.')?.0)))
                .collect();
            let names = all().map(|entry| &*entry.def.name).chain(CLASSES).chain([INPUTS]);
            let names = names.chain(plugins.iter().map(String::as_str));
            return Some(format!("which matches no action{}", suggestion(action, names)));
        }
        if key == "unless" {
            return Some(format!("but it takes whole actions; write {}", Quoted(action)));
        }
        let mut listed = Vec::new();
        for def in actions {
            let (ports, is_open) = match key {
                "from" => (&def.outputs, def.open_outputs),
                _ => (&def.inputs, def.takes_other_inputs()),
            };
            // Nothing can be said of an action that lists none.
            let lists_none = is_open && ports.iter().all(|port| port.collects_others);
            if lists_none && !port.is_empty() || ports.iter().any(|it| matches(port, &it.name)) {
                return None;
            }
            listed.extend(ports.iter().filter(|it| !it.collects_others).map(|it| &*it.name));
        }
        let kind = if key == "from" { "output" } else { "input" };
        Some(format!("which matches no {kind} of {}{}", Quoted(action), suggestion(port, listed)))
    }
}

fn suggestion<'n>(written: &str, names: impl IntoIterator<Item = &'n str>) -> String {
    let found = nearest(written, names);
    found.first().map(|name| format!("; the nearest is {}", Quoted(name))).unwrap_or_default()
}
