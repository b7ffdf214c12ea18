//! What came of planning.

use planhost_plan::ActionList;
use serde_json::{Value, json};

use crate::PluginSpec;
use crate::reply::{NEW_PLUGIN, QUESTIONS};

/// What the model made of a goal.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Outcome {
    /// A plan that has passed the checker. Its source is plain JSON, or a script with nothing around it.
    Plan(ActionList),
    /// The model needs these questions answered.
    Questions(Vec<String>),
    /// No action can do a part of the goal; this one could.
    NewPlugin(PluginSpec),
}

impl Outcome {
    /// `plan`, `USER_FEEDBACK_REQUIRED` or `new_plugin_required`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Plan(_) => "plan",
            Self::Questions(_) => QUESTIONS,
            Self::NewPlugin(_) => NEW_PLUGIN,
        }
    }

    /// An object with the [`kind`](Self::kind) as its `type`, and then `plan` and `diagnostics`,
    /// `questions`, or `spec`. A script's `plan` is its text.
    pub fn to_json(&self) -> serde_json::Result<Value> {
        let kind = self.kind();
        Ok(match self {
            Self::Plan(list) => {
                let text = list.source().text();
                let plan: Value = match list.program().script {
                    Some(_) => text.into(),
                    None => serde_json::from_str(text)?,
                };
                json!({"type": kind, "plan": plan, "diagnostics": list.warnings()})
            }
            Self::Questions(questions) => json!({"type": kind, "questions": questions}),
            Self::NewPlugin(spec) => json!({"type": kind, "spec": spec}),
        })
    }
}
