//! A cleanup hook, as events and commands name it.

use std::sync::Arc;

use planhost_plan::call::{Failure, MAX_SHORT_TEXT, Trigger};
use planhost_plan::flow::Flow;
use planhost_plan::text::shorten;
use serde::{Deserialize, Serialize};

use crate::path::CallPath;
use crate::report::{CleanupReport, StepStatus};

/// Unique in a run. A newer hook has a higher one.
pub type HookId = u64;

/// Something that a call wants done when it fails, or when the run ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hook {
    /// Its id.
    pub id: HookId,
    /// The call that deferred it; for an action's hook, the first attempt at the call that it stands for.
    pub call: CallPath,
    /// That call's step, as in [`Call::step`](crate::Call::step).
    pub step: Arc<str>,
    /// Whether that call was itself cleanup.
    pub cleanup: bool,
    /// Whose code it is.
    pub owner: HookOwner,
    /// The plugin's token, the native hook's label, or the action's inputs as JSON.
    pub token: String,
    /// When it is due.
    pub trigger: Trigger,
    /// For an action's hook, the flows that need approval in its call or in that call's task. They
    /// bind a recovery that no longer has the plan which registered it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flows: Vec<Flow>,
}

/// Whose code a hook is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HookOwner {
    /// The `cleanup` of the plugin of this name.
    Plugin(Arc<str>),
    /// A closure of the native action of this name. It dies with the driver.
    Native(Arc<str>),
    /// A call of the action of this name, which the engine makes.
    Action(Arc<str>),
}

impl Hook {
    /// Its entry in the report, once it has ended with this error or with none.
    pub fn report(&self, error: Option<Failure>) -> CleanupReport {
        let (HookOwner::Plugin(owner) | HookOwner::Native(owner) | HookOwner::Action(owner)) =
            &self.owner;
        CleanupReport {
            plugin: owner.clone(),
            step: self.step.clone(),
            token: if self.is_call() {
                shorten(&self.token, MAX_SHORT_TEXT)
            } else {
                self.token.clone()
            },
            status: if error.is_some() { StepStatus::Failed } else { StepStatus::Succeeded },
            error,
        }
    }

    /// Whether it outlives the driver.
    pub fn is_durable(&self) -> bool {
        !matches!(self.owner, HookOwner::Native(_))
    }

    /// Whether it is a call of an action.
    pub fn is_call(&self) -> bool {
        matches!(self.owner, HookOwner::Action(_))
    }
}
