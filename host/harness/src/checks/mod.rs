//! Checks that every plugin gets without a case.

mod against;
mod calls;
mod generate;
mod manifest;
mod pattern;
mod schema;
mod subtype;

use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;

use planhost::{ActionDef, Effect, Port};
use serde_json::json;

use self::calls::CallSummary;
use self::generate::{Generator, Style};
use crate::Verdict;
use crate::case::Case;
use crate::error::Problem;
use crate::notation::{self, Table};
use crate::results::Finding;
use crate::test_host::TestHost;

pub enum Check<'a> {
    Manifest,
    Inputs(Arc<ActionDef>),
    Cleanup(Arc<ActionDef>),
    Effect(Arc<ActionDef>),
    Against(&'a TestHost),
}

impl Check<'_> {
    pub fn name(&self, host: &TestHost) -> String {
        match self {
            Self::Manifest => "check/manifest".into(),
            Self::Inputs(action) => format!("check/inputs/{}", host.bare(&action.name)),
            Self::Cleanup(action) => format!("check/cleanup/{}", host.bare(&action.name)),
            Self::Effect(action) => format!("check/effect/{}", host.bare(&action.name)),
            Self::Against(_) => "check/against".into(),
        }
    }
}

pub struct Checks<'a> {
    host: &'a TestHost,
    cases: Vec<&'a Case>,
    seed: u64,
    /// An action's checks share its calls.
    summaries: HashMap<Arc<str>, CallSummary>,
}

impl<'a> Checks<'a> {
    pub fn new(host: &'a TestHost, cases: Vec<&'a Case>, seed: u64) -> Self {
        Self { host, cases, seed, summaries: HashMap::new() }
    }

    pub fn automatic(&self) -> Vec<Check<'a>> {
        // Only a `write` action may defer, and it may do anything.
        let of_action = |action: Arc<ActionDef>| match action.effect {
            Effect::Write => [Check::Inputs(action.clone()), Check::Cleanup(action)],
            _ => [Check::Inputs(action.clone()), Check::Effect(action)],
        };
        std::iter::once(Check::Manifest)
            .chain(self.host.actions().into_iter().flat_map(of_action))
            .collect()
    }

    pub async fn run(&mut self, check: Check<'_>) -> Result<Finding, Problem> {
        Ok(match check {
            Check::Manifest if manifest::is_derived(self.host) => {
                (Verdict::Skipped, "a plain component has no manifest".into())
            }
            Check::Manifest => listing("the manifest has gaps", manifest::gaps(self.host)),
            Check::Inputs(action) => self.summary(&action).await?.inputs(),
            Check::Cleanup(action) => self.summary(&action).await?.cleanup(),
            Check::Effect(action) => self.summary(&action).await?.effect(),
            Check::Against(released) => {
                listing("these changes would break plans", against::breaks(released, self.host))
            }
        })
    }

    async fn summary(&mut self, action: &ActionDef) -> Result<&CallSummary, Problem> {
        Ok(match self.summaries.entry(action.name.clone()) {
            Entry::Occupied(done) => done.into_mut(),
            Entry::Vacant(slot) => {
                slot.insert(CallSummary::collect(self.host, action, &self.cases, self.seed).await?)
            }
        })
    }
}

fn listing(heading: &str, faults: Vec<String>) -> Finding {
    if faults.is_empty() {
        return (Verdict::Passed, String::new());
    }
    (Verdict::Failed, format!("{heading}:\n- {}", faults.join("\n- ")))
}

/// The first lines of a case that calls `action` with ordinary values, if its required inputs can be generated.
pub fn sample_call(action: &str, inputs: &[Port]) -> Option<String> {
    let args = Generator::new(0, Style::Plain).args(inputs, &Table::new()).ok()?;
    Some(call_text(action, &args))
}

/// A call as a case would write it.
fn call_text(action: &str, args: &Table) -> String {
    let [action, args] =
        [json!(action), json!(args)].map(|value| notation::to_toml(&notation::encode(&value)));
    format!("call = {action}\nargs = {args}")
}
