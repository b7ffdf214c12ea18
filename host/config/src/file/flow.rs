//! A `[[flow]]` table, which remembers where its patterns stand in the file.

use planhost::{FlowRule, RuleError, Then};
use serde::Deserialize;
use toml::Spanned;

type Patterns = Vec<Spanned<String>>;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as [[flow]], with `from` and `to`")]
pub struct FlowTable {
    from: Spanned<Patterns>,
    to: Spanned<Patterns>,
    #[serde(default)]
    unless: Patterns,
    #[serde(default)]
    control: bool,
    #[serde(default)]
    then: Then,
}

impl FlowTable {
    pub fn rule(&self) -> FlowRule {
        let mut rule = FlowRule::new(texts(self.from.get_ref()), texts(self.to.get_ref()))
            .unless(texts(&self.unless));
        (rule.control, rule.then) = (self.control, self.then);
        rule
    }

    pub fn patterns(&self) -> impl Iterator<Item = &str> {
        [self.from.get_ref(), self.to.get_ref(), &self.unless].into_iter().flat_map(|it| texts(it))
    }

    /// The byte of the file at which `fault` is.
    pub fn place_of(&self, fault: &RuleError) -> usize {
        let list = if fault.key == "from" { &self.from } else { &self.to };
        let patterns = if fault.key == "unless" { &self.unless } else { list.get_ref() };
        let pattern = patterns.iter().find(|pattern| *pattern.get_ref() == fault.pattern);
        pattern.map_or(list.span(), Spanned::span).start
    }
}

fn texts(patterns: &[Spanned<String>]) -> impl Iterator<Item = &str> {
    patterns.iter().map(|pattern| pattern.get_ref().as_str())
}
