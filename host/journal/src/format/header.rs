//! A run's first line.

use std::ops::Not;
use std::sync::Arc;

use planhost_engine::{needed_steps, stages};
use planhost_plan::call::{Limits, exact};
use planhost_plan::flow::{CallSources, FlowRule};
use planhost_plan::{ActionList, CheckOptions, Effect, Object, Source};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// All that is needed to run the plan again in another process, and to draw it without doing so.
#[derive(Debug, Serialize, Deserialize)]
pub struct Header {
    /// The plan.
    pub plan: Text,
    /// As given, without the defaults.
    #[serde(with = "exact")]
    pub inputs: Object,
    /// How the plan was checked.
    pub options: CheckOptions,
    /// The limits of the run's scope.
    pub limits: Limits,
    /// The plugins that the plan can reach.
    pub plugins: Vec<StoredPlugin>,
    /// By the name of a plugin, where they differ from `limits`.
    pub plugin_limits: Vec<(Arc<str>, Limits)>,
    /// The tasks that the plan can reach.
    pub tasks: Vec<(Arc<str>, Text)>,
    /// The native actions that it can reach, each with its `ActionDef`. That is left as JSON, since a
    /// schema that no longer parses must not hide the hooks.
    pub natives: Vec<(Arc<str>, Box<RawValue>)>,
    /// What `planhost.run` may call, if the plan can reach it.
    pub nested_actions: Option<Vec<Arc<str>>>,
    /// How `planhost.run` checks its plans.
    pub nested_options: CheckOptions,
    /// Those of the actions above that were disabled.
    pub disabled: Vec<Arc<str>>,
    /// How many approval hooks had to agree to each call.
    pub approvers: usize,
    /// Whether a person had to approve each write.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub confirm_writes: bool,
    /// The flow rules that bind it, those of the guard included.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flow_rules: Vec<FlowRule>,
    /// The sources that reach each of its writes and requests.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flows: Vec<CallSources>,
    /// Whether the plan can reach `human.ask`.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub questions: bool,
    /// Whether it is likely to be suspended, and so keeps its large results too.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub may_suspend: bool,
    /// The name of the run's scope.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tenant: Option<String>,
    /// The config file that the host was built from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config_file: Option<String>,
    /// Whether the run keeps every step's outputs.
    pub step_outputs: bool,
    /// The plan's steps.
    pub steps: Vec<Outline>,
    /// Whether the plan is a script with a `finally` block.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub script_has_finally: bool,
}

/// The text of a plan.
#[derive(Debug, Serialize, Deserialize)]
pub struct Text {
    /// The name that diagnostics show.
    pub name: String,
    /// Decoded.
    pub text: String,
}

/// A plugin, as the run had it.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredPlugin {
    /// Its name.
    pub name: Arc<str>,
    /// The digest of its component, in hexadecimal.
    pub sha256: String,
    /// Its grants and settings, in the sandbox's form.
    pub grants: Box<RawValue>,
}

/// What is known of a step before it runs. The fields are those of [`StepRecord`](crate::StepRecord).
#[derive(Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "they are described there")]
pub struct Outline {
    pub id: Arc<str>,
    pub action: Arc<str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    pub effect: Effect,
    pub stage: usize,
    pub needs: Vec<usize>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub background: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub finally: bool,
}

impl Outline {
    /// One for each step of the plan.
    pub fn of(list: &ActionList) -> Vec<Self> {
        let program = list.program();
        let steps = program.steps.iter().zip(stages(list)).enumerate();
        steps
            .map(|(index, (step, stage))| Self {
                id: step.id.clone(),
                action: program.actions[step.action].name.clone(),
                effect: program.actions[step.action].effect,
                line: program.line_of(index),
                stage,
                needs: needed_steps(list, index),
                background: step.background,
                finally: index >= program.first_finally,
            })
            .collect()
    }
}

impl From<&Source> for Text {
    fn from(source: &Source) -> Self {
        Self { name: source.name().to_owned(), text: source.text().to_owned() }
    }
}

impl From<&Text> for Source {
    fn from(plan: &Text) -> Self {
        Self::from_bytes(&plan.name, plan.text.as_bytes())
    }
}
