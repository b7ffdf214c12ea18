//! The actions that a plan may call.

mod aliases;
mod tools;

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use self::aliases::Aliases;
use crate::flow::{FlowRule, Touches};
use crate::{ActionDef, ActionList};

/// The actions that a plan may call.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    entries: Vec<CatalogEntry>,
    by_name: HashMap<Arc<str>, usize>,
    aliases: OnceLock<Aliases>,
    warnings: Vec<String>,
    flow_rules: Arc<[FlowRule]>,
    /// Actions that only tasks may call.
    hidden: Vec<CatalogEntry>,
}

/// An action, and what a host knows about it beyond its declaration.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CatalogEntry {
    /// The declaration.
    pub def: Arc<ActionDef>,
    /// A plan that calls it gets `disabled-action`.
    pub disabled: bool,
    /// Grants that it needs and lacks, each as the flag that would give it: `missing-grant`.
    pub missing_grants: Vec<String>,
    /// What its grants let it reach. [`Touches::ANNOTATION`] adds to this.
    pub touches: Touches,
    /// What a call of it runs, for the flow rules to follow.
    pub runs: Runs,
}

/// What a call of an action runs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Runs {
    /// Code that the checker cannot see: all that goes in may come out.
    #[default]
    Code,
    /// This plan, whose actions are in the same catalog, or [hidden](Catalog::with_hidden) in it.
    Task(ActionList),
    /// The plan in its input `plan`, after [`Catalog::check_nested`], with those in `inputs`.
    NestedPlan,
}

impl CatalogEntry {
    /// An enabled action that lacks nothing.
    pub fn new(def: impl Into<Arc<ActionDef>>) -> Self {
        Self {
            def: def.into(),
            disabled: false,
            missing_grants: Vec::new(),
            touches: Touches::default(),
            runs: Runs::Code,
        }
    }
}

/// Why a catalog file could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct CatalogError(String);

impl FromIterator<CatalogEntry> for Catalog {
    fn from_iter<I: IntoIterator<Item = CatalogEntry>>(entries: I) -> Self {
        let entries: Vec<CatalogEntry> = entries.into_iter().collect();
        let by_name = entries
            .iter()
            .enumerate()
            .rev()
            .map(|(index, entry)| (Arc::clone(&entry.def.name), index));
        Self { by_name: by_name.collect(), entries, ..Self::default() }
    }
}

impl Catalog {
    /// Reads an MCP `tools/list` result, a bare array of tools, or OpenAI or Anthropic tool definitions.
    ///
    /// A tool that cannot be used is left out with a [warning](Self::warnings). It is an error if
    /// that leaves none.
    pub fn from_json(bytes: impl AsRef<[u8]>) -> Result<Self, CatalogError> {
        tools::read(bytes.as_ref()).map_err(CatalogError)
    }

    /// Reads tool definitions. One that cannot be used is left out with a [warning](Self::warnings).
    pub fn from_tools(tools: &[serde_json::Value]) -> Self {
        tools::collect(tools.iter().map(|tool| Ok(tool.clone()))).0
    }

    /// Sets the rules that every check applies. They are not [validated](Self::validate_flow_rule)
    /// here, since a catalog may have only some of the actions that they were written for.
    pub fn with_flow_rules(self, rules: impl IntoIterator<Item = FlowRule>) -> Self {
        Self { flow_rules: rules.into_iter().collect(), ..self }
    }

    /// The rules that every check applies.
    pub fn flow_rules(&self) -> &Arc<[FlowRule]> {
        &self.flow_rules
    }

    /// Sets the actions that a plan cannot call and its tasks may, so that flow rules see them.
    pub fn with_hidden(self, entries: impl IntoIterator<Item = CatalogEntry>) -> Self {
        Self { hidden: entries.into_iter().collect(), ..self }
    }

    /// The actions that only tasks may call.
    pub fn hidden(&self) -> &[CatalogEntry] {
        &self.hidden
    }

    /// Why each tool that was left out could not be used.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The catalog as an MCP `tools/list` result, which [`from_json`](Self::from_json) reads back whole.
    pub fn to_json(&self) -> serde_json::Value {
        tools::write(self)
    }

    /// Every action, in the order given.
    pub fn entries(&self) -> impl Iterator<Item = &CatalogEntry> {
        self.entries.iter()
    }

    /// The action with exactly this name.
    pub fn get(&self, name: &str) -> Option<&CatalogEntry> {
        self.position(name).map(|index| self.entry(index))
    }

    /// Each action with a name for model APIs, which refuse dots: unique, matching
    /// `[A-Za-z0-9_-]{1,64}`, and never `run_plan`, `check_plan` or `list_actions`.
    /// Plans may use these names too, without a warning.
    pub fn tool_names(&self) -> impl Iterator<Item = (&str, &CatalogEntry)> {
        self.aliases().tool_names().zip(&self.entries)
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    pub(crate) fn entry(&self, index: usize) -> &CatalogEntry {
        &self.entries[index]
    }

    pub(crate) fn aliases(&self) -> &Aliases {
        self.aliases.get_or_init(|| Aliases::new(&self.entries))
    }
}
